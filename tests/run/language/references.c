// A reference that leads nowhere is a fault, and so is a coordinate past its axis. lit/check has what is refused.
#include "references.h"
#include "support/words.h"

#define FAULTS(words) FAILS(ruda_sync(stream), RUDA_ERROR_KERNEL_FAULT, words)

static const ruda_grid one = {{1, 1, 1}, {1, 1, 1}, 0};

TEST(unwrapping_no_reference_is_a_fault) {
    uint32_t *cell = counting_words(8) + 5, *out = zeroed_words(1);
    OK(references_unwrap_shared(stream, one, cell, out, 1));
    EXPECT_WORDS(out, 1, 6);
    OK(references_unwrap_shared(stream, one, NULL, out, 1));
    FAULTS("references.rk:4");
    EXPECT_WORDS(out, 1, 1);

    OK(references_unwrap_mutable(stream, one, cell));
    OK(references_unwrap_mutable(stream, one, NULL));
    FAULTS("references.rk:8");

    OK(references_unwrap_atomic(stream, one, cell, out, 1));
    EXPECT_WORDS(out, 1, 8);
    OK(references_unwrap_atomic(stream, one, NULL, out, 1));
    FAULTS("references.rk:12");
    EXPECT_WORDS(out, 1, 1);
}

TEST(a_reference_that_was_never_set_reads_zero) {
    uint32_t *a = counting_words(42) + 41, *out = zeroed_words(1);
    for (int is_set = 1; is_set >= 0; is_set--) {
        ruda_status statuses[3];
        OK(references_unassigned(stream, one, is_set, a, out, 1));
        statuses[0] = ruda_sync(stream);
        EXPECT_WORDS(out, 1, is_set ? 42 : 1);
        OK(references_unassigned_in_array(stream, one, !is_set, a, out, 1));
        statuses[1] = ruda_sync(stream);
        EXPECT_WORDS(out, 1, is_set ? 42 : 1);
        OK(references_unassigned_in_shared(stream, one, is_set, a, out, 1));
        statuses[2] = ruda_sync(stream);
        EXPECT_WORDS(out, 1, is_set ? 42 : 1);
        for (int i = 0; i < 3; i++)
            ck_assert_int_eq(statuses[i], is_set ? RUDA_OK : RUDA_ERROR_KERNEL_FAULT);
    }
}

TEST(on_the_host_it_ends_the_call) {
    OK(references_unassigned_on_host(stream, true));
    FAILS(references_unassigned_on_host(stream, false), RUDA_ERROR_KERNEL_FAULT, "this reference was never set");
}

TEST(each_temporary_has_a_place_of_its_own) {
    uint32_t *out = zeroed_words(2);
    OK(references_temporaries(stream, one, 1, out, 2));
    EXPECT_WORDS(out, 2, 2 + 6 + 12);
}

TEST(a_payload_that_was_copied_out_survives_its_enum) {
    uint32_t *out = zeroed_words(1);
    OK(references_payload_copied_out(stream, one, counting_words(8) + 3, 2, out, 1));
    EXPECT_WORDS(out, 1, 4);
}

TEST(a_coordinate_is_checked_on_its_own_axis) {
    uint32_t *data = zeroed_words(6);
    ruda_tensor matrix = {data, RUDA_U32, 2, {2, 3}, {3, 1}}, cube = {data, RUDA_U32, 3, {1, 2, 3}, {6, 3, 1}};
    OK(references_at(stream, one, 0, 3, &matrix));
    FAULTS("coordinate 3 is out of range for axis 1, of length 3.");
    OK(references_at(stream, one, 1, -1, &matrix));
    FAULTS("coordinate -1 is out of range for axis 1");
    OK(references_at(stream, one, 0, 1, &cube));
    FAULTS("rank 3");
    EXPECT_WORDS(data, 6, 0);
    OK(references_at(stream, one, 1, 2, &matrix));
    EXPECT_WORDS(data, 6, i == 5 ? 9 : 0);
}
