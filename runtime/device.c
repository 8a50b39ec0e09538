// Finding, opening and closing devices.
#include <limits.h>
#include <ruda/features.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>

#include "internal.h"

static const Driver *const drivers[] = {&ruda_cuda_driver, &ruda_hip_driver, &ruda_cpu_driver}; // best first

uint64_t ruda_nanoseconds(void) {
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return (uint64_t)now.tv_sec * 1000000000 + (uint64_t)now.tv_nsec;
}

ruda_status ruda_device_enter(ruda_device *device, Scope *scope) {
    *scope = (Scope){.capture_mode = CAPTURE_MODE_RELAXED};
    TRY(ruda_check(device, device->driver->enter(device, scope), "make the context current"));
    int result = device->api.exchange_capture_mode(&scope->capture_mode);
    scope->relaxed = result == RESULT_OK;
    if (!scope->relaxed)
        return ruda_device_leave(device, scope, ruda_check(device, result, "set the graph capture mode"));
    return RUDA_OK;
}

ruda_status ruda_device_leave(ruda_device *device, const Scope *scope, ruda_status status) {
    if (scope->relaxed) {
        int mode = scope->capture_mode;
        device->api.exchange_capture_mode(&mode);
    }
    if (scope->switched)
        device->driver->leave(device, scope);
    return status;
}

static ruda_device *new_device(const Driver *driver) {
    ruda_device *device = calloc(1, sizeof *device);
    if (device) {
        device->driver = driver;
        snprintf(device->info.name, sizeof device->info.name, "%s", driver->name);
        pthread_mutex_init(&device->lock, NULL);
        pthread_mutex_init(&device->trial_lock, NULL);
    }
    return device;
}

static void free_device(ruda_device *device) {
    ruda_tune_free(device);
    pthread_mutex_destroy(&device->trial_lock);
    pthread_mutex_destroy(&device->lock);
    free(device->vendor);
    free(device);
}

static void fill_facts(ruda_device *device) {
    const ruda_device_info *info = &device->info;
    uint64_t *facts = device->facts;
    facts[RUDA_FACT_MULTIPROCESSORS] = info->multiprocessors;
    facts[RUDA_FACT_MAX_UNITS_PER_RUDA] = info->max_units_per_ruda;
    facts[RUDA_FACT_MAX_UNITS_PER_MULTIPROCESSOR] = info->max_units_per_multiprocessor;
    facts[RUDA_FACT_MAX_SHARED_BYTES] = info->max_shared_bytes;
    facts[RUDA_FACT_SHARED_BYTES_PER_MULTIPROCESSOR] = info->shared_bytes_per_multiprocessor;
    facts[RUDA_FACT_L2_BYTES] = info->l2_bytes;
    memcpy(&facts[RUDA_FACT_MAX_RUDA_COUNT_X], info->max_ruda_count, sizeof info->max_ruda_count);
    facts[RUDA_FACT_NATIVE_CPU] = device->native_cpu;
}

static ruda_status describe(ruda_device *device, int ordinal) {
    ruda_device_info *info = &device->info;
    device->ordinal = ordinal;
    snprintf(info->name, sizeof info->name, "%s:%d", device->driver->name, ordinal);
    TRY(device->driver->describe(device));
    for (int axis = 0; axis < 3; axis++) {
        info->max_ruda_count[axis] = device->max_ruda_count[axis];
        if (device->max_units_per_axis)
            info->max_ruda_count[axis] =
                min_u64(info->max_ruda_count[axis], device->max_units_per_axis / info->max_units_per_ruda);
    }
    fill_facts(device);
    return RUDA_OK;
}

// The CPU's number is not an ordinal but a plane width, which its driver checks.
static ruda_status find(ruda_device *device, int ordinal) {
    const Driver *driver = device->driver;
    int count;
    TRY(driver->load(device, &count));
    if (driver->kind != RUDA_TARGET_CPU && ordinal >= count)
        return ruda_fail(RUDA_ERROR_NO_DEVICE, "There is no %s:%d: this machine has %d %s device%s.", driver->name,
                         ordinal, count, driver->title, count == 1 ? "" : "s");
    TRY(describe(device, ordinal));
    return driver->attach(device);
}

static ruda_status start(ruda_device *device) {
    Scope scope;
    TRY(ruda_device_enter(device, &scope));
    void *side_stream = NULL;
    ruda_status status =
        ruda_check(device, device->api.stream_create(&side_stream, STREAM_NON_BLOCKING), "create a stream");
    if (status == RUDA_OK) {
        device->side_stream = side_stream;
        status = ruda_stream_create(device, &device->stream);
    }
    return ruda_device_leave(device, &scope, status);
}

static ruda_status open_device(const Driver *driver, int ordinal, ruda_device **out) {
    ruda_device *device = new_device(driver);
    if (!device)
        return ruda_no_host_memory();
    ruda_status status = find(device, ordinal);
    if (status != RUDA_OK) {
        free_device(device);
        return status;
    }
    status = start(device);
    if (status == RUDA_OK)
        status = ruda_tune_from_environment(device);
    if (status == RUDA_OK)
        *out = device;
    else
        ruda_device_close(device);
    return status;
}

// A driver that is absent is no failure, and leaves no sentence. One that is there but fails is not hidden.
static ruda_status open_best(ruda_device **out) {
    char earlier[ERROR_BYTES];
    memcpy(earlier, ruda_last_error(), sizeof earlier);
    ruda_status status = RUDA_ERROR_NO_DEVICE;
    for (size_t i = 0; i < COUNT_OF(drivers) && status == RUDA_ERROR_NO_DEVICE; i++)
        status = open_device(drivers[i], 0, out);
    if (status == RUDA_OK)
        memcpy(ruda_error_buffer(), earlier, sizeof earlier);
    return status;
}

// "" or ":N". Returns -1 for anything else.
static int parse_ordinal(const char *text) {
    if (!text[0])
        return 0;
    if (text[0] != ':' || text[1] < '0' || text[1] > '9')
        return -1;
    char *end;
    long ordinal = strtol(text + 1, &end, 10);
    return *end || ordinal > INT_MAX ? -1 : (int)ordinal;
}

static ruda_status open_named(const char *name, const char *origin, ruda_device **out) {
    for (size_t i = 0; i < COUNT_OF(drivers); i++) {
        size_t length = strlen(drivers[i]->name);
        int ordinal = strncmp(name, drivers[i]->name, length) == 0 ? parse_ordinal(name + length) : -1;
        if (ordinal >= 0)
            return open_device(drivers[i], ordinal, out);
    }
    return ruda_fail(RUDA_ERROR_INVALID_ARGUMENT,
                     "`%s`%s is not the name of a device: use cuda:N, hip:N, cpu, cpu:32 or cpu:64.", name, origin);
}

ruda_status ruda_switch_from_environment(const char *name, bool *is_on) {
    const char *setting = getenv(name);
    if (!setting || !setting[0])
        return RUDA_OK;
    if (strcmp(setting, "0") != 0 && strcmp(setting, "1") != 0)
        return ruda_fail(RUDA_ERROR_INVALID_ARGUMENT, "%s is `%s`, but must be 0 or 1.", name, setting);
    *is_on = setting[0] == '1';
    return RUDA_OK;
}

ruda_status ruda_device_open(const char *name, ruda_device **out) {
    REQUIRE(out);
    *out = NULL;
    if (name)
        return open_named(name, "", out);
    name = getenv("RUDA_DEVICE");
    return name && name[0] ? open_named(name, ", from RUDA_DEVICE,", out) : open_best(out);
}

// Waits for the whole device, since a wrapped stream that was never released may have been destroyed by now.
// Carries on after a failure: a context that a trap has ended fails every call.
void ruda_device_close(ruda_device *device) {
    if (!device)
        return;
    Scope scope = {0};
    device->driver->enter(device, &scope);
    device->api.device_sync();
    while (device->streams)
        ruda_stream_destroy(device->streams);
    ruda_reports_free(device);
    ruda_modules_free(device);
    if (device->side_stream) {
        device->api.stream_sync(device->side_stream);
        device->api.stream_destroy(device->side_stream);
    }
    ruda_device_leave(device, &scope, RUDA_OK);
    device->driver->detach(device);
    free_device(device);
}

const ruda_device_info *ruda_device_describe(ruda_device *device) {
    return device ? &device->info : NULL;
}

int ruda_device_has(ruda_device *device, const char *feature) {
    return device && feature && ruda_target_has(device->info.target, feature);
}

ruda_stream *ruda_device_stream(ruda_device *device) {
    return device ? device->stream : NULL;
}

ruda_status ruda_device_with(ruda_device *device, ruda_status (*run)(void *argument), void *argument) {
    REQUIRE(device);
    REQUIRE(run);
    Scope scope = {0};
    TRY(ruda_check(device, device->driver->enter(device, &scope), "make the context current"));
    return ruda_device_leave(device, &scope, run(argument));
}

static ruda_status list_driver(ruda_device *device, ruda_device_info *infos, size_t capacity, size_t *count) {
    char earlier[ERROR_BYTES];
    memcpy(earlier, ruda_last_error(), sizeof earlier);
    int present;
    ruda_status status = device->driver->load(device, &present);
    if (status == RUDA_ERROR_NO_DEVICE) {
        memcpy(ruda_error_buffer(), earlier, sizeof earlier);
        return RUDA_OK;
    }
    TRY(status);
    for (int ordinal = 0; ordinal < present; ordinal++, ++*count) {
        if (*count < capacity) {
            TRY(describe(device, ordinal));
            infos[*count] = device->info;
        }
    }
    return RUDA_OK;
}

ruda_status ruda_device_list(ruda_device_info *infos, size_t capacity, size_t *count) {
    REQUIRE(count);
    *count = 0;
    if (capacity)
        REQUIRE(infos);
    for (size_t i = 0; i < COUNT_OF(drivers); i++) {
        ruda_device *device = new_device(drivers[i]);
        if (!device)
            return ruda_no_host_memory();
        ruda_status status = list_driver(device, infos, capacity, count);
        free_device(device);
        TRY(status);
    }
    return RUDA_OK;
}
