// Compares names by their edit distance, which may be up to a third of their length.
#include "support/suggestion.h"

#include <ctype.h>

enum { MAX_COMPARED = 64 };

static size_t smaller(size_t a, size_t b) {
    return a < b ? a : b;
}

static bool same_letter(char a, char b) {
    return tolower((unsigned char)a) == tolower((unsigned char)b);
}

// Counts insertions, deletions, replacements and swaps of neighbours. Case is free.
static size_t edit_distance(const char *a, size_t a_size, const char *b, size_t b_size) {
    size_t cost[MAX_COMPARED + 1][MAX_COMPARED + 1];
    for (size_t i = 0; i <= a_size; i++) {
        for (size_t j = 0; j <= b_size; j++) {
            if (i == 0 || j == 0) {
                cost[i][j] = i + j;
                continue;
            }
            size_t replaced = cost[i - 1][j - 1] + !same_letter(a[i - 1], b[j - 1]);
            cost[i][j] = smaller(replaced, smaller(cost[i - 1][j], cost[i][j - 1]) + 1);
            if (i > 1 && j > 1 && same_letter(a[i - 1], b[j - 2]) && same_letter(a[i - 2], b[j - 1]))
                cost[i][j] = smaller(cost[i][j], cost[i - 2][j - 2] + 1);
        }
    }
    return cost[a_size][b_size];
}

void suggestion_offer(Suggestion *suggestion, const char *candidate) {
    size_t wanted_size = strlen(suggestion->wanted);
    size_t size = strlen(candidate);
    size_t allowed = wanted_size / 3;
    if (wanted_size > MAX_COMPARED || size > MAX_COMPARED || size > wanted_size + allowed ||
        size + allowed < wanted_size || strcmp(candidate, suggestion->wanted) == 0)
        return;
    size_t distance = edit_distance(suggestion->wanted, wanted_size, candidate, size);
    if (distance <= allowed && (!suggestion->best || distance < suggestion->distance)) {
        suggestion->best = candidate;
        suggestion->distance = distance;
    }
}

const char *suggestion_text(Arena *arena, const Suggestion *suggestion) {
    return suggestion->best ? arena_format(arena, "; did you mean `%s`?", suggestion->best) : "";
}
