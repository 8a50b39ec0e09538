// Reads a file, and tells whether it can be source text.
#include "support/source.h"

#include <errno.h>
#include <stdio.h>
#include <sys/stat.h>

// A pipe has no size to ask for, so the buffer grows if it fills.
static char *read_stream(Arena *arena, FILE *stream, size_t *size) {
    struct stat status;
    if (fstat(fileno(stream), &status) != 0)
        return NULL;
    char *bytes = NULL;
    *size = 0;
    for (size_t capacity = (size_t)status.st_size + 1;; capacity *= 4) {
        capacity = capacity < SOURCE_MAX_BYTES ? capacity : SOURCE_MAX_BYTES + 1;
        char *larger = arena_alloc(arena, capacity);
        bytes = bytes ? memcpy(larger, bytes, *size) : larger;
        *size += fread(bytes + *size, 1, capacity - *size, stream);
        if (ferror(stream))
            return NULL;
        if (feof(stream) && *size < capacity)
            return bytes;
        if (*size > SOURCE_MAX_BYTES) {
            errno = EFBIG;
            return NULL;
        }
    }
}

char *source_read(Arena *arena, const char *path, size_t *size) {
    FILE *stream = fopen(path, "rb");
    if (!stream)
        return NULL;
    char *bytes = read_stream(arena, stream, size);
    int cause = errno;
    fclose(stream);
    errno = cause;
    return bytes;
}

static bool is_utf16(const char *bytes, size_t size) {
    if (size >= 2 && (memcmp(bytes, "\xFF\xFE", 2) == 0 || memcmp(bytes, "\xFE\xFF", 2) == 0))
        return true;
    // Without a mark, two ASCII characters show as zeros in every other byte.
    return size >= 4 && !bytes[0] != !bytes[1] && !bytes[0] == !bytes[2] && !bytes[1] == !bytes[3];
}

const char *source_encoding_fault(const char *bytes, size_t size) {
    if (is_utf16(bytes, size))
        return "UTF-16; save it as UTF-8";
    return memchr(bytes, 0, size) ? "binary, not source text" : NULL;
}
