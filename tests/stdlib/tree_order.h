// The order of RUDA_SAME_BITS, as docs/same-bits.md defines it, over items of any kind.
#pragma once

#include <stdbool.h>
#include <stdint.h>

typedef union {
    float narrow;
    double wide;
    uint64_t bits;
} Item;

typedef Item (*Combine)(Item a, Item b);

static inline Item add_narrow(Item a, Item b) {
    a.narrow += b.narrow;
    return a;
}

static inline Item add_wide(Item a, Item b) {
    return (Item){.wide = a.wide + b.wide};
}

// Of one item at least.
static inline Item tree_total(Combine combine, const Item *items, int64_t count) {
    int64_t half = 1;
    while (2 * half < count)
        half *= 2;
    if (count == 1)
        return items[0];
    return combine(tree_total(combine, items, half), tree_total(combine, items + half, count - half));
}

// Leaves results[0] alone if it is exclusive.
static inline void tree_scan(Combine combine, const Item *items, int64_t count, bool exclusive, Item *results) {
    for (int64_t i = 1; i < count; i++) {
        int64_t start = i & (i - 1);
        Item subtree = tree_total(combine, items + start, i - start);
        results[i] = start > 0 ? combine(results[start], subtree) : subtree;
    }
    for (int64_t i = 0; i < count && !exclusive; i++)
        results[i] = i > 0 ? combine(results[i], items[i]) : items[i];
}
