// Stubs against the libraries that every program links. A stub called `pthread_create` would link with no complaint,
// and get all the calls that were meant for the C library's.
#include "backend/header/header.h"

#include "library_names.h"

#include <dlfcn.h>
#include <gnu/lib-names.h>
#include <string.h>

// libm's handle also finds what is in libc, on which it depends.
static bool is_in_c_library(const char *name) {
    void *library = dlopen(LIBM_SO, RTLD_LAZY);
    if (!library)
        return false;
    bool is_found = dlsym(library, name) != NULL;
    dlclose(library);
    return is_found;
}

static bool is_in_our_libraries(const char *name) {
    static const char *const names[] = {LIBRARY_NAMES};
    for (size_t i = 0; i < COUNT_OF(names); i++)
        if (strcmp(name, names[i]) == 0)
            return true;
    return false;
}

void header_check_symbols(const Program *program, const char *prefix, Diags *diags) {
    FOR_EACH (export, program->exports) {
        const char *name = arena_format(diags->arena, "%s_%s", prefix, export->name);
        bool is_ours = is_in_our_libraries(name);
        if (!is_ours && !is_in_c_library(name))
            continue;
        diag_error(diags, export->span, "the stub of `%s` would be called `%s`, which is a name in %s", export->name,
                   name, is_ours ? "the runtime" : "the C library");
        diag_note(diags, export->span, "rename the export or its file, or use --prefix");
    }
}
