// The double's entry points for modules and launches.
#include "fake_api.h"

#include "failing.h"
#include "hsaco.h"

#include <stdio.h>
#include <string.h>

typedef struct Module {
    const char *image; // read lazily, as HIP may
    int device;
} Module;

typedef struct Function {
    const Module *module;
    FakeKernel kernel;
    unsigned max_dynamic_shared_bytes;
} Function;

static bool is_stand_in(const char *image) {
    return strcmp(image, FAKE_STAND_IN_IMAGE) == 0;
}

static int load(void **out, const char *image, int verdict) {
    BEGIN();
    fake_need_context();
    fake_need_no_capture("loading a module");
    if (verdict && !is_stand_in(image))
        return fake_unlock(verdict);
    Module *module = permanent(sizeof *module);
    *module = (Module){image, fake_current()};
    *out = module;
    fake.loads++;
    fake.live++;
    return fake_unlock(0);
}

static int cuda_load(void **out, const char *image, unsigned count, const int *options, void **values) {
    EXPECT(count == 2 && options[0] == 5 && options[1] == 6);
    int verdict = strstr(image, ".version 9.") ? PTX_TOO_NEW : 0;
    if (!strstr(image, ".version") || (image[0] & 0x80)) {
        snprintf(values[0], (size_t)values[1], "line 1: a syntax error");
        verdict = INVALID_PTX;
    }
    return load(out, image, verdict);
}

static int hip_load(void **out, const char *image) {
    return load(out, image, hsaco_is_for(image, fake.gfx) ? 0 : NO_BINARY);
}

static int module_function(void **out, const Module *module, const char *name) {
    BEGIN();
    FakeKernel kernel = {.max_units = 1024};
    if (is_stand_in(module->image))
        kernel.static_shared_bytes = fake.stand_in_shared_bytes;
    else if (!(is_cuda() ? ptx_find_kernel : amd_find_kernel)(module->image, name, &kernel))
        return fake_unlock(NOT_FOUND);
    unsigned limit = is_cuda() ? DEFAULT_SHARED_BYTES : 64 << 10;
    Function *function = permanent(sizeof *function);
    *function = (Function){module, kernel, limit - kernel.static_shared_bytes};
    *out = function;
    return fake_unlock(0);
}

static int function_attribute(int *value, int attribute, const Function *function) {
    EXPECT(attribute == 0 || attribute == 1);
    return answer(value, (int)(attribute ? function->kernel.static_shared_bytes : function->kernel.max_units));
}

static int function_set_attribute(Function *function, int attribute, int value) {
    BEGIN();
    EXPECT(attribute == 8 && value + function->kernel.static_shared_bytes <= 227 << 10);
    function->max_dynamic_shared_bytes = (unsigned)value;
    return fake_unlock(0);
}

static size_t keep_args(const Function *function, void **extra) {
    size_t size = fake_argument_bytes(extra);
    EXPECT(size <= FAKE_MAX_ARG_BYTES);
    if (size)
        memcpy(fake.last_args, extra[1], size);
    const FakeKernel *kernel = &function->kernel;
    unsigned last = kernel->param_count - 1;
    if (!is_stand_in(function->module->image))
        EXPECT(size == (kernel->param_count ? kernel->params[last].offset + kernel->params[last].size : 0));
    fake.last_kernel = *kernel;
    return size;
}

static int launch(const Function *function, unsigned count_x, unsigned count_y, unsigned count_z, unsigned dim_x,
                  unsigned dim_y, unsigned dim_z, unsigned shared_bytes, void *native, void **params, void **extra) {
    BEGIN();
    EXPECT(!params && function->module->device == fake_current());
    EXPECT(count_x && count_y && count_z && dim_x * dim_y * dim_z - 1 < function->kernel.max_units);
    EXPECT(shared_bytes <= function->max_dynamic_shared_bytes);
    size_t size = keep_args(function, extra);
    fake.last_shared_bytes = shared_bytes;
    fake.last_image = function->module->image;
    fake.launches++;
    Op op = {.kind = OP_RECORD};
    if (is_stand_in(function->module->image)) {
        op = (Op){.kind = OP_LAUNCH, .context = {.count = {count_x, count_y, count_z}, .dim = {dim_x, dim_y, dim_z}}};
        EXPECT(size <= sizeof op.args);
        memcpy(op.args, fake.last_args, size);
    }
    fake_queue(native, op);
    return fake_unlock(0);
}

typedef struct LaunchConfig {
    unsigned count[3], dim[3], shared_bytes;
    void *native;
    const int *attributes;
    unsigned attribute_count;
} LaunchConfig;

// A kernel that may start early, and does not wait, would read what the one before it has yet to write.
static int launch_with(const LaunchConfig *config, const Function *function, void **params, void **extra) {
    EXPECT(config->attribute_count == 1 && config->attributes[0] == 6 && config->attributes[2] == 1);
    EXPECT(strstr(function->module->image, "{\n\tgriddepcontrol.wait;"));
    EXPECT(!strstr(function->module->image, "ld.global.nc"));
    fake.overlapping_launches++;
    const unsigned *count = config->count, *dim = config->dim;
    return launch(function, count[0], count[1], count[2], dim[0], dim[1], dim[2], config->shared_bytes, config->native,
                  params, extra);
}

const FakeSymbol fake_kernel_symbols[] = {
    {"cuModuleGetFunction", "hipModuleGetFunction", module_function},
    {"cuFuncGetAttribute", "hipFuncGetAttribute", function_attribute},
    {"cuLaunchKernel", "hipModuleLaunchKernel", launch},
    {"cuLaunchKernelEx", "", launch_with},
    {"cuModuleLoadDataEx", "", cuda_load},
    {"cuFuncSetAttribute", "", function_set_attribute},
    {"", "hipModuleLoadData", hip_load},
    {0},
};
