// Writes depfiles, as one text that make, Ninja and CMake all read.
//
// Each imported module also gets an empty rule, so that deleting it does not stop make.
#include "driver/depfile.h"

#include "driver/misuse.h"

#include <glob.h>
#include <libgen.h>
#include <limits.h>
#include <stdlib.h>
#include <string.h>

static const char WILDCARDS[] = "[*?";

typedef LIST(const char *) Paths;

// make takes `name(member)` for part of an archive.
static bool is_expressible(const char *path) {
    const char *last = path + strlen(path) - 1;
    if (strpbrk(path, "\n\r\t;") || *last == '\\' || (*last == ')' && strchr(path, '(')))
        return misuse("a depfile cannot name `%s`: make has no way to quote it", path);
    return true;
}

// ---- Wildcards
//
// make reads a path with a wildcard as a pattern, and keeps it as it is only if nothing matches. Ninja takes the
// backslash that would stop this for a part of the name, and then rebuilds every time. So wildcards are quoted only
// where make would go astray. A match that appears later is a new prerequisite, which has the depfile written again.

static bool matches_another(const char *path) {
    glob_t found;
    if (glob(path, GLOB_NOSORT, NULL, &found) != 0)
        return false;
    bool is_astray = found.gl_pathc > 1 || strcmp(found.gl_pathv[0], path) != 0;
    globfree(&found);
    return is_astray;
}

// Directories count, since an output may yet appear in the one that matches.
static bool any_is_ambiguous(Arena *arena, Paths paths) {
    FOR_EACH (path, paths)
        for (char *part = arena_format(arena, "%s", *path); strpbrk(part, WILDCARDS); part = dirname(part))
            if (matches_another(part))
                return true;
    return false;
}

static void quote_wildcards(Arena *arena, Paths paths) {
    FOR_EACH (path, paths) {
        if (!strpbrk(*path, WILDCARDS))
            continue;
        char *quoted = arena_alloc(arena, 2 * strlen(*path) + 1), *end = quoted;
        for (const char *c = *path; *c; c++) {
            if (*c == '\\' || strchr(WILDCARDS, *c))
                *end++ = '\\';
            *end++ = *c;
        }
        *path = quoted;
    }
}

// ---- Rules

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

static const char *targets_text(Arena *arena, Paths targets) {
    const char *text = "";
    FOR_EACH (path, targets)
        text = arena_format(arena, "%s%s%s", text, path == targets.items ? "" : " ", quote(arena, *path, " #:%"));
    return text;
}

// make takes a `=` in the first prerequisite for an assignment, so those that have one come last.
static const char *prerequisites_text(Arena *arena, Paths sources) {
    const char *plain = "", *last = "";
    FOR_EACH (path, sources) {
        const char **list = strchr(*path, '=') ? &last : &plain;
        *list = arena_format(arena, "%s \\\n  %s", *list, quote(arena, *path, " #:|"));
    }
    return arena_format(arena, "%s%s", plain, last);
}

// Ninja refuses one that is not spelt as its prerequisite was. So a `%` stays bare, and makes a pattern rule, which
// needs a blank recipe; and a path with a `|` or a `=` gets no rule.
static const char *empty_rule(Arena *arena, const char *path) {
    if (strpbrk(path, "|="))
        return "";
    return arena_format(arena, "%s:%s\n", quote(arena, path, " #:"), strchr(path, '%') ? "\n\t" : "");
}

// make takes a `~` for a home directory, even after `./`.
static const char *without_tilde(Arena *arena, const char *path) {
    char resolved[PATH_MAX];
    return path[strspn(path, "./")] == '~' && realpath(path, resolved) ? arena_format(arena, "%s", resolved) : path;
}

static bool are_expressible(Paths paths) {
    FOR_EACH (path, paths)
        if (**path && !is_expressible(*path))
            return false;
    return true;
}

const char *depfile_text(Arena *arena, Outputs products, const SourceMap *sources) {
    Paths targets = {0}, inputs = {0};
    FOR_EACH (product, products)
        list_push(arena, &targets, product->path);
    FOR_EACH (source, sources->files)
        if (!(*source)->is_virtual)
            list_push(arena, &inputs, without_tilde(arena, (*source)->path));
    if (!are_expressible(targets) || !are_expressible(inputs))
        return NULL;
    if (any_is_ambiguous(arena, targets) || any_is_ambiguous(arena, inputs)) {
        quote_wildcards(arena, targets);
        quote_wildcards(arena, inputs);
    }
    const char *text = arena_format(arena, "%s:%s\n", targets_text(arena, targets), prerequisites_text(arena, inputs));
    FOR_EACH (path, inputs)
        text = arena_format(arena, "%s%s", text, empty_rule(arena, *path));
    return text;
}
