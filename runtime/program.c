// Device images, embedded or loose, and the kernels in them.
#include <elf.h>
#include <stdlib.h>
#include <string.h>

#include "internal.h"

static bool within(uint64_t offset, uint64_t bytes, uint64_t size) {
    return offset <= size && bytes <= size - offset;
}

// A vendor's own kinds of section may have a size and no bytes.
static bool holds_sections(const char *image, size_t bytes, const Elf64_Ehdr *header) {
    for (uint64_t i = 0; i < header->e_shnum; i++) {
        Elf64_Shdr section;
        uint64_t offset = header->e_shoff + (i * header->e_shentsize);
        if (!within(offset, sizeof section, bytes))
            return false;
        memcpy(&section, image + offset, sizeof section);
        bool has_bytes = section.sh_type != SHT_NULL && section.sh_type != SHT_NOBITS && section.sh_type < SHT_LOOS;
        if (has_bytes && !within(section.sh_offset, section.sh_size, bytes))
            return false;
    }
    return true;
}

static bool holds_segments(const char *image, size_t bytes, const Elf64_Ehdr *header) {
    for (uint64_t i = 0; i < header->e_phnum; i++) {
        Elf64_Phdr segment;
        uint64_t offset = header->e_phoff + (i * header->e_phentsize);
        if (!within(offset, sizeof segment, bytes))
            return false;
        memcpy(&segment, image + offset, sizeof segment);
        if (!within(segment.p_offset, segment.p_filesz, bytes))
            return false;
    }
    return true;
}

// The drivers take no size, and would read past the end of a cubin or HSACO that was cut short.
static bool is_cut_short(const char *image, size_t bytes) {
    if (bytes < SELFMAG || memcmp(image, ELFMAG, SELFMAG) != 0)
        return false;
    Elf64_Ehdr header;
    if (bytes < sizeof header)
        return true;
    memcpy(&header, image, sizeof header);
    return !holds_sections(image, bytes, &header) || !holds_segments(image, bytes, &header);
}

// The driver gets a copy, which ends with a NUL and is still there if it reads lazily.
static ruda_status load(ruda_program *program, const char *image, size_t bytes, const char *what) {
    program->image = malloc(bytes + 1);
    if (!program->image)
        return ruda_no_host_memory();
    memcpy(program->image, image, bytes);
    program->image[bytes] = '\0';
    return program->device->driver->load_image(program->device, program->image, what, &program->module);
}

ruda_status ruda_program_create(ruda_device *device, const void *image, size_t bytes, const char *what,
                                ruda_program **out) {
    if (!device->driver->load_image)
        return ruda_fail(RUDA_ERROR_UNSUPPORTED,
                         "The CPU cannot load `%s`: link the object that rudac writes, and call its stubs.", what);
    if (!bytes || is_cut_short(image, bytes))
        return ruda_fail(RUDA_ERROR_BAD_MODULE, "Could not load `%s`: it is %s.", what, bytes ? "cut short" : "empty");
    ruda_program *program = calloc(1, sizeof *program);
    if (!program)
        return ruda_no_host_memory();
    program->device = device;
    ruda_status status = load(program, image, bytes, what);
    if (status == RUDA_OK) {
        *out = program;
    } else {
        free(program->image);
        free(program);
    }
    return status;
}

void ruda_program_finish(ruda_program *program) {
    program->device->api.module_unload(program->module);
    free(program->image);
    while (program->functions) {
        Entry *function = program->functions;
        program->functions = function->next;
        free(function);
    }
}

static ruda_status read_attribute(const ruda_function *function, int attribute, uint32_t *out) {
    ruda_device *device = function->device;
    int value = 0;
    int result = device->api.function_attribute(&value, attribute, function->handle);
    *out = (uint32_t)value;
    return ruda_check(device, result, "read the limits of `%s`", function->name);
}

static ruda_status resolve(ruda_function *function, const ruda_program *program) {
    ruda_device *device = function->device;
    int result = device->api.module_function(&function->handle, program->module, function->name);
    if (result == RESULT_NOT_FOUND)
        return ruda_fail(RUDA_ERROR_INVALID_ARGUMENT, "The image has no kernel named `%s`.", function->name);
    TRY(ruda_check(device, result, "load `%s`", function->name));
    TRY(read_attribute(function, FUNCTION_MAX_UNITS, &function->max_units));
    return read_attribute(function, FUNCTION_SHARED_BYTES, &function->static_shared_bytes);
}

ruda_status ruda_function_create(ruda_device *device, ruda_program *program, const char *name, ruda_function **out) {
    size_t name_bytes = strlen(name) + 1;
    ruda_function *function = calloc(1, sizeof *function + name_bytes);
    if (!function)
        return ruda_no_host_memory();
    memcpy(function->name, name, name_bytes);
    function->device = device;
    function->max_units = device->info.max_units_per_ruda;
    ruda_status status = program ? resolve(function, program) : RUDA_OK;
    if (status == RUDA_OK)
        *out = function;
    else
        free(function);
    return status;
}

static ruda_status load_loose(ruda_device *device, const char *image, size_t bytes, const char *what,
                              ruda_program **out) {
    static const char byte_order_mark[] = "\xef\xbb\xbf"; // an editor may have put one before PTX
    size_t mark = sizeof byte_order_mark - 1;
    if (bytes >= mark && memcmp(image, byte_order_mark, mark) == 0) {
        image += mark;
        bytes -= mark;
    }
    Scope scope;
    TRY(ruda_device_enter(device, &scope));
    return ruda_device_leave(device, &scope, ruda_program_create(device, image, bytes, what, out));
}

ruda_status ruda_program_load(ruda_device *device, const void *image, size_t bytes, ruda_program **out) {
    REQUIRE(out);
    *out = NULL;
    REQUIRE(device);
    REQUIRE(image);
    return load_loose(device, image, bytes, "the image", out);
}

// The caller frees `*data`, whatever the status.
static ruda_status read_all(FILE *file, const char *path, char **data, size_t *bytes) {
    for (size_t capacity = 1 << 16;; capacity *= 2) {
        char *larger = realloc(*data, capacity);
        if (!larger)
            return ruda_no_host_memory();
        *data = larger;
        *bytes += fread(larger + *bytes, 1, capacity - *bytes, file);
        if (*bytes < capacity)
            return ferror(file) ? ruda_fail_io("read", path) : RUDA_OK;
    }
}

ruda_status ruda_program_load_file(ruda_device *device, const char *path, ruda_program **out) {
    REQUIRE(out);
    *out = NULL;
    REQUIRE(device);
    REQUIRE(path);
    FILE *file = fopen(path, "rbe");
    if (!file)
        return ruda_fail_io("open", path);
    char *data = NULL;
    size_t bytes = 0;
    ruda_status status = read_all(file, path, &data, &bytes);
    fclose(file);
    if (status == RUDA_OK)
        status = load_loose(device, data, bytes, path, out);
    free(data);
    return status;
}

// Waits for the device, which may still be running the program's kernels.
void ruda_program_unload(ruda_program *program) {
    if (!program)
        return;
    ruda_device *device = program->device;
    Scope scope = {0};
    device->driver->enter(device, &scope);
    device->api.device_sync();
    ruda_program_finish(program);
    ruda_device_leave(device, &scope, RUDA_OK);
    free(program);
}

static ruda_status find_function(ruda_program *program, const char *name, ruda_function **out) {
    for (Entry *entry = program->functions; entry; entry = entry->next) {
        if (strcmp(((ruda_function *)entry)->name, name) == 0) {
            *out = (ruda_function *)entry;
            return RUDA_OK;
        }
    }
    TRY(ruda_function_create(program->device, program, name, out));
    (*out)->entry.next = program->functions;
    program->functions = &(*out)->entry;
    return RUDA_OK;
}

ruda_status ruda_program_function(ruda_program *program, const char *name, ruda_function **out) {
    REQUIRE(out);
    *out = NULL;
    REQUIRE(program);
    REQUIRE(name);
    ruda_device *device = program->device;
    Scope scope;
    TRY(ruda_device_enter(device, &scope));
    pthread_mutex_lock(&device->lock);
    ruda_status status = find_function(program, name, out);
    pthread_mutex_unlock(&device->lock);
    return ruda_device_leave(device, &scope, status);
}
