// Open addressing with linear probing. A bucket holds its entry's hash, so a probe seldom touches another entry.
//
// No two addresses have the same hash. Their entries therefore hold no key: they are keys of size 0.
#include "support/map.h"

enum { FIRST_CAPACITY = 4 };

typedef struct {
    void *value;
    uint32_t key_size;
    char key[];
} Entry;

struct MapBucket {
    uint64_t hash;
    Entry *entry; // NULL if the bucket is free
};

typedef struct {
    uint64_t hash;
    const void *bytes;
    size_t size;
} Key;

// One to one, and every bit of `word` reaches the low bits, which choose the bucket.
static inline uint64_t mix(uint64_t word) {
    const uint64_t golden_ratio = 0x9E3779B97F4A7C15;
    word = (word ^ (word >> 32)) * golden_ratio;
    return word ^ (word >> 32);
}

static inline Key key_of_address(const void *address) {
    return (Key){mix((uintptr_t)address), "", 0};
}

static inline Key key_of_bytes(const char *bytes, size_t size) {
    uint64_t hash = size;
    size_t done = 0;
    for (uint64_t word; done + sizeof word <= size; done += sizeof word) {
        memcpy(&word, bytes + done, sizeof word);
        hash = mix(hash ^ word);
    }
    uint64_t rest = 0;
    for (; done < size; done++)
        rest = rest << 8 | (unsigned char)bytes[done];
    return (Key){mix(hash ^ (rest << 8)), bytes, size};
}

// The key's bucket, or the free one where it belongs.
static inline MapBucket *probe(const Map *map, Key key) {
    for (uint64_t at = key.hash;; at++) {
        MapBucket *bucket = &map->buckets[at & (map->capacity - 1)];
        const Entry *entry = bucket->entry;
        if (!entry ||
            (bucket->hash == key.hash && entry->key_size == key.size && memcmp(entry->key, key.bytes, key.size) == 0))
            return bucket;
    }
}

static MapBucket *free_bucket(const Map *map, uint64_t at) {
    while (map->buckets[at & (map->capacity - 1)].entry)
        at++;
    return &map->buckets[at & (map->capacity - 1)];
}

static void grow(Arena *arena, Map *map) {
    const Map old = *map;
    map->capacity = old.capacity ? 2 * old.capacity : FIRST_CAPACITY;
    map->buckets = NEW_ARRAY(arena, MapBucket, map->capacity);
    for (uint32_t i = 0; i < old.capacity; i++) {
        const MapBucket *bucket = &old.buckets[i];
        if (bucket->entry)
            *free_bucket(map, bucket->hash) = *bucket;
    }
}

static inline Entry *find_or_add(Arena *arena, Map *map, Key key) {
    if (map->count >= map->capacity / 4 * 3)
        grow(arena, map);
    MapBucket *bucket = probe(map, key);
    if (!bucket->entry) {
        *bucket = (MapBucket){key.hash, arena_alloc(arena, offsetof(Entry, key) + key.size + 1)};
        bucket->entry->key_size = (uint32_t)key.size;
        memcpy(bucket->entry->key, key.bytes, key.size);
        map->count++;
    }
    return bucket->entry;
}

static inline void *find(const Map *map, Key key) {
    const Entry *entry = map->count ? probe(map, key)->entry : NULL;
    return entry ? entry->value : NULL;
}

void **map_slot(Arena *arena, Map *map, const void *key, size_t key_size) {
    return &find_or_add(arena, map, key_of_bytes(key, key_size))->value;
}

void *map_get(const Map *map, const void *key, size_t key_size) {
    return find(map, key_of_bytes(key, key_size));
}

void **map_slot_at(Arena *arena, Map *map, const void *address) {
    return &find_or_add(arena, map, key_of_address(address))->value;
}

void *map_get_at(const Map *map, const void *address) {
    return find(map, key_of_address(address));
}

const char *intern(Arena *arena, Map *strings, const char *text, size_t size) {
    return find_or_add(arena, strings, key_of_bytes(text, size))->key;
}
