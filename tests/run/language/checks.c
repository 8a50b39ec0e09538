// Checked accesses: what a fault reports, and that the unit runs on.
#include "checks.h"
#include "support/words.h"

#define FAULTS(words) FAILS(ruda_sync(stream), RUDA_ERROR_KERNEL_FAULT, words)

static const ruda_grid one = {{1, 1, 1}, {1, 1, 1}, 0};

TEST(a_load_out_of_range_gives_zero) {
    uint32_t *out = counting_words(4);
    OK(checks_load(stream, one, counting_words(8), 4, 4, out + 2, 2));
    FAULTS("checks.rk:4: index 4 is out of range for length 4.");
    EXPECT_WORDS(out, 4, i % 2);
}

TEST(a_negative_index_keeps_its_sign) {
    OK(checks_load(stream, one, counting_words(4), 4, -1, zeroed_words(2), 2));
    FAULTS("index -1 is out of range for length 4.");
}

TEST(a_store_out_of_range_is_dropped) {
    uint32_t *out = zeroed_words(4);
    OK(checks_store(stream, one, 3, out, 3));
    FAULTS("checks.rk:9: index 3 is out of range for length 3.");
    EXPECT_WORDS(out, 4, i == 0);
}

TEST(an_index_is_compared_in_64_bits) {
    OK(checks_store(stream, one, (UINT64_C(1) << 32) + 1, zeroed_words(4), 4));
    FAULTS("index 4294967297 is");
}

TEST(an_assignment_finds_its_place_first) {
    OK(checks_two_faults(stream, one, zeroed_words(1), 1, zeroed_words(2), 2));
    FAULTS("checks.rk:14: index 70 is out of range for length 2.");
}

TEST(places_inside_a_faulted_one_are_faulted) {
    uint32_t *out = counting_words(2);
    OK(checks_local_array(stream, one, 1, out, 2));
    EXPECT_WORDS(out, 2, i ? 52 : 3);
    OK(checks_local_array(stream, one, 2, out, 2));
    FAULTS("index 2 is out of range for length 2.");
    EXPECT_WORDS(out, 2, i ? 6 : 0);
}

TEST(a_lane_is_checked) {
    uint32_t *out = zeroed_words(1);
    OK(checks_vector_lane(stream, one, 2, out, 1));
    EXPECT_WORDS(out, 1, 7);
    OK(checks_vector_lane(stream, one, 4, out, 1));
    FAULTS("index 4 is out of range for length 4.");
    EXPECT_WORDS(out, 1, 0);
}

TEST(a_bad_range_gives_no_elements) {
    uint32_t *x = zeroed_words(8);
    uint32_t *out = zeroed_words(1);
    OK(checks_sub_slice(stream, one, x, 8, 3, 8, out, 1));
    EXPECT_WORDS(out, 1, 5);
    OK(checks_sub_slice(stream, one, x, 8, 3, 9, out, 1));
    FAULTS("slice 3..9");
    EXPECT_WORDS(out, 1, 0);
    OK(checks_sub_slice(stream, one, x, 8, 5, 4, out, 1));
    FAULTS("slice 5..4");
}

TEST(a_misaligned_vector_reads_zero_and_drops_stores) {
    uint32_t *x = counting_words(8);
    uint32_t *out = zeroed_words(8);
    OK(checks_vectors(stream, one, x + 1, 4, out, 4));
    FAULTS("must be a multiple of 16 bytes");
    OK(checks_vectors(stream, one, x, 4, out + 3, 4));
    FAULTS("is misaligned");
    EXPECT_WORDS(out, 8, i < 4);
}

TEST(a_tensor_is_bounded_by_its_span) {
    ruda_tensor reversed = {counting_words(8) + 6, RUDA_U32, 1, {3}, {-2}};
    uint32_t *out = zeroed_words(2);
    OK(checks_tensor(stream, one, &reversed, -4, 0, out, 2));
    EXPECT_WORDS(out, 2, i ? 3 : 2);
    OK(checks_tensor(stream, one, &reversed, -5, 0, out, 2));
    FAULTS("index -5 is out of range");
    OK(checks_tensor(stream, one, &reversed, 1, 0, out, 2));
    FAULTS("index 1 is out of range");
    OK(checks_tensor(stream, one, &reversed, 0, 1, out, 2));
    FAULTS("index 1 is out of range for length 1.");
    EXPECT_WORDS(out, 2, i ? 0 : 6);
}

TEST(division_by_zero_gives_zero) {
    uint32_t *out = counting_words(3);
    OK(checks_divide(stream, one, 7, 0, out, 3));
    FAULTS("division by zero");
    EXPECT_WORDS(out, 3, i == 2 ? 7 : 0);
}

TEST(units_run_on_after_a_failed_assertion) {
    uint32_t *out = zeroed_words(64);
    OK(checks_asserts(stream, grid_of(1, 64), 10, out, 64));
    FAULTS("assertion failed: too many units");
    EXPECT_WORDS(out, 64, 1);
}

TEST(a_reference_to_a_faulted_place_stays_zero) {
    uint32_t *out = counting_words(8);
    OK(checks_references(stream, one, 2, 1, out, 4));
    EXPECT_WORDS(out, 4, 7 + (i % 2));
    OK(checks_references(stream, one, 4, 3, out, 4));
    FAULTS("index 4 is out of range for length 4.");
    EXPECT_WORDS(out, 8, ((uint32_t[]){0, 0, 7, 8, 4, 5, 6, 7})[i]);
}

TEST(an_atomic_out_of_range_does_nothing) {
    uint32_t *counts = counting_words(4);
    uint32_t *out = counting_words(2);
    OK(checks_atomic(stream, one, 3, counts, 3, out + 1, 1));
    FAULTS("index 3 is out of range for length 3.");
    EXPECT_WORDS(counts, 4, i);
    EXPECT_WORDS(out, 2, 0);
}

TEST(hinted_accesses_are_checked) {
    uint32_t *out = zeroed_words(4);
    OK(checks_hinted(stream, one, counting_words(4), 3, 3, out, 3));
    FAULTS("index 3 is out of range for length 3.");
    EXPECT_WORDS(out, 4, 0);
}

TEST(unchecked_does_not_reach_callees) {
    uint32_t *x = counting_words(4);
    uint32_t *out = zeroed_words(1);
    OK(checks_unchecked(stream, one, x, 3, false, out, 1));
    EXPECT_WORDS(out, 1, 3);
    OK(checks_unchecked(stream, one, x, 3, true, out, 1));
    FAULTS("index 3 is out of range for length 3.");
}

TEST(logic_short_circuits) {
    uint32_t *out = zeroed_words(2);
    OK(checks_short_circuit(stream, one, counting_words(2), 2, 0, out, 2));
    EXPECT_WORDS(out, 2, i);
}

TEST(a_step_of_zero_is_a_fault_and_the_loop_ends) {
    uint32_t *out = zeroed_words(2);
    OK(checks_stride(stream, one, 0, out, 2));
    FAULTS("a loop's step must be positive");
    EXPECT_WORDS(out, 2, i == 0);
}
