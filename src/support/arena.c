// Region allocation: a chain of zeroed chunks that grow with the arena, each filled from its start.
#include "support/arena.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>

// ASan sees only whole chunks, unless it is told which bytes are in use and a gap is left after each allocation.
#ifdef __SANITIZE_ADDRESS__
#include <sanitizer/asan_interface.h>
enum { RED_ZONE = 32 };
#else
#define ASAN_POISON_MEMORY_REGION(start, bytes) ((void)0)
#define ASAN_UNPOISON_MEMORY_REGION(start, bytes) ((void)0)
enum { RED_ZONE = 0 };
#endif

enum { WORD = 8, MAX_ALIGNMENT = 16, SMALL_CHUNK = 64 << 10, LARGE_CHUNK = 16 << 20, HUGE_PAGE = 2 << 20 };

struct ArenaChunk {
    ArenaChunk *previous;
    _Alignas(MAX_ALIGNMENT) char bytes[];
};

static char *add_chunk(Arena *arena, size_t bytes) {
    ArenaChunk *chunk = calloc(1, sizeof *chunk + bytes);
    if (!chunk) {
        fputs("rudac: error: out of memory\n", stderr);
        exit(2);
    }
    // With small pages, faults are a quarter of the time of checking a large program.
    size_t lead = -(uintptr_t)chunk % HUGE_PAGE;
    if (bytes >= lead + HUGE_PAGE)
        madvise((char *)chunk + lead, (bytes - lead) / HUGE_PAGE * HUGE_PAGE, MADV_HUGEPAGE);
    arena->reserved += bytes;
    chunk->previous = arena->chunks;
    arena->chunks = chunk;
    ASAN_POISON_MEMORY_REGION(chunk->bytes, bytes);
    return chunk->bytes;
}

static void *take(Arena *arena, size_t bytes) {
    size_t gap = bytes % MAX_ALIGNMENT ? 0 : (uintptr_t)arena->next % MAX_ALIGNMENT;
    bytes = (bytes + WORD - 1) / WORD * WORD;
    if (!arena->next || gap + bytes > (size_t)(arena->end - arena->next)) {
        size_t size = SMALL_CHUNK + (arena->reserved < LARGE_CHUNK ? arena->reserved : LARGE_CHUNK);
        if (bytes > size / 4)
            return add_chunk(arena, bytes);
        arena->next = add_chunk(arena, size);
        arena->end = arena->next + size;
        gap = 0;
    }
    arena->next += gap + bytes;
    return arena->next - bytes;
}

void *arena_alloc(Arena *arena, size_t bytes) {
    void *memory = take(arena, bytes + RED_ZONE);
    ASAN_UNPOISON_MEMORY_REGION(memory, bytes);
    return memory;
}

void *arena_copy(Arena *arena, const void *data, size_t bytes) {
    void *copy = arena_alloc(arena, bytes);
    return bytes ? memcpy(copy, data, bytes) : copy;
}

char *arena_vformat(Arena *arena, const char *format, va_list args) {
    va_list again;
    va_copy(again, args);
    char line[256];
    size_t size = (size_t)vsnprintf(line, sizeof line, format, again) + 1;
    va_end(again);
    if (size <= sizeof line)
        return arena_copy(arena, line, size);
    char *text = arena_alloc(arena, size);
    vsnprintf(text, size, format, args);
    return text;
}

char *arena_format(Arena *arena, const char *format, ...) {
    va_list args;
    va_start(args, format);
    char *text = arena_vformat(arena, format, args);
    va_end(args);
    return text;
}

void arena_release(Arena *arena) {
    while (arena->chunks) {
        ArenaChunk *previous = arena->chunks->previous;
        free(arena->chunks);
        arena->chunks = previous;
    }
    *arena = (Arena){0};
}

void *list_reserve(Arena *arena, void *items, uint32_t count, uint32_t *capacity, size_t item_size) {
    if (count < *capacity)
        return items;
    *capacity = count ? count * 2 : 2;
    void *larger = arena_alloc(arena, *capacity * item_size);
    return count ? memcpy(larger, items, count * item_size) : larger;
}
