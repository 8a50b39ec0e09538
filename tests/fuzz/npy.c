// libFuzzer's entry point for the .npy reader. Whatever it accepts must come back the same once written and read.
#include "run/npy.h"

#include <stdlib.h>
#include <string.h>

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

static void check_round_trip(Arena *arena, const Array *array) {
    Bytes file = npy_encode(arena, array);
    Array again;
    if (npy_decode(arena, arena_copy(arena, file.data, file.size), file.size, &again))
        abort();
    Array before = array_in_c_order(arena, *array), after = array_in_c_order(arena, again);
    if (after.item != before.item || after.rank != before.rank ||
        memcmp(after.shape, before.shape, sizeof after.shape) != 0 ||
        memcmp(after.data, before.data, array_bytes(&before)) != 0)
        abort();
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    uint8_t *bytes = malloc(size ? size : 1); // not the arena's, so that a read past its end is seen
    if (!bytes)
        abort();
    Arena arena = {0};
    Array array;
    if (!npy_decode(&arena, memcpy(bytes, data, size), size, &array))
        check_round_trip(&arena, &array);
    arena_release(&arena);
    free(bytes);
    return 0;
}
