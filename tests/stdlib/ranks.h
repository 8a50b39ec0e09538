// The reference for sorts and selections, and the data that they are tried on.
#pragma once

#include "elements.h"
#include "reduce_layouts.h"

#include <math.h>

typedef struct {
    Number value;
    int nan_rank;
    int64_t index;
    uint64_t bits;
} Entry;

static inline Entry entry_of(ruda_dtype dtype, const char *data, int64_t at, int64_t index) {
    Entry entry = {load(dtype, data, at), 0, index, 0};
    entry.nan_rank = isnan(entry.value) ? 1 : 0;
    memcpy(&entry.bits, data + (at * ruda_dtype_size(dtype)), ruda_dtype_size(dtype));
    return entry;
}

static inline int compare_entries(const void *left, const void *right) {
    const Entry *a = left, *b = right;
    if (a->nan_rank != b->nan_rank)
        return a->nan_rank < b->nan_rank ? -1 : 1;
    if (!a->nan_rank && a->value != b->value)
        return a->value < b->value ? -1 : 1;
    return (a->index > b->index) - (a->index < b->index);
}

static inline void sort_entries(Entry *entries, int64_t count, bool descending) {
    for (int64_t i = 0; descending && i < count; i++) {
        entries[i].value = -entries[i].value;
        entries[i].nan_rank = -entries[i].nan_rank;
    }
    qsort(entries, count, sizeof *entries, compare_entries);
}

typedef enum { ANY_BITS, FEW_VALUES, RISING, FALLING, EQUAL, FEW_BITS, MASKED, FILL_COUNT } Fill;

static inline void *random_elements(Random *random, ruda_dtype dtype, int64_t count, Fill fill) {
    static const double few[] = {0.0, -0.0, 1, -1, 2.5, INFINITY, -INFINITY, NAN, -NAN};
    size_t size = ruda_dtype_size(dtype);
    char *data = malloc((count * size) + 1);
    for (int64_t i = 0; i < count; i++) {
        int64_t choice = random_between(random, 0, LENGTH(few) - 1);
        uint64_t any = random_bits(random), sparse = any & random_bits(random) & random_bits(random);
        bool is_masked = fill == MASKED && !one_in(random, 500);
        const uint64_t patterns[] = {any, choice - 4, i, count - i, 7, sparse, is_masked ? UINT64_MAX : any};
        uint64_t bits = dtype == RUDA_BOOL ? patterns[fill] & 1 : patterns[fill];
        memcpy(data + (i * size), &bits, size);
        if ((fill == FEW_VALUES || is_masked) && is_float(dtype))
            store_float(dtype, data, i, is_masked ? -INFINITY : few[choice]);
    }
    return data;
}

// Frees `data`.
static inline void expect_untouched(void *data, size_t bytes) {
    for (size_t i = 0; i < bytes; i++)
        if (((unsigned char *)data)[i] != DEVICE_FILL)
            ck_abort_msg("byte %zu lies between the outputs, but was written", i);
    free(data);
}
