// Keeps 16-bit negations away from NVIDIA's assembler.
//
// It negates in 32 bits and forgets to wrap, so that -(-32768) then widens and compares as 32768. It does the same for
// `abs`, and for a `sub` from what it finds to be 0. A product with -1 is right, and as quick. LLVM makes these
// instructions as late as it chooses, so it is the finished text that is changed.
#include "backend/nvptx/nvptx.h"

#include <stdio.h>
#include <string.h>

// What to write for the instruction that `line` starts with, up to its `;`. NULL if it may stay.
static const char *replacement(Arena *arena, const char *line) {
    char text[128], name[4], result[32], a[32], b[32];
    snprintf(text, sizeof text, "%.*s", (int)strcspn(line, "\n"), line);
    int count = sscanf(text, "\t%3[a-z].s16 %31[^,], %31[^,;], %31[^;]", name, result, a, b);
    if (count < 3 || !strchr(text, ';'))
        return NULL;
    if (strcmp(name, "neg") == 0)
        return arena_format(arena, "\tmul.lo.s16 \t%s, %s, -1;", result, a);
    if (strcmp(name, "sub") == 0 && count == 4)
        return arena_format(arena, "\tmad.lo.s16 \t%s, %s, -1, %s;", result, b, a);
    if (strcmp(name, "abs") == 0)
        return arena_format(arena, "\t{ .reg .b16 negated; mul.lo.s16 negated, %s, -1; max.s16 %s, %s, negated; }", a,
                            result, a);
    return NULL;
}

const char *nvptx_wrap_negations(Lowering *l, const char *ptx) {
    if (!strstr(ptx, ".s16 \t"))
        return ptx;
    LIST(char) text = {0};
    for (const char *at = ptx; *at; at++) {
        const char *instead = at > ptx && at[-1] == '\n' ? replacement(l->arena, at) : NULL;
        if (!instead) {
            list_push(l->arena, &text, *at);
            continue;
        }
        for (; *instead; instead++)
            list_push(l->arena, &text, *instead);
        at = strchr(at, ';');
    }
    list_push(l->arena, &text, '\0');
    return text.items;
}
