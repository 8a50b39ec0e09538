// A hash table that any thread may search while one, holding the device's lock, adds to it.
//
// Every launch looks its kernel up here, and must not wait while another thread compiles an image.
#include <stdlib.h>

#include "internal.h"

static _Atomic(Entry *) *bucket(Table *table, uint64_t key) {
    const uint64_t golden_ratio = UINT64_C(0x9e3779b97f4a7c15);
    return &table->buckets[((key * golden_ratio) >> 32) % TABLE_BUCKETS];
}

Entry *ruda_table_find(Table *table, uint64_t key, uint64_t stamp) {
    Entry *entry = atomic_load_explicit(bucket(table, key), memory_order_acquire);
    while (entry && (entry->key != key || entry->stamp != stamp))
        entry = entry->next;
    return entry;
}

void ruda_table_add(Table *table, Entry *entry) {
    _Atomic(Entry *) *head = bucket(table, entry->key);
    entry->next = atomic_load_explicit(head, memory_order_relaxed);
    atomic_store_explicit(head, entry, memory_order_release);
}

void ruda_table_free(Table *table, void (*finish)(Entry *entry)) {
    for (size_t i = 0; i < TABLE_BUCKETS; i++) {
        Entry *entry = atomic_load(&table->buckets[i]);
        while (entry) {
            Entry *next = entry->next;
            if (finish)
                finish(entry);
            free(entry);
            entry = next;
        }
    }
}
