// libFuzzer's entry point for the lexer, the parser, name resolution and the diagnostic printer.
//
// Run it from the top of the tree, where `stdlib` is.
#include "sema/resolve/resolve.h"
#include "support/diag_print.h"

#include <stdlib.h>
#include <sys/mman.h>
#include <unistd.h>

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

static void print_and_discard(const Diags *diags) {
    char *text = NULL;
    size_t size = 0;
    FILE *out = open_memstream(&text, &size);
    diag_print(out, &diags, 1, true);
    fclose(out);
    free(text);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    int file = memfd_create("input", 0);
    if (write(file, data, size) != (ssize_t)size)
        abort();
    Arena arena = {0};
    SourceMap sources = {.arena = &arena};
    Diags diags = {.arena = &arena, .sources = &sources};
    ResolveOptions options = {arena_format(&arena, "/proc/self/fd/%d", file), .stdlib_dir = "stdlib"};
    Package package;
    ResolveStatus status = resolve_package(&options, &sources, &diags, &package);
    if (status > RESOLVE_SYNTAX_ERRORS || (status == RESOLVE_OK) != (diags.error_count == 0))
        abort();
    print_and_discard(&diags);
    arena_release(&arena);
    close(file);
    return 0;
}
