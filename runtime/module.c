// What a device knows about compiled objects: the target that it runs, and the images and kernels loaded so far.
//
// A descriptor is known by a hash of what it describes, which its first use stamps into its `slot`, and never by its
// address. So a library that is loaded again finds what it left, and another at the same address does not.
#include <stdlib.h>
#include <string.h>

#include "internal.h"

typedef struct Module {
    Entry entry;
    uint64_t target;
} Module;

static uint64_t hash_bytes(uint64_t hash, const void *data, size_t size) {
    for (const unsigned char *byte = data; size--; byte++)
        hash = (hash ^ *byte) * RUDA_TEXT_PRIME;
    return hash;
}

static uint64_t hash_word(uint64_t hash, uint64_t word) {
    return hash_bytes(hash, &word, sizeof word);
}

static uint64_t hash_text(uint64_t hash, const char *text) {
    return hash_bytes(hash, text, strlen(text) + 1);
}

// Threads that race here store the same value.
static uint64_t stamp(uint64_t *slot, uint64_t hash) { // NOLINT(readability-non-const-parameter): it is stored to
    uint64_t key = hash ? hash : 1;
    __atomic_store_n(slot, key, __ATOMIC_RELAXED);
    return key;
}

static uint64_t module_key(ruda_module *module) {
    uint64_t hash = __atomic_load_n(&module->slot, __ATOMIC_RELAXED);
    if (hash)
        return hash;
    hash = hash_word(RUDA_TEXT_BASIS, module->target_count);
    for (uint32_t i = 0; i < module->target_count; i++)
        hash = hash_word(hash_text(hash, module->targets[i].name), module->targets[i].plane_dim);
    for (uint64_t i = 0; i < module->text_count; i++)
        hash = hash_word(hash, module->texts[i].id);
    return stamp(&module->slot, hash);
}

static uint64_t image_key(ruda_image *image) {
    uint64_t hash = __atomic_load_n(&image->slot, __ATOMIC_RELAXED);
    return hash ? hash
                : stamp(&image->slot, hash_word(hash_bytes(RUDA_TEXT_BASIS, image->data, image->size), image->offset));
}

// Covers all that a ruda_function keeps. A CPU kernel's entry is not kept, since it moves with its library.
static uint64_t kernel_key(ruda_kernel *kernel) {
    uint64_t hash = __atomic_load_n(&kernel->slot, __ATOMIC_RELAXED);
    if (hash)
        return hash;
    const uint32_t limits[] = {kernel->static_shared_bytes, kernel->extra_shared_bytes, kernel->required_units,
                               kernel->flags};
    hash = hash_text(kernel->image ? image_key(kernel->image) : RUDA_TEXT_BASIS, kernel->name);
    hash = hash_bytes(hash, limits, sizeof limits);
    return stamp(&kernel->slot, hash_bytes(hash, kernel->cluster, sizeof kernel->cluster));
}

static Entry *find(Table *table, uint64_t key) {
    return ruda_table_find(table, key, 0);
}

static void add(Table *table, uint64_t key, Entry *entry) {
    *entry = (Entry){.key = key};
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
    add(&device->modules, module_key(module), &known->entry);
    return RUDA_OK;
}

ruda_status ruda_module_check_version(uint32_t version) {
    if (version != RUDA_MODULE_VERSION)
        return ruda_fail(RUDA_ERROR_BAD_MODULE,
                         "The object has module format version %u, but this libruda reads version %d: compile it with "
                         "the rudac of the same release.",
                         version, RUDA_MODULE_VERSION);
    return RUDA_OK;
}

ruda_status ruda_module_target(ruda_device *device, ruda_module *module, uint64_t *target) {
    TRY(ruda_module_check_version(module->version));
    const Module *known;
    while (!(known = (const Module *)find(&device->modules, module_key(module)))) {
        pthread_mutex_lock(&device->lock);
        ruda_status status = find(&device->modules, module_key(module)) ? RUDA_OK : add_module(device, module);
        pthread_mutex_unlock(&device->lock);
        TRY(status);
    }
    *target = known->target;
    return RUDA_OK;
}

static ruda_status load_image(ruda_device *device, const ruda_kernel *kernel, ruda_program **out) {
    ruda_image *image = kernel->image;
    *out = (ruda_program *)find(&device->images, image_key(image));
    if (*out)
        return RUDA_OK;
    TRY(ruda_image_load(device, image, kernel->name, out));
    add(&device->images, image_key(image), &(*out)->entry);
    return RUDA_OK;
}

static ruda_status add_kernel(ruda_device *device, ruda_kernel *kernel) {
    ruda_program *program = NULL;
    if (kernel->image)
        TRY(load_image(device, kernel, &program));
    ruda_function *function;
    TRY(ruda_function_create(device, program, kernel->name, &function));
    function->static_shared_bytes = max_u64(function->static_shared_bytes, kernel->static_shared_bytes);
    function->extra_shared_bytes = kernel->extra_shared_bytes;
    function->stack_bytes = kernel->stack_bytes;
    function->required_units = kernel->required_units;
    for (int axis = 0; axis < 3; axis++)
        function->cluster[axis] = kernel->cluster[axis];
    function->overlaps = device->overlaps && kernel->flags & RUDA_KERNEL_WAITS;
    add(&device->kernels, kernel_key(kernel), &function->entry);
    return RUDA_OK;
}

ruda_status ruda_module_function(ruda_device *device, ruda_kernel *kernel, ruda_function **out) {
    while (!(*out = (ruda_function *)find(&device->kernels, kernel_key(kernel)))) {
        Scope scope;
        TRY(ruda_device_enter(device, &scope));
        pthread_mutex_lock(&device->lock);
        ruda_status status = find(&device->kernels, kernel_key(kernel)) ? RUDA_OK : add_kernel(device, kernel);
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
