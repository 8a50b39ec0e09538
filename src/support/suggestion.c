// Compares names by their edit distance, which may be up to a third of their length, unless a name is a known one
// from another language.
#include "support/suggestion.h"

#include <ctype.h>

enum { MAX_COMPARED = 64 };

// Names from C, CUDA and Rust, and what means the same here. The nearest spelling often means something else.
static const struct {
    const char *foreign, *own; // `own` is NULL if nothing does
} translations[] = {
    {"rsqrt", "inverse_sqrt"},
    {"log", "ln"},
    {"ln_1p", "log1p"},
    {"exp_m1", "expm1"},
    {"pow", "powf"},
    {"fabs", "abs"},
    {"fmin", "min"},
    {"fmax", "max"},
    {"rint", "round"},
    {"nearbyint", "round"},
    {"roundf", "round_ties_away"},
    {"sincos", "sin_cos"},
    {"isnan", "is_nan"},
    {"isinf", "is_inf"},
    {"isfinite", "is_finite"},
    {"ln_gamma", "lgamma"},
    {"threadIdx", "UNIT_POS_X"},
    {"blockIdx", "RUDA_POS_X"},
    {"blockDim", "RUDA_DIM_X"},
    {"gridDim", "RUDA_COUNT_X"},
    {"warpSize", "PLANE_DIM"},
    {"__syncthreads", "sync_ruda"},
    {"__syncwarp", "sync_plane"},
    {"__popc", "count_ones"},
    {"__clz", "leading_zeros"},
    {"__brev", "reverse_bits"},
    {"printf", "print"},
    {"println", "print"},
    {"exp10", NULL},
    {"logb", NULL},
    {"ilogb", NULL},
    {"ilog", NULL},
    {"ilog10", NULL},
    {"isqrt", NULL},
    {"rcbrt", NULL},
    {"erfcx", NULL},
    {"gamma", NULL},
    {"tgamma", NULL},
    {"sign", NULL},
    {"sinc", NULL},
    {"cot", NULL},
    {"fmod", NULL},
    {"ldexp", NULL},
    {"frexp", NULL},
    {"lround", NULL},
    {"mul_lo", NULL},
    {"count_zeros", NULL},
    {"leading_ones", NULL},
    {"trailing_ones", NULL},
    {"saturating_mul", NULL},
    {"saturating_div", NULL},
    {"wrapping_div", NULL},
    {"wrapping_neg", NULL},
    {"wrapping_shl", NULL},
    {"wrapping_shr", NULL},
    {"from_be_bytes", NULL},
    {"to_be_bytes", NULL},
    {"fetch_nand", NULL},
};

// Whether `name` is `stem`, or C's name for its `float` form.
static bool is_form_of(const char *name, const char *stem) {
    size_t size = strlen(stem);
    return strncmp(name, stem, size) == 0 && (!name[size] || strcmp(name + size, "f") == 0);
}

// False if `name` is not known to be foreign.
static bool translate(const char *name, const char **own) {
    for (size_t i = 0; i < COUNT_OF(translations); i++) {
        *own = translations[i].own;
        if (is_form_of(name, translations[i].foreign))
            return true;
    }
    return false;
}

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
    const char *own = NULL;
    bool is_foreign = translate(suggestion->wanted, &own);
    if (strcmp(candidate, suggestion->wanted) == 0)
        return;
    if (is_foreign ? own && strcmp(candidate, own) == 0 : is_form_of(suggestion->wanted, candidate))
        *suggestion = (Suggestion){suggestion->wanted, candidate, 0};
    if (is_foreign)
        return;
    size_t wanted_size = strlen(suggestion->wanted);
    size_t size = strlen(candidate);
    size_t allowed = wanted_size / 3;
    if (wanted_size > MAX_COMPARED || size > MAX_COMPARED || size > wanted_size + allowed ||
        size + allowed < wanted_size)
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
