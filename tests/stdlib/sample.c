// ruda_sample against a sort and a running sum in long double.
#include "ranks.h"

#include <ruda/std.h>

// What rounding the weights to f32 can move a running probability by.
static const Number SLACK = 2e-6L;

// Each token's share, before it is divided by the total. Top-p and min-p are moved by `slack`.
static Number *kept_weights(ruda_dtype dtype, const char *row, int64_t length, ruda_sampling filters, Number slack) {
    Entry *entries = malloc(length * sizeof *entries);
    Number *weights = calloc(length, sizeof *weights), total = 0, before = 0;
    for (int64_t i = 0; i < length; i++)
        entries[i] = entry_of(dtype, row, i, i);
    sort_entries(entries, length, true);
    int64_t count = filters.top_k && (int64_t)filters.top_k < length ? (int64_t)filters.top_k : length;
    for (int64_t i = 0; i < (filters.temperature == 0 ? 1 : count); i++) {
        Number gap = entries[0].value - entries[i].value;
        total += weights[entries[i].index] = entries[i].value == entries[0].value ? 1 : expl(gap / filters.temperature);
    }
    for (int64_t i = 0; i < count; i++) {
        Number *weight = &weights[entries[i].index];
        bool is_kept = i == 0 || filters.top_p == 1 || before < (filters.top_p + slack) * total;
        before += *weight;
        *weight = is_kept && (i == 0 || *weight >= filters.min_p * (1 - slack)) ? *weight : 0;
    }
    free(entries);
    return weights;
}

static bool may_be_drawn(const Number *weights, int64_t length, int64_t token, float uniform) {
    Number before = 0, total = 0;
    for (int64_t i = 0; i < length; i++) {
        before += i < token ? weights[i] : 0;
        total += weights[i];
    }
    return weights[token] > 0 && before <= (uniform + SLACK) * total &&
           before + weights[token] > (uniform - SLACK) * total;
}

static void draw(ruda_tensor logits, const float *uniform, int64_t *tokens, ruda_sampling filters) {
    int64_t rows = logits.shape[0];
    ruda_tensor numbers = vector_of(upload(uniform, rows * sizeof *uniform), RUDA_F32, rows, 1);
    ruda_tensor out = vector_of(device_alloc(rows * sizeof *tokens), RUDA_I64, rows, 1);
    OK(ruda_sample(stream, &logits, &numbers, &out, &filters, 0));
    download(tokens, out.data, rows * sizeof *tokens);
}

// Every row is the same, by a stride of 0, and has a number of its own.
static void check_draws(Random *random, ruda_dtype dtype, int64_t length, ruda_sampling filters) {
    enum { ROWS = 6 };
    char *row = malloc(length * ruda_dtype_size(dtype));
    bool has_ties = one_in(random, 3);
    for (int64_t i = 0; i < length; i++) {
        double logit = random_real(random, -6, 6) + random_real(random, -6, 6);
        store_float(dtype, row, i, i != length / 2 && one_in(random, 3) ? -INFINITY : has_ties ? floor(logit) : logit);
    }
    float uniform[ROWS] = {0, nextafterf(1, 0)};
    for (int i = 2; i < ROWS; i++)
        uniform[i] = (float)random_real(random, 0, 0.999);
    int64_t tokens[ROWS];
    draw((ruda_tensor){upload(row, length * ruda_dtype_size(dtype)), dtype, 2, {ROWS, length}, {0, 1}}, uniform, tokens,
         filters);
    Number *fewer = kept_weights(dtype, row, length, filters, -SLACK),
           *more = kept_weights(dtype, row, length, filters, SLACK);
    for (int i = 0; i < ROWS; i++) {
        ck_assert(tokens[i] >= 0 && tokens[i] < length);
        ck_assert_msg(may_be_drawn(fewer, length, tokens[i], uniform[i]) ||
                          may_be_drawn(more, length, tokens[i], uniform[i]),
                      "%s, %ld logits, filters %g %lu %g %g: %g drew %ld", ruda_dtype_name(dtype), (long)length,
                      filters.temperature, (unsigned long)filters.top_k, filters.top_p, filters.min_p, uniform[i],
                      (long)tokens[i]);
    }
    free(fewer), free(more), free(row);
}

TEST_LOOP(draws_match_the_reference, 3) {
    static const int64_t lengths[] = {1, 7, 500, 4097, 9000};
    static const float temperatures[] = {1, 1, 0.7F, 2, 0};
    Random random = {2800 + _i};
    for (int round = 0; round < (device_is_gpu() ? 40 : 10); round++) {
        int64_t length = device_is_gpu() && round % 10 == 4 ? 151936 : lengths[round % LENGTH(lengths)];
        ruda_sampling filters = {temperatures[random_between(&random, 0, LENGTH(temperatures) - 1)], 0, 1, 0};
        if (one_in(&random, 3))
            filters.top_k = random_between(&random, 1, one_in(&random, 2) ? 50 : length + 1);
        if (!one_in(&random, 3))
            filters.top_p = (float)random_real(&random, 0.01, 0.99);
        if (one_in(&random, 3))
            filters.min_p = (float)random_real(&random, 0, 0.3);
        check_draws(&random, (ruda_dtype)(RUDA_F16 + _i), length, filters);
    }
}

// Equal logits have exact weights, so there is no slack: half of 8 tokens are the first 4.
TEST(ties_at_the_cut_go_to_the_lowest_index) {
    const float uniform[] = {0, 0.249F, 0.25F, 0.5F, 0.999F};
    int64_t tokens[LENGTH(uniform)] = {0};
    ruda_tensor logits = matrix_of(floats(-3, 8 * LENGTH(uniform)), RUDA_F32, LENGTH(uniform), 8);
    draw(logits, uniform, tokens, (ruda_sampling){1, 0, 0.5F, 0});
    ck_assert(memcmp(tokens, (int64_t[]){0, 0, 1, 2, 3}, sizeof tokens) == 0);
    draw(logits, uniform, tokens, (ruda_sampling){1, 4, 0.5F, 0});
    ck_assert(memcmp(tokens, (int64_t[]){0, 0, 0, 1, 1}, sizeof tokens) == 0);
}

TEST_LOOP(rows_with_no_distribution_give_minus_one, 2) {
    const float x[][3] = {{1, NAN, 2},
                          {-INFINITY, -INFINITY, -INFINITY},
                          {0, INFINITY, 9},
                          {-INFINITY, 0, -INFINITY},
                          {-INFINITY, 0, -INFINITY},
                          {-INFINITY, 0, -INFINITY}};
    const float uniform[] = {0.5F, 0.5F, 0.9F, 1, -1, NAN};
    int64_t tokens[LENGTH(x)] = {0};
    draw(matrix_of(upload(x, sizeof x), RUDA_F32, LENGTH(x), 3), uniform, tokens,
         (ruda_sampling){1, 0, _i ? 0.9F : 1, 0});
    ck_assert(memcmp(tokens, (int64_t[]){-1, -1, 1, 1, 1, 1}, sizeof tokens) == 0);
}

TEST(bad_arguments_are_named_and_nothing_is_written) {
    const ruda_status invalid = RUDA_ERROR_INVALID_ARGUMENT;
    const ruda_sampling all = {1, 0, 1, 0};
    ruda_tensor logits = matrix_of(floats(1, 6), RUDA_F32, 2, 3), uniform = vector_of(floats(0, 2), RUDA_F32, 2, 1);
    ruda_tensor tokens = vector_of(device_alloc(16), RUDA_I64, 2, 1), fewer = vector_of(tokens.data, RUDA_I64, 1, 1);
    ruda_tensor empty = matrix_of(logits.data, RUDA_F32, 2, 0);
    FAILS(ruda_sample(stream, &logits, &uniform, &tokens, &(ruda_sampling){.temperature = -1}, 0), invalid,
          "temperature");
    FAILS(ruda_sample(stream, &logits, &uniform, &tokens, &(ruda_sampling){.top_p = 0}, 0), invalid, "top_p");
    FAILS(ruda_sample(stream, &logits, &uniform, &tokens, (&(ruda_sampling){1, 0, 1, NAN}), 0), invalid, "min_p");
    FAILS(ruda_sample(stream, &logits, &uniform, &fewer, &all, 0), invalid, "2 rows need as many");
    FAILS(ruda_sample(stream, &empty, &uniform, &tokens, &all, 0), invalid, "a row must have from 1");
    FAILS(ruda_sample(stream, &logits, &tokens, &tokens, &all, 0), invalid, "uniform must have dtype f32");
    FAILS(ruda_sample(stream, &logits, &uniform, &tokens, NULL, 0), invalid, "NULL for filters");
    FAILS(ruda_sample(stream, &tokens, &uniform, &tokens, &all, 0), RUDA_ERROR_UNSUPPORTED, "takes f16, bf16 and f32");
    const View whole = {{.dtype = RUDA_I64}, 0, 2};
    expect_untouched(fetch_view(&whole, tokens.data), 16);
}
