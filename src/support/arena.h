// Region allocation, and growable lists that live in a region.
//
// Nothing in an arena is freed before the arena is. Running out of memory ends the compiler with a message.
#pragma once

#include <stdarg.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>
#include <string.h>

// ASan sees only whole chunks, unless it is told which bytes are in use and a gap is left after each allocation.
#ifdef __SANITIZE_ADDRESS__
#include <sanitizer/asan_interface.h>
enum { ARENA_RED_ZONE = 32 };
#else
#define ASAN_POISON_MEMORY_REGION(start, bytes) ((void)0)
#define ASAN_UNPOISON_MEMORY_REGION(start, bytes) ((void)0)
enum { ARENA_RED_ZONE = 0 };
#endif

typedef struct ArenaChunk ArenaChunk;

// A zeroed Arena is empty and ready. One thread uses it at a time.
typedef struct {
    ArenaChunk *chunks;
    char *next, *end;
    size_t reserved; // bytes, in all chunks
} Arena;

enum { ARENA_WORD = 8, ARENA_MAX_ALIGNMENT = 16 };

// These two are for arena_alloc alone.
void *arena_take_new_chunk(Arena *arena, size_t bytes);

static inline void *arena_take(Arena *arena, size_t bytes) {
    size_t gap = bytes % ARENA_MAX_ALIGNMENT ? 0 : (uintptr_t)arena->next % ARENA_MAX_ALIGNMENT;
    bytes = (bytes + ARENA_WORD - 1) / ARENA_WORD * ARENA_WORD;
    if (!arena->next || gap + bytes > (size_t)(arena->end - arena->next))
        return arena_take_new_chunk(arena, bytes);
    arena->next += gap + bytes;
    return arena->next - bytes;
}

// Zeroed, and aligned for any type or array of that size; never NULL.
static inline void *arena_alloc(Arena *arena, size_t bytes) {
    void *memory = arena_take(arena, bytes + ARENA_RED_ZONE);
    arena->reserved -= ARENA_RED_ZONE; // or limits would be met sooner
    ASAN_UNPOISON_MEMORY_REGION(memory, bytes);
    return memory;
}

static inline void *arena_copy(Arena *arena, const void *data, size_t bytes) {
    void *copy = arena_alloc(arena, bytes);
    return bytes ? memcpy(copy, data, bytes) : copy;
}

char *arena_format(Arena *arena, const char *format, ...) __attribute__((format(printf, 2, 3)));
char *arena_vformat(Arena *arena, const char *format, va_list args);
void arena_release(Arena *arena);

_Noreturn void out_of_memory(void);

#define NEW(arena, T) ((T *)arena_alloc(arena, sizeof(T)))
#define NEW_ARRAY(arena, T, count) ((T *)arena_alloc(arena, sizeof(T) * (count)))
#define COUNT_OF(array) (sizeof(array) / sizeof *(array))

// A zeroed list is empty.
#define LIST(T)                                                                                                        \
    struct {                                                                                                           \
        __typeof__(T) *items;                                                                                          \
        uint32_t count, capacity;                                                                                      \
    }

// Returns `items`, moved if need be so that one more item fits.
static inline void *list_reserve(Arena *arena, void *items, uint32_t count, uint32_t *capacity, size_t item_size) {
    if (count < *capacity)
        return items;
    *capacity = count ? count * 2 : 2;
    void *larger = arena_alloc(arena, *capacity * item_size);
    return count ? memcpy(larger, items, count * item_size) : larger;
}

// `item` is evaluated first, so computing it may itself push to the list.
#define list_push(arena, list, ...)                                                                                    \
    do {                                                                                                               \
        __typeof__(*(list)->items) pushed_ = __VA_ARGS__;                                                              \
        (list)->items = (__typeof__((list)->items))list_reserve(arena, (void *)(list)->items, (list)->count,           \
                                                                &(list)->capacity, sizeof(__typeof__(pushed_)));       \
        (list)->items[(list)->count++] = pushed_;                                                                      \
    } while (0)

// Declares `item` as a pointer to each item in turn. The list must not grow meanwhile.
#define FOR_EACH(item, list)                                                                                           \
    for (__typeof__(*(list).items) *item = (list).items; (item) && (item) != (list).items + (list).count; (item)++)

// In the arena, with a NUL after it that `size` does not count.
typedef struct {
    const char *data;
    size_t size;
} Bytes;
