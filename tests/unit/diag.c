// How diagnostics are laid out, and which names are suggested.
#include "support/diag_print.h"
#include "support/suggestion.h"
#include "support/test.h"

#include <stdlib.h>
#include <string.h>

static Arena arena;
static SourceMap sources = {.arena = &arena};
static Diags first = {.arena = &arena, .sources = &sources};
static Diags second = {.arena = &arena, .sources = &sources};

// Adds a file, and gives the place of `word` in it.
static Span place(const char *text, const char *word) {
    const SourceFile *file = source_add(&sources, "k.rk", arena_format(&arena, "%s", text), strlen(text));
    uint32_t begin = file->base + (uint32_t)(strstr(file->text, word) - file->text);
    return (Span){begin, begin + (uint32_t)strlen(word)};
}

static const char *printed(bool use_colour) {
    char *text = NULL;
    size_t size = 0;
    FILE *out = open_memstream(&text, &size);
    diag_print(out, (const Diags *[]){&first, &second}, 2, use_colour);
    fclose(out);
    const char *kept = arena_format(&arena, "%s", text);
    free(text);
    return kept;
}

TEST(underline_allows_for_tabs_and_wide_characters) {
    diag_error(&first, place("\n\t\"\xE4\xB8\xAD\xC3\xA9\" + name;\n", "name"), "wrong");
    ck_assert_str_eq(printed(false), "k.rk:2:9: error: wrong\n"
                                     "    2 |     \"\xE4\xB8\xAD\xC3\xA9\" + name;\n"
                                     "      |             ^~~~\n");
}

TEST(long_line_is_clipped_around_the_place) {
    diag_error(&first, place(arena_format(&arena, "%05000dname%05000d", 0, 0), "name"), "wrong");
    ck_assert_str_eq(printed(false),
                     arena_format(&arena,
                                  "k.rk:1:5001: error: wrong\n    1 | ...%0100dname%096d...\n      | %103s^~~~\n", 0, 0,
                                  ""));
}

TEST(repeat_is_dropped_with_its_notes) {
    diag_error(&first, (Span){0}, "same");
    diag_note(&first, (Span){0}, "for one target");
    diag_error(&second, (Span){0}, "same");
    diag_note(&second, (Span){0}, "for another");
    diag_warning(&second, (Span){0}, "new");
    ck_assert_str_eq(printed(false), "rudac: error: same\nrudac: note: for one target\nrudac: warning: new\n");
}

TEST(escape_codes_appear_only_as_colour) {
    diag_error(&first, place("name // \033[2J", "name"), "wrong");
    ck_assert_ptr_null(strchr(printed(false), '\033'));
    ck_assert_ptr_nonnull(strstr(printed(true), "\033[1;31merror: "));
}

TEST(closest_name_is_suggested) {
    Suggestion suggestion = {.wanted = "plane_smu"};
    suggestion_offer(&suggestion, "sync_plane");
    ck_assert_str_eq(suggestion_text(&arena, &suggestion), "");
    suggestion_offer(&suggestion, "plane_max");
    suggestion_offer(&suggestion, "plane_sum");
    suggestion_offer(&suggestion, "plane_min");
    ck_assert_str_eq(suggestion_text(&arena, &suggestion), "; did you mean `plane_sum`?");
}
