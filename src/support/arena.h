// Region allocation, and growable lists that live in a region.
//
// Nothing in an arena is freed before the arena is. Running out of memory ends the compiler with a message.
#pragma once

#include <stdarg.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

typedef struct ArenaChunk ArenaChunk;

// A zeroed Arena is empty and ready. One thread uses it at a time.
typedef struct {
    ArenaChunk *chunks;
    char *next, *end;
    size_t reserved; // bytes, in all chunks
} Arena;

// Zeroed, and aligned for any type or array of that size; never NULL.
void *arena_alloc(Arena *arena, size_t bytes);
void *arena_copy(Arena *arena, const void *data, size_t bytes);
char *arena_format(Arena *arena, const char *format, ...) __attribute__((format(printf, 2, 3)));
char *arena_vformat(Arena *arena, const char *format, va_list args);
void arena_release(Arena *arena);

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
void *list_reserve(Arena *arena, void *items, uint32_t count, uint32_t *capacity, size_t item_size);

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
