// A library that is unloaded and loaded again: its descriptors are fresh, and may lie anywhere.
#include "support/fixture.h"

enum { LOADS = 50 };

typedef struct {
    ruda_module module;
    ruda_image image;
    ruda_kernel kernel;
} Library;

static Library loaded(int kind) {
    Library library = {module, *gpu_kernel.image, kind == KIND_CPU ? cpu_kernel : gpu_kernel};
    library.module.slot = library.image.slot = library.kernel.slot = 0;
    return library;
}

static ruda_status call_into(Library *library) {
    if (library->kernel.image)
        library->kernel.image = &library->image;
    ruda_call call;
    OK(ruda_call_begin(stream, &library->module, &call));
    Args args = {.body = nothing};
    ruda_launch_shape shape = rudas(1);
    ruda_status status = ruda_call_end(&call, ruda_call_launch(&call, &library->kernel, &shape, &args, sizeof args));
    OK(ruda_sync(stream));
    return status;
}

TEST_LOOP(loading_again_takes_nothing_more, KINDS) {
    open_kind(_i);
    static Library libraries[LOADS];
    long blocks = 0;
    for (int i = 0; i < LOADS; i++) {
        libraries[i] = loaded(_i);
        OK(call_into(&libraries[i]));
        blocks = i ? blocks : heap_blocks();
    }
    long now = heap_blocks();
    ck_assert_int_eq(now, blocks);
    ck_assert_int_eq(fake.loads, _i != KIND_CPU);
    close_device();
}

TEST_LOOP(another_library_at_the_same_address_has_its_own_limits, KINDS) {
    open_kind(_i);
    Library library = loaded(_i);
    OK(call_into(&library));
    library = loaded(_i);
    library.kernel.required_units = 64;
    FAILS(call_into(&library), RUDA_ERROR_INVALID_ARGUMENT, "the kernel needs 64");
    close_device();
}

TEST_LOOP(another_library_at_the_same_address_has_its_own_image, GPU_KINDS) {
    open_kind(_i);
    Library library = loaded(_i);
    OK(call_into(&library));
    library = loaded(_i);
    library.image.data = "stand-up";
    FAILS(call_into(&library), RUDA_ERROR_BAD_MODULE, "`run`");
    close_device();
}
