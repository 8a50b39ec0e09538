// Says why a file cannot be source.
#include "support/source_load.h"

#include <errno.h>

Bytes source_load(const char *path, Span wanted_at, Diags *diags) {
    size_t size = 0;
    const char *data = source_read(diags->arena, path, &size);
    if (!data && errno == EFBIG)
        diag_error(diags, wanted_at, "`%s` is larger than the limit of %d MiB", path, SOURCE_MAX_BYTES >> 20);
    else if (!data)
        diag_error(diags, wanted_at, "cannot read `%s`: %s", path, strerror(errno));
    return (Bytes){data, size};
}

SourceFile *source_admit(SourceMap *sources, const char *path, Bytes bytes, Span wanted_at, Diags *diags) {
    const char *fault = source_encoding_fault(bytes.data, bytes.size);
    size_t size = fault ? 0 : bytes.size;
    SourceFile *file = source_add(sources, path, memcpy(arena_alloc(sources->arena, size + 1), bytes.data, size), size);
    if (!file)
        diag_error(diags, wanted_at, "with `%s`, the source files together pass the limit of 4 GiB", path);
    else if (fault)
        diag_error(diags, (Span){file->base, file->base}, "this file is %s", fault);
    return file;
}
