// Values in memory: copies, references, vectors, hints and parameters.
#include "memory.h"
#include "support/words.h"

TEST(values_are_copied_when_they_are_read) {
    uint32_t *out = zeroed_words(6);
    OK(memory_copies(stream, grid_of(1, 1), 1, out, 6));
    EXPECT_WORDS(out, 6, ((uint32_t[]){121, 3010, 242, 30, 12, 101})[i]);
}

static uint32_t shape_value(uint32_t n, uint32_t reader) {
    return ((uint32_t[]){1000, n, (n * (1 + (reader % 2))) + 1})[n % 3];
}

TEST(enums_pass_through_memory) {
    uint32_t *out = zeroed_words(32);
    OK(memory_enums(stream, grid_of(1, 32), out, 32));
    EXPECT_WORDS(out, 32, shape_value(31 - i, i));
}

TEST(hints_are_harmless_outside_global_memory) {
    uint32_t *x = zeroed_words(96);
    uint32_t *out = zeroed_words(96);
    OK(memory_any_space(stream, grid_of(1, 96), x, 96, out, 96));
    EXPECT_WORDS(out, 96, (4 * i) + 1);
    EXPECT_WORDS(x, 96, i % 3 == 2 ? 4 * i : 0);
}

TEST(every_width_and_hint_copies_exactly) {
    enum { COUNT = 8 * 96 };
    uint32_t words[COUNT];
    Random random = {1};
    for (size_t i = 0; i < COUNT; i++)
        words[i] = (uint32_t)random_bits(&random);
    uint32_t *out = zeroed_words(COUNT);
    OK(memory_copy_every_width(stream, grid_of(1, 7), upload(words, sizeof words), COUNT, out, COUNT));
    EXPECT_WORDS(out, COUNT, words[i]);
}

TEST(true_is_stored_as_one) {
    uint32_t *out = zeroed_words(2);
    OK(memory_comparisons(stream, grid_of(1, 1), counting_words(4), 4, (bool *)out, 8));
    EXPECT_WORDS(out, 2, i ? 0x01010001 : 0x01010000);
}

TEST(every_parameter_arrives) {
    memory_Padded many[2] = {{0}, {9, 10, 11}};
    uint32_t *out = zeroed_words(11);
    OK(memory_parameters(stream, grid_of(1, 11), 1, (memory_Tiny){2}, f16_from_double(3), (memory_Padded){4, 5, 6},
                         true, (memory_Table){{0, 8}}, upload(many, sizeof many), 2, out, 11));
    EXPECT_WORDS(out, 11, i + 1);
}

TEST(a_copied_tensor_keeps_its_shape) {
    uint32_t *data = counting_words(60);
    ruda_tensor a = {data, RUDA_U32, 3, {3, 4, 5}, {20, 5, 1}};
    ruda_tensor b = {data + 50, RUDA_U32, 2, {2, 3}, {-30, 2}};
    uint32_t *out = zeroed_words(2);
    OK(memory_tensor_copies(stream, grid_of(1, 2), &a, &b, out, 2));
    EXPECT_WORDS(out, 2, i ? 2054 : 401504);
}

TEST(an_in_place_input_sees_stores) {
    uint32_t *x = counting_words(32);
    OK(memory_in_place(stream, grid_of(1, 32), x, 32, x, 32));
    EXPECT_WORDS(x, 32, 2 * (i + 1));
}

TEST(a_long_array_is_filled) {
    uint32_t *out = zeroed_words(8);
    OK(memory_long_array(stream, grid_of(1, 8), 2, out, 8));
    EXPECT_WORDS(out, 8, 601);
}

TEST(long_arrays_are_copied_and_cleared) {
    enum { ROW = 75, COUNT = 2 * ROW };
    uint32_t *out = counting_words(COUNT);
    OK(memory_long_copies(stream, grid_of(1, 2), (void *)counting_words(COUNT), 2, (void *)out, 2));
    EXPECT_WORDS(out, COUNT, (i < ROW ? ROW + i : 0) + (i % (ROW + 1) == 0 ? 1000 : 0));
}
