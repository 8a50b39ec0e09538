// libFuzzer's entry point for the runtime's loader of PTX, cubin and HSACO images.
//
// A real driver is given no size, and believes the image. So does the one here: it reads all that the image names.
#include "internal.h"

#include <elf.h>
#include <stdlib.h>
#include <string.h>

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

static void read_bytes(const char *image, uint64_t offset, uint64_t count) {
    for (const volatile char *byte = image + offset; count > 0; count--)
        (void)*byte++;
}

static void read_elf(const char *image) {
    Elf64_Ehdr header;
    memcpy(&header, image, sizeof header);
    for (uint64_t i = 0; i < header.e_shnum; i++) {
        Elf64_Shdr section;
        memcpy(&section, image + header.e_shoff + (i * header.e_shentsize), sizeof section);
        if (section.sh_type == SHT_PROGBITS || section.sh_type == SHT_SYMTAB || section.sh_type == SHT_STRTAB)
            read_bytes(image, section.sh_offset, section.sh_size);
    }
    for (uint64_t i = 0; i < header.e_phnum; i++) {
        Elf64_Phdr segment;
        memcpy(&segment, image + header.e_phoff + (i * header.e_phentsize), sizeof segment);
        read_bytes(image, segment.p_offset, segment.p_filesz);
    }
}

static ruda_status load_image(ruda_device *device, const char *image, const char *what, void **module) {
    (void)device;
    *module = NULL;
    if (strncmp(image, ELFMAG, SELFMAG) == 0)
        read_elf(image);
    else if (!strstr(image, ".version"))
        return ruda_fail(RUDA_ERROR_BAD_MODULE, "Could not load `%s`.", what);
    return RUDA_OK;
}

static int enter(ruda_device *device, Scope *scope) {
    (void)device, (void)scope;
    return RESULT_OK;
}

static int exchange_capture_mode(int *mode) {
    *mode = 0;
    return RESULT_OK;
}

static int device_sync(void) {
    return RESULT_OK;
}

static int module_unload(void *module) {
    (void)module;
    return RESULT_OK;
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    static const Driver driver = {.enter = enter, .load_image = load_image};
    ruda_device device = {&driver, .api = {.exchange_capture_mode = exchange_capture_mode,
                                           .device_sync = device_sync,
                                           .module_unload = module_unload}};
    ruda_program *program;
    ruda_status status = ruda_program_load(&device, data, size, &program);
    if (status != (program ? RUDA_OK : RUDA_ERROR_BAD_MODULE))
        abort();
    ruda_program_unload(program);
    return 0;
}
