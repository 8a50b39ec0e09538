// Hash maps that live in an arena, and interned strings.
//
// A map has no order to iterate in, so nothing that the compiler writes can depend on an address.
#pragma once

#include "support/arena.h"

typedef struct MapBucket MapBucket;

// A zeroed Map is empty. Any number of threads may read one that nobody writes.
typedef struct {
    MapBucket *buckets;
    uint32_t count, capacity;
} Map;

// Where the value for `key` is kept; it starts as NULL. The key's bytes are copied, and the slot never moves.
void **map_slot(Arena *arena, Map *map, const void *key, size_t key_size);
void *map_get(const Map *map, const void *key, size_t key_size);

// The same, for a map whose keys are all addresses.
void **map_slot_at(Arena *arena, Map *map, const void *address);
void *map_get_at(const Map *map, const void *address);

// The one copy of this text that `strings` holds, ended by a NUL.
const char *intern(Arena *arena, Map *strings, const char *text, size_t size);
