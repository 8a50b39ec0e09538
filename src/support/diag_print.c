// Lays out diagnostics. Under the source line, each character is matched by as many columns as a terminal gives it.
#include "support/diag_print.h"

#include "support/map.h"

#include <string.h>

enum { TAB_WIDTH = 4, CONTEXT_BYTES = 100, SHOWN_BYTES = 200 };

typedef struct {
    FILE *out;
    bool use_colour;
} Printer;

// The part of a line that is shown, and the part of that which is underlined.
typedef struct {
    const char *begin, *end, *mark, *mark_end;
    bool is_clipped_left, is_clipped_right;
} Excerpt;

static const struct {
    const char *name, *colour;
} levels[] = {
    [DIAG_ERROR] = {"error", "1;31"},
    [DIAG_WARNING] = {"warning", "1;35"},
    [DIAG_NOTE] = {"note", "1;36"},
};

static void set_colour(const Printer *printer, const char *colour) {
    if (printer->use_colour)
        fprintf(printer->out, "\033[%sm", colour);
}

// Control characters could drive the terminal, so they are not passed on.
static void print_text(const Printer *printer, const char *begin, const char *end) {
    for (const char *at = begin; at < end; at++) {
        if (*at == '\t')
            fprintf(printer->out, "%*s", TAB_WIDTH, "");
        else
            fputc(((unsigned char)*at < ' ' && *at != '\n') || *at == 0x7F ? '?' : *at, printer->out);
    }
}

static uint32_t code_point(const char *at) {
    unsigned char lead = (unsigned char)*at;
    uint32_t point = lead & (lead >= 0xE0 ? 0x0F : 0x1F);
    while (utf8_continues(*++at))
        point = point << 6 | (*at & 0x3F);
    return point;
}

// wcwidth would need the user's locale to be set and to be UTF-8. These are the large blocks that are not 1 wide.
static int width_at(const char *at) {
    static const struct {
        uint32_t first, last;
        int width;
    } blocks[] = {
        {0x300, 0x36F, 0},   {0x1100, 0x115F, 2}, {0x200B, 0x200F, 0},   {0x2E80, 0xA4CF, 2},   {0xAC00, 0xD7A3, 2},
        {0xFE00, 0xFE0F, 0}, {0xFF01, 0xFF60, 2}, {0x1F300, 0x1FAFF, 2}, {0x20000, 0x3FFFF, 2},
    };
    if ((unsigned char)*at < 0x80)
        return *at == '\t' ? TAB_WIDTH : 1;
    if (utf8_continues(*at))
        return 0;
    uint32_t point = code_point(at);
    for (size_t i = 0; i < COUNT_OF(blocks); i++)
        if (point >= blocks[i].first && point <= blocks[i].last)
            return blocks[i].width;
    return 1;
}

static int width_of(const char *begin, const char *end) {
    int width = 0;
    for (const char *at = begin; at < end; at++)
        width += width_at(at);
    return width;
}

static const char *character_start(const char *at, const char *limit) {
    while (at < limit && utf8_continues(*at))
        at++;
    return at;
}

static Excerpt excerpt_of(SourcePosition position, Span span) {
    const SourceFile *file = position.file;
    Excerpt excerpt = {.begin = file->text + file->line_starts.items[position.line - 1]};
    excerpt.mark = file->text + (span.begin - file->base);
    excerpt.end = excerpt.mark + strcspn(excerpt.mark, "\n");
    excerpt.is_clipped_left = excerpt.end - excerpt.begin > SHOWN_BYTES && excerpt.mark - excerpt.begin > CONTEXT_BYTES;
    if (excerpt.is_clipped_left)
        excerpt.begin = character_start(excerpt.mark - CONTEXT_BYTES, excerpt.mark);
    excerpt.is_clipped_right = excerpt.end - excerpt.begin > SHOWN_BYTES;
    if (excerpt.is_clipped_right)
        excerpt.end = character_start(excerpt.begin + SHOWN_BYTES, excerpt.end);
    ptrdiff_t size = span.end > span.begin ? span.end - span.begin : 0;
    excerpt.mark_end = size < excerpt.end - excerpt.mark ? excerpt.mark + size : excerpt.end;
    return excerpt;
}

static void print_excerpt(const Printer *printer, const Diag *diag, SourcePosition position) {
    Excerpt excerpt = excerpt_of(position, diag->span);
    const char *dots = excerpt.is_clipped_left ? "..." : "";
    int gutter = fprintf(printer->out, "%5u", position.line);
    fprintf(printer->out, " | %s", dots);
    print_text(printer, excerpt.begin, excerpt.end);
    fprintf(printer->out, "%s\n%*s | %*s", excerpt.is_clipped_right ? "..." : "", gutter, "",
            (int)strlen(dots) + width_of(excerpt.begin, excerpt.mark), "");
    set_colour(printer, levels[diag->level].colour);
    fputc('^', printer->out);
    for (int left = width_of(excerpt.mark, excerpt.mark_end); left > 1; left--)
        fputc('~', printer->out);
    set_colour(printer, "0");
    fputc('\n', printer->out);
}

static void print_diag(const Printer *printer, const SourceMap *sources, const Diag *diag) {
    SourcePosition position = sources ? source_position(sources, diag->span) : (SourcePosition){0};
    set_colour(printer, "1");
    if (position.file)
        fprintf(printer->out, "%s:%u:%u: ", position.file->path, position.line, position.column);
    else
        fputs("rudac: ", printer->out);
    set_colour(printer, levels[diag->level].colour);
    fprintf(printer->out, "%s: ", levels[diag->level].name);
    set_colour(printer, "0");
    print_text(printer, diag->message, diag->message + strlen(diag->message));
    fputc('\n', printer->out);
    if (position.file && position.file->size)
        print_excerpt(printer, diag, position);
}

static bool is_first_sight(Arena *arena, Map *seen, const Diag *diag) {
    char *key = arena_format(arena, "%d %u %u %s", diag->level, diag->span.begin, diag->span.end, diag->message);
    void **slot = map_slot(arena, seen, key, strlen(key));
    bool is_first = !*slot;
    *slot = key;
    return is_first;
}

void diag_print(FILE *out, const Diags *const *lists, size_t list_count, bool use_colour) {
    Printer printer = {out, use_colour};
    Arena arena = {0};
    Map seen = {0};
    for (size_t i = 0; i < list_count; i++) {
        bool is_shown = true;
        FOR_EACH (diag, lists[i]->list) {
            if (diag->level != DIAG_NOTE)
                is_shown = is_first_sight(&arena, &seen, diag);
            if (is_shown)
                print_diag(&printer, lists[i]->sources, diag);
        }
    }
    arena_release(&arena);
}
