// The simulator as libamdhip64.so.7.
//
// Devices, memory, streams and events are those of the runtime's driver double, in tests/runtime/support. This file
// adds modules, and launches that run. Work is done as it is queued, since a program may wait for it by watching
// memory.
#include "runtime/support/failing.h"
#include "runtime/support/fake_api.h"
#include "values.h"

#include <ruda/features.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>

enum { ALIGNMENT = 64, KIB = 1024, GFX1250 = 0x1250 };
enum { INSTRUCTIONS_PER_MILLISECOND = 1000 }; // so that a tuner finds more work slower

Chip chip;

#define CHIP(name, version, shared_kib, flags, generic)                                                                \
    {name, version, (shared_kib) * KIB, (version) >= GFX10 ? 32 : 64, NULL},

static const Chip chips[] = {RUDA_AMD_TARGETS(CHIP)};

static const char *setting(const char *name, const char *otherwise) {
    const char *value = getenv(name);
    return value && value[0] ? value : otherwise;
}

__attribute__((constructor)) static void start(void) {
    chip.name = setting("SIMULATOR_CHIP", "gfx942");
    for (size_t i = 0; i < COUNT_OF(chips); i++)
        if (strcmp(chips[i].name, chip.name) == 0)
            chip = chips[i];
    if (!chip.version || chip.version >= GFX1250 || strstr(chip.name, "generic"))
        stop("there is no such chip to simulate");
    chip.dropped = setting("SIMULATOR_DROP", NULL);
    schedule_seed(strtoull(setting("SIMULATOR_SEED", "1"), NULL, 10));
    fake.vendor = FAKE_HIP;
    fake.device_count = 1;
    fake.memory_bytes = (size_t)8 << 30;
    fake.is_eager = true;
    fake.model = "Simulated card";
    fake.gfx = chip.name;
    fake.hip_plane_dim = (int)chip.lanes;
    fake.hip_multiprocessors = MULTIPROCESSORS;
    fake.hip_shared_bytes = (int)chip.shared_bytes;
}

void *allocate(size_t bytes) {
    void *memory = aligned_alloc(ALIGNMENT, (bytes + ALIGNMENT) / ALIGNMENT * ALIGNMENT);
    if (!memory)
        stop("the host is out of memory");
    return memset(memory, 0, bytes);
}

// ---- What the double asks of the program that holds it

void fake_abort(const char *format, ...) {
    char message[256];
    va_list args;
    va_start(args, format);
    vsnprintf(message, sizeof message, format, args);
    va_end(args);
    stop("%s", message);
}

void *permanent(size_t bytes) {
    return allocate(bytes);
}

bool failure_is_due(void) {
    return false;
}

bool failure_happened(void) {
    return false;
}

// ---- Modules and launches

static int load(Module **out, const char *image) {
    BEGIN();
    if (!hsaco_is_for(image, chip.name))
        return fake_unlock(NO_BINARY);
    *out = module_load(image);
    return fake_unlock(0);
}

static int unload(Module *module) {
    fake_begin_release();
    module_free(module);
    return fake_unlock(0);
}

static int find_kernel(Kernel **out, Module *module, const char *name) {
    BEGIN();
    Kernel kernel = {.module = module};
    if (!hsaco_find_kernel(module->image, name, &kernel.about))
        return fake_unlock(NOT_FOUND);
    char *symbol = permanent(strlen(name) + sizeof ".kd");
    sprintf(symbol, "%s.kd", name);
    kernel.descriptor = module_symbol(module, symbol);
    symbol[strlen(name)] = '\0';
    kernel.name = symbol;
    *out = memcpy(permanent(sizeof kernel), &kernel, sizeof kernel);
    return fake_unlock(0);
}

static int kernel_attribute(int *value, int attribute, const Kernel *kernel) {
    EXPECT(attribute == 0 || attribute == 1);
    return answer(value, (int)(attribute ? kernel->about.static_shared_bytes : kernel->about.max_units));
}

static int launch(const Kernel *kernel, unsigned count_x, unsigned count_y, unsigned count_z, unsigned dim_x,
                  unsigned dim_y, unsigned dim_z, unsigned shared_bytes, void *native, void **params, void **extra) {
    BEGIN();
    EXPECT(!params && count_x && count_y && count_z && dim_x * dim_y * dim_z - 1 < kernel->about.max_units);
    EXPECT(kernel->about.static_shared_bytes + shared_bytes <= chip.shared_bytes);
    size_t size = fake_argument_bytes(extra);
    const uint32_t count[] = {count_x, count_y, count_z}, dim[] = {dim_x, dim_y, dim_z};
    Dispatch *dispatch = dispatch_create(kernel, count, dim, shared_bytes, size ? extra[1] : NULL, size);
    fake_queue(native, (Op){.kind = OP_RECORD});
    fake_stream(native)->kernel_milliseconds += (double)dispatch_run(dispatch) / INSTRUCTIONS_PER_MILLISECOND;
    free(dispatch);
    return fake_unlock(0);
}

const FakeSymbol fake_kernel_symbols[] = {
    {"", "hipModuleLoadData", load},           {"", "hipModuleUnload", unload},
    {"", "hipModuleGetFunction", find_kernel}, {"", "hipFuncGetAttribute", kernel_attribute},
    {"", "hipModuleLaunchKernel", launch},     {0},
};

// ---- Exports: the loader asks the double's table for each

#define EXPORT(name)                                                                                                   \
    __attribute__((used)) static void (*find_##name(void))(void) {                                                     \
        return (void (*)(void))fake_symbol(#name);                                                                     \
    }                                                                                                                  \
    __attribute__((ifunc("find_" #name), visibility("default"))) void name(void);

EXPORT(hipDeviceGet)
EXPORT(hipDeviceGetAttribute)
EXPORT(hipDeviceGetName)
EXPORT(hipDeviceSynchronize)
EXPORT(hipDeviceTotalMem)
EXPORT(hipEventCreateWithFlags)
EXPORT(hipEventDestroy)
EXPORT(hipEventElapsedTime)
EXPORT(hipEventQuery)
EXPORT(hipEventRecord)
EXPORT(hipEventSynchronize)
EXPORT(hipFree)
EXPORT(hipFuncGetAttribute)
EXPORT(hipGetDevice)
EXPORT(hipGetDeviceCount)
EXPORT(hipGetDeviceProperties)
EXPORT(hipGetErrorString)
EXPORT(hipGetLastError)
EXPORT(hipHostFree)
EXPORT(hipHostMalloc)
EXPORT(hipInit)
EXPORT(hipMalloc)
EXPORT(hipMemcpyAsync)
EXPORT(hipMemcpyDtoHAsync)
EXPORT(hipMemcpyHtoDAsync)
EXPORT(hipMemsetD8Async)
EXPORT(hipModuleGetFunction)
EXPORT(hipModuleLaunchKernel)
EXPORT(hipModuleLoadData)
EXPORT(hipModuleUnload)
EXPORT(hipRuntimeGetVersion)
EXPORT(hipSetDevice)
EXPORT(hipStreamCreateWithFlags)
EXPORT(hipStreamDestroy)
EXPORT(hipStreamGetCaptureInfo_v2)
EXPORT(hipStreamSynchronize)
EXPORT(hipStreamWaitEvent)
EXPORT(hipThreadExchangeStreamCaptureMode)
