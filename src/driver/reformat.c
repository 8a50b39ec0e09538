// Formats each file on its own, so that an error in one leaves the others done.
#include "driver/reformat.h"

#include "driver/compile.h"
#include "format/format.h"
#include "support/diag_print.h"
#include "support/source_load.h"

#include <stdlib.h>
#include <string.h>

static int settle(Arena *arena, const char *path, bool only_checks, Bytes before, Bytes after) {
    bool is_same = before.size == after.size && memcmp(before.data, after.data, after.size) == 0;
    if (only_checks && !is_same)
        printf("%s\n", path);
    if (only_checks)
        return is_same ? EXIT_SUCCESS : EXIT_PROGRAM_ERROR;
    if (is_same && !output_is_stdout(path))
        return EXIT_SUCCESS;
    Output output = {output_is_stream(path) ? "-" : path, after.data, after.size, .is_source = true};
    return outputs_write(arena, (Outputs){&output, 1, 1}, NULL) ? EXIT_SUCCESS : EXIT_MISUSE;
}

static int reformat_file(Arena *arena, const char *path, bool only_checks) {
    SourceMap sources = {.arena = arena};
    Diags diags = {.arena = arena, .sources = &sources};
    Bytes before = source_load(strcmp(path, "-") == 0 ? "/dev/stdin" : path, (Span){0}, &diags);
    const SourceFile *file = before.data ? source_admit(&sources, path, before, (Span){0}, &diags) : NULL;
    Bytes after = file && !diags.error_count ? format_file(file, &diags) : (Bytes){0};
    diag_print(stderr, &(const Diags *){&diags}, 1, wants_colour());
    if (!after.data)
        return file ? EXIT_PROGRAM_ERROR : EXIT_MISUSE;
    return settle(arena, path, only_checks, before, after);
}

int reformat(const FormatOptions *options) {
    int worst = EXIT_SUCCESS;
    FOR_EACH (path, options->paths) {
        Arena arena = {0};
        int status = reformat_file(&arena, *path, options->only_checks);
        worst = status > worst ? status : worst;
        arena_release(&arena);
    }
    return worst;
}
