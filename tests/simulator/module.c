// Loads an HSACO, which is an ELF shared object, into the host's memory.
#include "values.h"

#include <elf.h>
#include <stdlib.h>

enum { PAGE = 4096, R_AMDGPU_ABS64 = 3, R_AMDGPU_RELATIVE64 = 13 };

static const Elf64_Shdr *section(const char *image, unsigned index) {
    const Elf64_Ehdr *header = (const Elf64_Ehdr *)image;
    return index < header->e_shnum ? (const Elf64_Shdr *)(image + header->e_shoff) + index : NULL;
}

static void relocate(const Module *module, const Elf64_Shdr *table) {
    const Elf64_Rela *entries = (const Elf64_Rela *)(module->image + table->sh_offset);
    const Elf64_Sym *symbols = (const Elf64_Sym *)(module->image + section(module->image, table->sh_link)->sh_offset);
    for (size_t i = 0; i < table->sh_size / sizeof *entries; i++) {
        unsigned type = ELF64_R_TYPE(entries[i].r_info);
        if (type != R_AMDGPU_ABS64 && type != R_AMDGPU_RELATIVE64)
            stop("a relocation of type %u is not simulated", type);
        uint64_t value =
            (uintptr_t)module->base + entries[i].r_addend + symbols[ELF64_R_SYM(entries[i].r_info)].st_value;
        memcpy(module->base + entries[i].r_offset, &value, sizeof value);
    }
}

Module *module_load(const char *image) {
    const Elf64_Ehdr *header = (const Elf64_Ehdr *)image;
    const Elf64_Phdr *segments = (const Elf64_Phdr *)(image + header->e_phoff);
    size_t bytes = PAGE;
    for (unsigned i = 0; i < header->e_phnum; i++)
        if (segments[i].p_type == PT_LOAD)
            bytes = GREATER(bytes, (segments[i].p_vaddr + segments[i].p_memsz + PAGE - 1) / PAGE * PAGE);
    Module *module = allocate(sizeof *module);
    *module = (Module){allocate(bytes), bytes, allocate(bytes / 4 * sizeof(Instruction *)), image};
    for (unsigned i = 0; i < header->e_phnum; i++)
        if (segments[i].p_type == PT_LOAD)
            memcpy(module->base + segments[i].p_vaddr, image + segments[i].p_offset, segments[i].p_filesz);
    for (unsigned i = 0; section(image, i); i++)
        if (section(image, i)->sh_type == SHT_RELA)
            relocate(module, section(image, i));
    return module;
}

void module_free(Module *module) {
    for (size_t i = 0; i < module->bytes / 4; i++)
        instruction_free(module->instructions[i]);
    free(module->instructions);
    free(module->base);
    free(module);
}

const uint8_t *module_symbol(const Module *module, const char *name) {
    const Elf64_Shdr *table;
    for (unsigned i = 0; (table = section(module->image, i)); i++) {
        if (table->sh_type != SHT_DYNSYM)
            continue;
        const Elf64_Sym *symbols = (const Elf64_Sym *)(module->image + table->sh_offset);
        const char *names = module->image + section(module->image, table->sh_link)->sh_offset;
        for (size_t j = 0; j < table->sh_size / sizeof *symbols; j++)
            if (strcmp(names + symbols[j].st_name, name) == 0)
                return module->base + symbols[j].st_value;
    }
    stop("the module has no symbol `%s`", name);
}
