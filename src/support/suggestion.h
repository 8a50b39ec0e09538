// Finds the name that a misspelling was meant to be.
#pragma once

#include "support/arena.h"

// Set `wanted`, offer each candidate, then read `best`.
typedef struct {
    const char *wanted;
    const char *best; // NULL while nothing is close enough
    size_t distance;
} Suggestion;

void suggestion_offer(Suggestion *suggestion, const char *candidate);

// "; did you mean `x`?", or "" when nothing was close.
const char *suggestion_text(Arena *arena, const Suggestion *suggestion);
