// Finds the tables of exports in a loaded library, through the notes that its objects left.
#include <dlfcn.h>
#include <link.h>
#include <string.h>

#include "internal.h"

typedef struct Note {
    Elf64_Nhdr header;
    char name[8];
    int32_t distance;
} Note;

typedef struct Search {
    const struct link_map *library;
    const ruda_exports **tables;
    size_t capacity, count;
    uint32_t version; // that of an object which this runtime cannot read, or its own
} Search;

static void search_notes(Search *search, const char *at, const Elf64_Phdr *segment) {
    uint64_t align = max_u64(segment->p_align, sizeof(Elf64_Word));
    for (const char *end = at + segment->p_memsz; end - at >= (ptrdiff_t)sizeof(Note);) {
        const Note *note = (const Note *)at;
        if (note->header.n_namesz == sizeof RUDA_NOTE_NAME &&
            !memcmp(note->name, RUDA_NOTE_NAME, sizeof RUDA_NOTE_NAME)) {
            if (note->header.n_type != RUDA_MODULE_VERSION)
                search->version = note->header.n_type;
            if (search->count < search->capacity)
                search->tables[search->count] = (const ruda_exports *)(at + note->distance);
            search->count++;
        }
        at += round_up(round_up(sizeof note->header + note->header.n_namesz, align) + note->header.n_descsz, align);
    }
}

static int search_library(struct dl_phdr_info *info, size_t size, void *data) {
    (void)size;
    Search *search = data;
    if (info->dlpi_addr != search->library->l_addr || strcmp(info->dlpi_name, search->library->l_name) != 0)
        return 0;
    for (const Elf64_Phdr *segment = info->dlpi_phdr; segment < info->dlpi_phdr + info->dlpi_phnum; segment++)
        if (segment->p_type == PT_NOTE) // NOLINTNEXTLINE(performance-no-int-to-ptr): as the loader gives it
            search_notes(search, (const char *)(info->dlpi_addr + segment->p_vaddr), segment);
    return 1;
}

ruda_status ruda_exports_list(void *library, const ruda_exports **tables, size_t capacity, size_t *count) {
    REQUIRE(library);
    REQUIRE(count);
    Search search = {.tables = tables, .capacity = tables ? capacity : 0, .version = RUDA_MODULE_VERSION};
    if (dlinfo(library, RTLD_DI_LINKMAP, (void *)&search.library) != 0)
        return ruda_fail(RUDA_ERROR_INVALID_ARGUMENT, "That is not a library's handle: %s.", dlerror());
    dl_iterate_phdr(search_library, &search);
    *count = search.count;
    return ruda_module_check_version(search.version);
}
