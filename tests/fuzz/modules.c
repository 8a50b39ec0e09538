// libFuzzer's entry point for the loader of modules. The input is several files, with a `$` after each.
#include "support/front_end.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

// In the folder that `seed` prepares. `d` is a bare folder, and `lib` is given with -I.
#define IN_TREE(name) MODULE_TREE "/" name
static const char *const paths[] = {IN_TREE("main.rk"), IN_TREE("a.rk"),   IN_TREE("b.rk"),
                                    IN_TREE("a/c.rk"),  IN_TREE("d/e.rk"), IN_TREE("lib/f.rk")};

static void save(const char *path, const uint8_t *data, size_t size) {
    FILE *file = fopen(path, "wb");
    if (!file || fwrite(data, 1, size, file) != size || fclose(file) != 0)
        abort();
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    for (size_t i = 0; i < COUNT_OF(paths); i++) {
        const uint8_t *end = memchr(data, '$', size);
        size_t length = end ? (size_t)(end - data) : size;
        remove(paths[i]);
        if (length || i == 0)
            save(paths[i], data, length);
        data += length + (end != NULL);
        size -= length + (end != NULL);
    }
    const char *lib = IN_TREE("lib");
    run_front_end(&(ResolveOptions){paths[0], .stdlib_dir = "stdlib", .include_dirs = {&lib, 1, 1}});
    return 0;
}
