// Declares each function of pairs.h as HIP does, or as the runtime does, and compares the numbers.
#include "gpu/hip.c"

#include <hip/hip_runtime_api.h>

#ifdef THEIRS
#define PAIR(table, member, name) void *use_##name = name;
#else
#define PAIR(table, member, name)                                                                                      \
    __typeof__(*(table){0}.member) ours_##name;                                                                        \
    void *use_##name = ours_##name;
#endif
#include "pairs.h"

#define SAME(ours, theirs) _Static_assert((int)(ours) == (int)(theirs), #ours)

SAME(L2_CACHE_SIZE, hipDeviceAttributeL2CacheSize);
SAME(MAX_GRID_DIM_X, hipDeviceAttributeMaxGridDimX);
SAME(MAX_GRID_DIM_Y, hipDeviceAttributeMaxGridDimY);
SAME(MAX_GRID_DIM_Z, hipDeviceAttributeMaxGridDimZ);
SAME(MAX_THREADS_PER_BLOCK, hipDeviceAttributeMaxThreadsPerBlock);
SAME(MAX_THREADS_PER_MULTIPROCESSOR, hipDeviceAttributeMaxThreadsPerMultiProcessor);
SAME(MULTIPROCESSOR_COUNT, hipDeviceAttributeMultiprocessorCount);
SAME(MAX_SHARED_MEMORY_PER_BLOCK, hipDeviceAttributeMaxSharedMemoryPerBlock);
SAME(WARP_SIZE, hipDeviceAttributeWarpSize);
SAME(MAX_SHARED_MEMORY_PER_MULTIPROCESSOR, hipDeviceAttributeMaxSharedMemoryPerMultiprocessor);
SAME(MEMCPY_DEFAULT, hipMemcpyDefault);
SAME(RESULT_OK, hipSuccess);
SAME(RESULT_OUT_OF_MEMORY, hipErrorOutOfMemory);
SAME(RESULT_NO_DEVICE, hipErrorNoDevice);
SAME(ERROR_INVALID_DEVICE, hipErrorInvalidDevice);
SAME(HIP_VERSION / VERSION_MAJOR, HIP_VERSION_MAJOR);
SAME(HIP_VERSION % VERSION_MAJOR / VERSION_MINOR, HIP_VERSION_MINOR);
SAME(RESULT_NOT_FOUND, hipErrorNotFound);
SAME(RESULT_NOT_READY, hipErrorNotReady);
SAME(STREAM_BLOCKING, hipStreamDefault);
SAME(STREAM_NON_BLOCKING, hipStreamNonBlocking);
SAME(CAPTURE_STATUS_NONE, hipStreamCaptureStatusNone);
SAME(CAPTURE_MODE_RELAXED, hipStreamCaptureModeRelaxed);
SAME(HOST_PORTABLE, hipHostMallocPortable);
SAME(HOST_MAPPED, hipHostMallocMapped);
SAME(FUNCTION_MAX_UNITS, HIP_FUNC_ATTRIBUTE_MAX_THREADS_PER_BLOCK);
SAME(FUNCTION_SHARED_BYTES, HIP_FUNC_ATTRIBUTE_SHARED_SIZE_BYTES);

// Later headers describe another layout, under another symbol.
#if HIP_VERSION_MAJOR < 6
SAME(offsetof(Properties, arch), offsetof(hipDeviceProp_t, gcnArchName));
_Static_assert(sizeof(Properties) >= sizeof(hipDeviceProp_t), "room for the properties");
#endif
