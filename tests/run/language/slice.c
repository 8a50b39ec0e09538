// Sub-slices of local arrays, shared memory and buffers. Writes reach the parent.
#include "slice.h"
#include "support/log.h"

#define SEEN 4, 1, 0, 2, 30
#define EDITED 6, 7, 2, 30, 8, 10, 6, 7
#define UNTOUCHED 0, 1, 2, 3, 4, 5, 6, 7

TEST_LOOP(of_a_local_array, TYPE_COUNT) {
    OK(slice_local(stream, ONE_UNIT, _i, LOG));
    LOGGED(SEEN, EDITED);
}

TEST(of_shared_memory_or_a_buffer) {
    OK(slice_in_memory(stream, ONE_UNIT, true, counting(8), 8, LOG));
    LOGGED(SEEN, EDITED, UNTOUCHED);
    OK(slice_in_memory(stream, ONE_UNIT, false, counting(8), 8, LOG));
    LOGGED(SEEN, UNTOUCHED, EDITED);
}

TEST(at_another_vector_width) {
    OK(slice_widths(stream, ONE_UNIT, counting(11), 11, LOG));
    LOGGED(2, 2, 4, 44, -1, 5, 60, 70, 3, -1, 5, 60, 70, 8);
}
