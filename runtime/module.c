// What a device knows about compiled objects: the target that it runs, and the images and kernels loaded so far.
//
// A descriptor is known by its address and by the time of its first use, which is stamped into its `slot`. A library
// that is unloaded, and another loaded at the same address, therefore share nothing.
#include <stdlib.h>
#include <string.h>

#include "internal.h"

typedef struct Module {
    Entry entry;
    uint64_t target;
} Module;

static uint64_t stamp_of(uint64_t *slot) {
    uint64_t stamp = __atomic_load_n(slot, __ATOMIC_RELAXED);
    if (stamp)
        return stamp;
    uint64_t now = ruda_nanoseconds() | 1;
    return __atomic_compare_exchange_n(slot, &stamp, now, false, __ATOMIC_RELAXED, __ATOMIC_RELAXED) ? now : stamp;
}

static Entry *find(Table *table, uint64_t *slot) {
    return ruda_table_find(table, (uintptr_t)slot, stamp_of(slot));
}

static void add(Table *table, uint64_t *slot, Entry *entry) {
    entry->key = (uintptr_t)slot;
    entry->stamp = stamp_of(slot);
    ruda_table_add(table, entry);
}

static ruda_status add_module(ruda_device *device, ruda_module *module) {
    uint32_t best;
    TRY(ruda_target_choose(device, module, &best));
    TRY(ruda_texts_add(device, module));
    Module *known = malloc(sizeof *known);
    if (!known)
        return ruda_no_host_memory();
    known->target = best;
    add(&device->modules, &module->slot, &known->entry);
    return RUDA_OK;
}

ruda_status ruda_module_target(ruda_device *device, ruda_module *module, uint64_t *target) {
    if (module->version != RUDA_MODULE_VERSION)
        return ruda_fail(RUDA_ERROR_BAD_MODULE,
                         "The object has module format version %u, but this libruda reads version %d: compile it with "
                         "the rudac of the same release.",
                         module->version, RUDA_MODULE_VERSION);
    const Module *known;
    while (!(known = (const Module *)find(&device->modules, &module->slot))) {
        pthread_mutex_lock(&device->lock);
        ruda_status status = find(&device->modules, &module->slot) ? RUDA_OK : add_module(device, module);
        pthread_mutex_unlock(&device->lock);
        TRY(status);
    }
    *target = known->target;
    return RUDA_OK;
}

static ruda_status create_program(ruda_device *device, const ruda_kernel *kernel, ruda_program **out) {
    const ruda_image *image = kernel->image;
    char *waiting = NULL;
    if (device->overlaps)
        TRY(ruda_overlap_rewrite(image, &waiting));
    if (!waiting)
        return ruda_program_create(device, image->data, image->size, kernel->name, out);
    ruda_status status = ruda_program_create(device, waiting, strlen(waiting), kernel->name, out);
    free(waiting);
    if (status == RUDA_OK)
        (*out)->overlaps = true;
    return status;
}

static ruda_status load_image(ruda_device *device, const ruda_kernel *kernel, ruda_program **out) {
    ruda_image *image = kernel->image;
    *out = (ruda_program *)find(&device->images, &image->slot);
    if (*out)
        return RUDA_OK;
    TRY(create_program(device, kernel, out));
    add(&device->images, &image->slot, &(*out)->entry);
    return RUDA_OK;
}

static ruda_status add_kernel(ruda_device *device, ruda_kernel *kernel) {
    ruda_program *program = NULL;
    if (kernel->image)
        TRY(load_image(device, kernel, &program));
    ruda_function *function;
    TRY(ruda_function_create(device, program, kernel->name, &function));
    function->cpu_entry = kernel->entry;
    function->static_shared_bytes = max_u64(function->static_shared_bytes, kernel->static_shared_bytes);
    function->extra_shared_bytes = kernel->extra_shared_bytes;
    function->required_units = kernel->required_units;
    for (int axis = 0; axis < 3; axis++)
        function->cluster[axis] = kernel->cluster[axis];
    if (kernel->max_units)
        function->max_units = min_u64(function->max_units, kernel->max_units);
    add(&device->kernels, &kernel->slot, &function->entry);
    return RUDA_OK;
}

ruda_status ruda_module_function(ruda_device *device, ruda_kernel *kernel, ruda_function **out) {
    while (!(*out = (ruda_function *)find(&device->kernels, &kernel->slot))) {
        Scope scope;
        TRY(ruda_device_enter(device, &scope));
        pthread_mutex_lock(&device->lock);
        ruda_status status = find(&device->kernels, &kernel->slot) ? RUDA_OK : add_kernel(device, kernel);
        pthread_mutex_unlock(&device->lock);
        TRY(ruda_device_leave(device, &scope, status));
    }
    return RUDA_OK;
}

static void finish_image(Entry *entry) {
    ruda_program_finish((ruda_program *)entry);
}

void ruda_modules_free(ruda_device *device) {
    ruda_table_free(&device->kernels, NULL);
    ruda_table_free(&device->images, finish_image);
    ruda_table_free(&device->modules, NULL);
    ruda_table_free(&device->texts, NULL);
}
