// uthash, allocating from an arena. Its macros are expanded here and nowhere else.
#include "support/map.h"

#define uthash_malloc(size) arena_alloc(arena, size)
#define uthash_free(pointer, size) ((void)0)
#define HASH_FUNCTION(key, size, hash) ((hash) = hash_bytes((const char *)(key), size))
#include <uthash.h>

// By default a table grows only when a chain reaches ten entries, each of them a cache miss.
#undef HASH_BKT_CAPACITY_THRESH
#define HASH_BKT_CAPACITY_THRESH 4U

// Keys are addresses and short names, for which uthash's own function takes several times longer.
static unsigned hash_bytes(const char *bytes, size_t size) {
    const uint64_t golden_ratio = 0x9E3779B97F4A7C15;
    uint64_t hash = 0;
    size_t done = 0;
    for (uint64_t word; done + sizeof word <= size; done += sizeof word) {
        memcpy(&word, bytes + done, sizeof word);
        hash = (hash ^ (hash >> 32) ^ word) * golden_ratio;
    }
    for (; done < size; done++)
        hash = (hash ^ (unsigned char)bytes[done]) * golden_ratio;
    return (unsigned)(((hash ^ (hash >> 32)) * golden_ratio) >> 32);
}

struct MapEntry {
    UT_hash_handle hh;
    void *value;
    char key[];
};

// NOLINTBEGIN(readability-function-cognitive-complexity): the branches are uthash's
static MapEntry *find(const Map *map, const void *key, size_t key_size) {
    MapEntry *entry = NULL;
    HASH_FIND(hh, map->entries, key, key_size, entry);
    return entry;
}

static MapEntry *find_or_add(Arena *arena, Map *map, const void *key, size_t key_size) {
    MapEntry *entry = find(map, key, key_size);
    if (entry)
        return entry;
    entry = arena_alloc(arena, sizeof *entry + key_size + 1);
    memcpy(entry->key, key, key_size);
    HASH_ADD_KEYPTR(hh, map->entries, entry->key, key_size, entry);
    return entry;
}
// NOLINTEND(readability-function-cognitive-complexity)

void **map_slot(Arena *arena, Map *map, const void *key, size_t key_size) {
    return &find_or_add(arena, map, key, key_size)->value;
}

void *map_get(const Map *map, const void *key, size_t key_size) {
    const MapEntry *entry = find(map, key, key_size);
    return entry ? entry->value : NULL;
}

const char *intern(Arena *arena, Map *strings, const char *text, size_t size) {
    return find_or_add(arena, strings, text, size)->key;
}
