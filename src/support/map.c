// Open addressing with linear probing. A bucket holds its entry's hash, so a probe seldom touches another entry.
#include "support/map.h"

#include <string.h>

enum { FIRST_CAPACITY = 8 };

typedef struct {
    void *value;
    char key[];
} Entry;

struct MapBucket {
    uint32_t hash, key_size;
    Entry *entry; // NULL if the bucket is free
};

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

// The key's bucket, or the free one where it belongs.
static MapBucket *probe(const Map *map, uint32_t hash, const void *key, size_t key_size) {
    for (uint32_t at = hash;; at++) {
        MapBucket *bucket = &map->buckets[at & (map->capacity - 1)];
        if (!bucket->entry ||
            (bucket->hash == hash && bucket->key_size == key_size && memcmp(bucket->entry->key, key, key_size) == 0))
            return bucket;
    }
}

static void grow(Arena *arena, Map *map) {
    const Map old = *map;
    map->capacity = old.capacity ? 2 * old.capacity : FIRST_CAPACITY;
    map->buckets = NEW_ARRAY(arena, MapBucket, map->capacity);
    for (uint32_t i = 0; i < old.capacity; i++) {
        const MapBucket *bucket = &old.buckets[i];
        if (bucket->entry)
            *probe(map, bucket->hash, bucket->entry->key, bucket->key_size) = *bucket;
    }
}

static Entry *find_or_add(Arena *arena, Map *map, const void *key, size_t key_size) {
    if (map->count >= map->capacity / 4 * 3)
        grow(arena, map);
    uint32_t hash = hash_bytes(key, key_size);
    MapBucket *bucket = probe(map, hash, key, key_size);
    if (!bucket->entry) {
        *bucket = (MapBucket){hash, (uint32_t)key_size, arena_alloc(arena, sizeof(Entry) + key_size + 1)};
        memcpy(bucket->entry->key, key, key_size);
        map->count++;
    }
    return bucket->entry;
}

void **map_slot(Arena *arena, Map *map, const void *key, size_t key_size) {
    return &find_or_add(arena, map, key, key_size)->value;
}

void *map_get(const Map *map, const void *key, size_t key_size) {
    const Entry *entry = map->count ? probe(map, hash_bytes(key, key_size), key, key_size)->entry : NULL;
    return entry ? entry->value : NULL;
}

const char *intern(Arena *arena, Map *strings, const char *text, size_t size) {
    return find_or_add(arena, strings, text, size)->key;
}
