// Turns users' text into C text: file names into prefixes, names into free identifiers, and docs into comments.
#include "backend/header/writer.h"

#include <ctype.h>
#include <fnmatch.h>
#include <string.h>

void ctext_add(Arena *arena, CText *text, const char *format, ...) {
    va_list args;
    va_start(args, format);
    const char *added = arena_vformat(arena, format, args);
    va_end(args);
    for (const char *c = added; *c; c++)
        list_push(arena, text, *c);
    list_push(arena, text, '\0');
    text->count--;
}

const char *ctext_string(const CText *text) {
    return text->items ? text->items : "";
}

// ---- Comments

// The length of a control character at `c`, or 0. Those for bidirectional text count: compilers warn of them.
static size_t control_length(const char *c) {
    const unsigned char *u = (const unsigned char *)c;
    if (u[0] == 0xE2 &&
        ((u[1] == 0x80 && u[2] >= 0xAA && u[2] <= 0xAE) || (u[1] == 0x81 && u[2] >= 0xA6 && u[2] <= 0xA9)))
        return 3;
    return iscntrl(*u) && *u != '\t';
}

// Whether the characters at `c` would end the comment, open another, or start the trigraph for a backslash.
static bool needs_parting(const char *c) {
    return strncmp(c, "*/", 2) == 0 || strncmp(c, "/*", 2) == 0 || strncmp(c, "?\?/", 3) == 0;
}

void ctext_add_comment(Arena *arena, CText *text, const char *indent, const char *doc) {
    if (!doc)
        return;
    ctext_add(arena, text, "%s/** ", indent);
    for (const char *c = doc; *c; c++) {
        if (*c == '\n') {
            ctext_add(arena, text, "\n%s *%s", indent, c[1] == '\n' ? "" : " ");
        } else if (control_length(c)) {
            ctext_add(arena, text, " ");
            c += control_length(c) - 1;
        } else {
            ctext_add(arena, text, "%c%s", *c, needs_parting(c) ? " " : "");
        }
    }
    ctext_add(arena, text, " */\n");
}

// ---- Names

// The keywords of C23, C++23 and their GNU dialects, then the common macros and types that are not in capitals.
static const char reserved_words[] =
    " alignas alignof and and_eq asm auto bitand bitor bool break case catch char char8_t char16_t char32_t class"
    " co_await co_return co_yield compl concept const const_cast consteval constexpr constinit continue decltype "
    "default"
    " delete do double dynamic_cast else enum explicit export extern false float for friend goto if inline int long"
    " mutable namespace new noexcept not not_eq nullptr operator or or_eq private protected public register"
    " reinterpret_cast requires restrict return short signed sizeof static static_assert static_cast struct switch"
    " template this thread_local throw true try typedef typeid typename typeof typeof_unqual union unsigned using"
    " virtual void volatile wchar_t while xor xor_eq"
    " complex errno imaginary linux noreturn stderr stdin stdout unix size_t ptrdiff_t max_align_t nullptr_t"
    " ruda_device ruda_dim3 ruda_dtype ruda_grid ruda_op ruda_status ruda_stream ruda_tensor ruda_tensor_arg"
    " BUFSIZ EOF HUGE_VAL I INFINITY NAN NULL ";

static const char *const reserved_patterns[] = {
    "?(u)int*_t",
    "@(?(U)INT*|SIZE|PTRDIFF|WCHAR|WINT|SIG_ATOMIC|?(U|S)CHAR|?(U)SHRT|?(U)?(L)LONG|FLT|DBL|RAND)_@(MIN|MAX|WIDTH)",
    "RUDA_*[!_]",
};

// Such a name is the compiler's, whatever follows.
static bool has_reserved_start(const char *name) {
    return name[0] == '_' && (name[1] == '_' || isupper((unsigned char)name[1]));
}

bool cname_is_reserved(const char *name) {
    char word[sizeof " reinterpret_cast "] = " ";
    size_t length = strlen(name);
    if (length + 3 <= sizeof word) {
        memcpy(word + 1, name, length + 1);
        word[length + 1] = ' ';
        if (strstr(reserved_words, word))
            return true;
    }
    bool may_match = strchr(name, '_') && (isupper((unsigned char)*name) || strstr(name, "int")); // fnmatch is slow
    for (size_t i = 0; may_match && i < COUNT_OF(reserved_patterns); i++)
        if (fnmatch(reserved_patterns[i], name, FNM_EXTMATCH) == 0)
            return true;
    return false;
}

static bool is_taken(const CScope *scope, const char *name) {
    for (; scope; scope = scope->outer)
        if (map_get(&scope->names, name, strlen(name)))
            return true;
    return false;
}

const char *cname_take(Arena *arena, CScope *scope, const char *wanted) {
    const char *name = wanted;
    if (isdigit((unsigned char)*name))
        name = arena_format(arena, "_%s", name);
    else if (has_reserved_start(name))
        name = arena_format(arena, "rk%s", name);
    while (cname_is_reserved(name) || is_taken(scope, name))
        name = arena_format(arena, "%s_", name);
    *map_slot(arena, &scope->names, name, strlen(name)) = scope;
    return name;
}

const char *header_prefix(Arena *arena, const char *stem) {
    CText text = {0};
    for (const unsigned char *c = (const unsigned char *)stem; *c; c++) {
        if (isascii(*c))
            ctext_add(arena, &text, "%c", isalnum(*c) ? *c : '_');
        else
            ctext_add(arena, &text, "x%02x", *c); // so that names in other scripts stay apart
    }
    const char *prefix = ctext_string(&text);
    bool is_runtimes = strcmp(prefix, "ruda") == 0 || fnmatch("RUDA?(_*)", prefix, FNM_EXTMATCH) == 0;
    return isalpha((unsigned char)*prefix) && !is_runtimes ? prefix : arena_format(arena, "rk_%s", prefix);
}
