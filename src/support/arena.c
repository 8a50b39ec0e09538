// Region allocation: a chain of zeroed chunks that grow with the arena, each filled from its start.
#include "support/arena.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>

enum { SMALL_CHUNK = 64 << 10, LARGE_CHUNK = 16 << 20, HUGE_PAGE = 2 << 20, LEAST_MAPPED = HUGE_PAGE / 2 };

struct ArenaChunk {
    ArenaChunk *previous;
    size_t size; // with this header
    _Alignas(ARENA_MAX_ALIGNMENT) char bytes[];
};

_Noreturn void out_of_memory(void) {
    fputs("rudac: error: out of memory\n", stderr);
    exit(2);
}

// Touching memory for the first time costs several times as much in small pages.
static void *map_huge_pages(size_t size) {
    void *pages = mmap(NULL, size, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    if (pages == MAP_FAILED)
        return NULL;
    madvise(pages, size, MADV_HUGEPAGE);
    return pages;
}

static ArenaChunk *add_chunk(Arena *arena, size_t size) {
    if (size >= LEAST_MAPPED)
        size = (size + HUGE_PAGE - 1) / HUGE_PAGE * HUGE_PAGE;
    ArenaChunk *chunk = size >= LEAST_MAPPED ? map_huge_pages(size) : calloc(1, size);
    if (!chunk)
        out_of_memory();
    chunk->previous = arena->chunks;
    chunk->size = size;
    arena->chunks = chunk;
    arena->reserved += size;
    ASAN_POISON_MEMORY_REGION(chunk->bytes, size - sizeof *chunk);
    return chunk;
}

static void release_chunk(ArenaChunk *chunk) {
    ASAN_UNPOISON_MEMORY_REGION(chunk, chunk->size);
    if (chunk->size >= LEAST_MAPPED)
        munmap(chunk, chunk->size);
    else
        free(chunk);
}

// What is large gets a chunk to itself, which leaves the current one in use.
void *arena_take_new_chunk(Arena *arena, size_t bytes) {
    size_t size = arena->reserved < LARGE_CHUNK ? SMALL_CHUNK + arena->reserved : LARGE_CHUNK;
    if (bytes > size / 4)
        return add_chunk(arena, sizeof(ArenaChunk) + bytes)->bytes;
    ArenaChunk *chunk = add_chunk(arena, size);
    arena->next = chunk->bytes + bytes;
    arena->end = (char *)chunk + chunk->size;
    return chunk->bytes;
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
        release_chunk(arena->chunks);
        arena->chunks = previous;
    }
    *arena = (Arena){0};
}
