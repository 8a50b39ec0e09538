// Writes depfiles. Each imported module also gets an empty rule, so that deleting it does not stop make.
#include "driver/depfile.h"

#include "driver/misuse.h"

#include <string.h>

static bool is_expressible(const char *path) {
    if (strpbrk(path, "\n\r\t;") || path[strlen(path) - 1] == '\\')
        return misuse("a depfile cannot name `%s`: make has no way to quote it", path);
    return true;
}

// Backslashes are literal, except that those before a quoted character count in pairs.
static const char *quote(Arena *arena, const char *path, const char *special) {
    char *quoted = arena_alloc(arena, 2 * strlen(path) + 1), *end = quoted;
    for (const char *c = path; *c; c++) {
        char next = c[strspn(c, "\\")];
        if (next && strchr(special, next))
            *end++ = '\\';
        if (*c == '$')
            *end++ = '$';
        *end++ = *c;
    }
    return quoted;
}

static const char *as_target(Arena *arena, const char *path) {
    return quote(arena, path, " #:%");
}

// make takes a `=` in the first word, on either side of the colon, for an assignment, and Ninja has no way to quote
// one. So a source that has one comes last, and gets no empty rule.
const char *depfile_text(Arena *arena, Outputs products, const SourceMap *sources) {
    const char *targets = "", *prerequisites = "", *last = "", *empty_rules = "";
    FOR_EACH (product, products) {
        if (*product->path && !is_expressible(product->path))
            return NULL;
        targets = arena_format(arena, "%s%s%s", targets, *targets ? " " : "", as_target(arena, product->path));
    }
    FOR_EACH (source, sources->files) {
        const char *path = (*source)->path;
        if ((*source)->is_virtual)
            continue;
        if (!is_expressible(path))
            return NULL;
        const char **list = strchr(path, '=') ? &last : &prerequisites;
        *list = arena_format(arena, "%s \\\n  %s", *list, quote(arena, path, " #:|"));
        if (list != &last)
            empty_rules = arena_format(arena, "%s%s:\n", empty_rules, as_target(arena, path));
    }
    return arena_format(arena, "%s:%s%s\n%s", targets, prerequisites, last, empty_rules);
}
