// Offsets address a tensor's memory, whatever its strides; coordinates follow from them.
#include "tensor.h"
#include "support/log.h"

TEST(an_index_ignores_strides) {
    OK(tensor_by_offset(stream, ONE_UNIT, &(ruda_tensor){counting(12), RUDA_I32, 2, {2, 3}, {1, 4}}, LOG));
    LOGGED(0, 1, 2, 9, 1);
    OK(tensor_by_offset(stream, ONE_UNIT, &(ruda_tensor){counting(12) + 6, RUDA_I32, 2, {2, 3}, {-5, 2}}, LOG));
    LOGGED(6, 7, 8, 5, 1);
}

TEST(coordinates_of_permuted_flipped_and_broadcast_axes) {
    OK(tensor_of_scalars(stream, ONE_UNIT, &(ruda_tensor){counting(6), RUDA_I32, 2, {2, 3}, {1, 2}}, LOG));
    LOGGED(0, 10, 1, 11, 2, 12);
    OK(tensor_of_scalars(stream, ONE_UNIT, &(ruda_tensor){counting(6) + 2, RUDA_I32, 2, {2, 3}, {3, -1}}, LOG));
    LOGGED(2, 1, 0, 12, 11, 10);
    OK(tensor_of_scalars(stream, ONE_UNIT, &(ruda_tensor){counting(6), RUDA_I32, 2, {3, 5}, {1, 0}}, LOG));
    LOGGED(0, 10, 20);
}

TEST(coordinates_at_each_vector_width) {
    ruda_tensor t = {counting(8), RUDA_I32, 2, {2, 4}, {4, 1}};
    OK(tensor_of_vectors(stream, &t, 1, LOG));
    LOGGED(0, 1, 2, 3, 10, 11, 12, 13);
    OK(tensor_of_vectors(stream, &t, 2, LOG));
    LOGGED(0, 1, 10, 11);
    OK(tensor_of_vectors(stream, &t, 4, LOG));
    LOGGED(0, 10);
}
