// Embedded images: compressed frames, and the choice between a cubin and its PTX.
#include "support/fixture.h"

#include <zstd.h>

static const char CONTENTS[] = "not an image" FAKE_STAND_IN_IMAGE "nor this";
enum { START = sizeof "not an image" - 1, LENGTH_OF_IMAGE = sizeof FAKE_STAND_IN_IMAGE - 1 };

static char frame[256];

static ruda_image part(uint64_t offset, uint64_t length) {
    size_t size = ZSTD_compress(frame, sizeof frame, CONTENTS, sizeof CONTENTS, 1);
    return (ruda_image){.data = frame, .size = size, .offset = offset, .length = length};
}

static ruda_status launch_from(ruda_image image) {
    ruda_kernel kernel = {.name = "run", .image = &image};
    ruda_call call;
    OK(ruda_call_begin(stream, &module, &call));
    Args args = {.body = nothing};
    ruda_launch_shape shape = rudas(1);
    ruda_status status = ruda_call_end(&call, ruda_call_launch(&call, &kernel, &shape, &args, sizeof args));
    OK(ruda_sync(stream));
    return status;
}

TEST_LOOP(images_that_share_a_frame_stay_apart, GPU_KINDS) {
    open_kind(_i);
    OK(launch_from(part(START, LENGTH_OF_IMAGE)));
    FAILS(launch_from(part(0, START)), RUDA_ERROR_BAD_MODULE, "`run`");
    close_device();
}

TEST(a_damaged_frame_is_refused) {
    open_kind(KIND_CUDA);
    FAILS(launch_from(part(START, sizeof CONTENTS)), RUDA_ERROR_BAD_MODULE, "compressed image is damaged");
    FAILS(launch_from(part(UINT64_MAX, 2)), RUDA_ERROR_BAD_MODULE, "compressed image is damaged");
    ruda_image image = part(START, LENGTH_OF_IMAGE);
    while (image.size--)
        FAILS(launch_from(image), RUDA_ERROR_BAD_MODULE, "compressed image is damaged");
    close_device();
}

TEST(a_cubin_serves_only_its_own_generation) {
    open_kind(KIND_CUDA);
    ruda_image cubin = part(START, LENGTH_OF_IMAGE), bad_ptx = part(0, START);
    bad_ptx.cubin = &cubin;
    cubin.arch = (uint64_t)fake.compute_capability - 10;
    FAILS(launch_from(bad_ptx), RUDA_ERROR_BAD_MODULE, "`run`");
    cubin.arch += 10;
    OK(launch_from(bad_ptx));
    close_device();
}

TEST(a_refused_cubin_gives_way_to_its_ptx) {
    open_kind(KIND_CUDA);
    ruda_image bad_cubin = part(0, START), ptx = part(START, LENGTH_OF_IMAGE);
    bad_cubin.arch = (uint64_t)fake.compute_capability;
    ptx.cubin = &bad_cubin;
    OK(launch_from(ptx));
    ck_assert_ptr_null(strstr(ruda_last_error(), "`run`"));
    close_device();
}
