// Errors that have no place in a source file.
#include "driver/misuse.h"

#include <stdarg.h>
#include <stdio.h>

bool misuse(const char *format, ...) {
    va_list args;
    va_start(args, format);
    fputs("rudac: error: ", stderr);
    vfprintf(stderr, format, args);
    fputc('\n', stderr);
    va_end(args);
    return false;
}

const char *comma_join(Arena *arena, const char *list, const char *item) {
    return list ? arena_format(arena, "%s, %s", list, item) : item;
}
