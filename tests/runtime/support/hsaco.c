// Reads the metadata of an HSACO, which is MessagePack in an ELF note.
#include "hsaco.h"

#include "fake_gpu.h"

#include <elf.h>
#include <ruda/features.h>
#include <stdio.h>
#include <string.h>

// A MessagePack value. `body` is a string's bytes or a collection's first item, and otherwise the next value.
typedef struct Value {
    enum { NUMBER, STRING, ARRAY, MAP } kind;
    uint64_t number; // or the length
    const uint8_t *body;
} Value;

static Value with_number(int kind, const uint8_t *at, unsigned bytes) {
    uint64_t number = 0;
    for (unsigned i = 1; i <= bytes; i++)
        number = number << 8 | at[i];
    return (Value){kind, number, at + 1 + bytes};
}

static Value value_at(const uint8_t *at) {
    unsigned tag = *at;
    if (tag < 0x80)
        return (Value){NUMBER, tag, at + 1};
    if (tag < 0xa0)
        return (Value){tag < 0x90 ? MAP : ARRAY, tag & 0xf, at + 1};
    if (tag < 0xc0)
        return (Value){STRING, tag & 0x1f, at + 1};
    if (tag == 0xc2 || tag == 0xc3)
        return (Value){NUMBER, tag & 1, at + 1};
    if (tag >= 0xcc && tag <= 0xcf)
        return with_number(NUMBER, at, 1U << (tag & 3));
    if (tag >= 0xd9 && tag <= 0xdb)
        return with_number(STRING, at, 1U << ((tag - 1) & 3));
    if (tag < 0xdc || tag > 0xdf)
        fake_abort("the metadata has the unexpected tag %#x", tag);
    return with_number(tag < 0xde ? ARRAY : MAP, at, tag & 1 ? 4 : 2);
}

static const uint8_t *skip(const uint8_t *at) {
    Value value = value_at(at);
    if (value.kind == NUMBER || value.kind == STRING)
        return value.body + (value.kind == STRING ? value.number : 0);
    at = value.body;
    for (uint64_t i = 0; i < value.number * (value.kind == MAP ? 2 : 1); i++)
        at = skip(at);
    return at;
}

static bool starts_with(Value string, const char *text) {
    return string.number >= strlen(text) && memcmp(string.body, text, strlen(text)) == 0;
}

static bool equals(Value string, const char *text) {
    return string.number == strlen(text) && starts_with(string, text);
}

// A missing key gives an empty value.
static Value field(const uint8_t *map_at, const char *key) {
    Value map = value_at(map_at);
    const uint8_t *at = map.body;
    for (uint64_t i = 0; i < map.number; i++, at = skip(skip(at)))
        if (equals(value_at(at), key))
            return value_at(skip(at));
    return (Value){.body = map_at};
}

static const uint8_t *find_metadata(const char *image) {
    enum { AMDGPU_METADATA = 32 };
    const Elf64_Ehdr *header = (const Elf64_Ehdr *)image;
    const Elf64_Phdr *segments = (const Elf64_Phdr *)(image + header->e_phoff);
    for (unsigned i = 0; i < header->e_phnum; i++) {
        const Elf64_Nhdr *note = (const Elf64_Nhdr *)(image + segments[i].p_offset);
        if (segments[i].p_type == PT_NOTE && note->n_type == AMDGPU_METADATA)
            return (const uint8_t *)(note + 1) + ((note->n_namesz + 3) & ~3U);
    }
    return NULL;
}

bool hsaco_is_for(const char *image, const char *gfx) {
    enum { OS_ABI_HSA = 64 };
    const Elf64_Ehdr *header = (const Elf64_Ehdr *)image;
    if (strncmp(image, ELFMAG, SELFMAG) != 0 || header->e_machine != EM_AMDGPU || header->e_type != ET_DYN ||
        header->e_ident[EI_OSABI] != OS_ABI_HSA || !find_metadata(image))
        return false;
    char target[64];
    Value triple = field(find_metadata(image), "amdhsa.target");
    snprintf(target, sizeof target, "%.*s", (int)triple.number, triple.body);
    return strstr(target, "gfx") && ruda_card_runs(gfx, strstr(target, "gfx"));
}

static HsacoArg read_arg(const uint8_t *at) {
    Value kind = field(at, ".value_kind");
    HsacoArg arg = {.offset = (unsigned)field(at, ".offset").number,
                    .size = (unsigned)field(at, ".size").number,
                    .is_hidden = starts_with(kind, "hidden_")};
    snprintf(arg.kind, sizeof arg.kind, "%.*s", (int)kind.number, kind.body);
    return arg;
}

static void read_kernel(const uint8_t *kernel, HsacoKernel *out) {
    out->static_shared_bytes = (unsigned)field(kernel, ".group_segment_fixed_size").number;
    out->max_units = (unsigned)field(kernel, ".max_flat_workgroup_size").number;
    out->has_dynamic_stack = field(kernel, ".uses_dynamic_stack").number;
    Value args = field(kernel, ".args");
    if (args.number > HSACO_MAX_ARGS)
        fake_abort("a kernel has too many arguments");
    const uint8_t *arg = args.body;
    for (out->arg_count = 0; out->arg_count < args.number; arg = skip(arg))
        out->args[out->arg_count++] = read_arg(arg);
}

bool hsaco_find_kernel(const char *image, const char *name, HsacoKernel *out) {
    const uint8_t *metadata = find_metadata(image);
    if (!metadata)
        return false;
    Value kernels = field(metadata, "amdhsa.kernels");
    const uint8_t *kernel = kernels.body;
    for (uint64_t i = 0; i < kernels.number; i++, kernel = skip(kernel)) {
        if (equals(field(kernel, ".name"), name)) {
            read_kernel(kernel, out);
            return true;
        }
    }
    return false;
}
