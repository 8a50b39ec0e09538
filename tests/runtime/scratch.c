// Scratch memory, in plain calls and in graphs.
#include "support/fixture.h"

typedef enum { PLAIN, ZEROED, KEPT } Form;

static ruda_status take(ruda_call *call, Form form, uint64_t key, uint64_t words, uint64_t **out) {
    if (form == KEPT)
        return ruda_call_scratch_kept(call, key, words, sizeof **out, (void **)out);
    return (form == PLAIN ? ruda_call_scratch : ruda_call_scratch_zeroed)(call, words, sizeof **out, (void **)out);
}

// A host fn that adds 1 to the last word of its scratch, and copies that to `out`.
static uint64_t *count_in(ruda_stream *on, Form form, uint64_t key, uint64_t words, uint64_t *out) {
    ruda_call call;
    uint64_t *scratch;
    OK(ruda_call_begin(on, &module, &call));
    OK(take(&call, form, key, words, &scratch));
    OK(ruda_call_end(&call, launch_in(&call, rudas(1), (Args){count_up, out, scratch + words - 1, .value = 1})));
    return scratch;
}

static uint64_t *result;

static void start(int kind) {
    open_kind(kind);
    result = zeros(stream, 1);
}

static void finish(void) {
    OK(ruda_free(stream, result));
    close_device();
}

static uint64_t count(Form form, uint64_t key, uint64_t words) {
    count_in(stream, form, key, words, result);
    return word_at(stream, result);
}

TEST_LOOP(zeroed_scratch_is_zero_in_every_call, KINDS) {
    start(_i);
    for (int i = 0; i < 3; i++)
        ck_assert_uint_eq(count(ZEROED, 0, 1000), 1);
    finish();
}

TEST_LOOP(kept_scratch_lasts_until_it_grows_or_is_trimmed, KINDS) {
    start(_i);
    ck_assert_uint_eq(count(KEPT, 1, 4), 1);
    ck_assert_uint_eq(count(KEPT, 2, 4), 1);
    ck_assert_uint_eq(count(KEPT, 1, 4), 2);
    ck_assert_uint_eq(count(KEPT, 1, 5000), 1);
    ck_assert_uint_eq(count(KEPT, 1, 4), 1);
    ck_assert_uint_eq(count(KEPT, 2, 4), 2);
    count(KEPT, 2, 5);
    ck_assert_uint_eq(count(KEPT, 2, 4), 1);
    OK(ruda_stream_trim(stream));
    ck_assert_uint_eq(count(KEPT, 2, 4), 1);
    finish();
}

TEST_LOOP(a_failed_launch_resets_kept_scratch, KINDS) {
    start(_i);
    ck_assert_uint_eq(count(KEPT, 1, 1), 1);
    ruda_call call;
    uint64_t *kept;
    OK(ruda_call_begin(stream, &module, &call));
    OK(take(&call, KEPT, 1, 1, &kept));
    FAILS(ruda_call_end(&call, launch_in(&call, rudas(1ULL << 40), (Args){0})), RUDA_ERROR_TOO_MANY_RUDAS, "");
    ck_assert_uint_eq(count(KEPT, 1, 1), 1);
    finish();
}

// Takes ever larger pieces, and then uses them all, the first last.
static void use_growing_pieces(void) {
    enum { PIECES = 7 };
    ruda_call call;
    uint64_t *pieces[PIECES];
    OK(ruda_call_begin(stream, &module, &call));
    for (int i = 0; i < PIECES; i++) {
        OK(take(&call, ZEROED, 0, (1ULL << 3 * i) + 1, &pieces[i]));
        ck_assert_uint_eq((uintptr_t)pieces[i] % 256, 0);
    }
    for (int i = PIECES - 1; i >= 0; i--)
        OK(launch_in(&call, rudas(1), (Args){count_up, result, pieces[i], .value = 10 + i}));
    OK(ruda_call_end(&call, RUDA_OK));
}

TEST_LOOP(pieces_stay_valid_while_the_arena_grows, 2 * KINDS) {
    fake.has_pools = _i < KINDS;
    start(_i % KINDS);
    use_growing_pieces();
    ck_assert_uint_eq(word_at(stream, result), 10);
    finish();
}

TEST_LOOP(calls_never_wait_and_steady_ones_allocate_nothing, GPU_KINDS) {
    start(_i);
    int syncs = fake.syncs;
    use_growing_pieces();
    count_in(stream, KEPT, 1, 100, result);
    int allocations = fake.allocations;
    use_growing_pieces();
    count_in(stream, KEPT, 1, 100, result);
    ck_assert_int_eq(fake.allocations, allocations);
    ck_assert_int_eq(fake.syncs, syncs);
    finish();
}

TEST_LOOP(too_much_scratch_is_an_error_and_none_is_not, KINDS) {
    start(_i);
    ruda_call call;
    uint64_t *scratch;
    OK(ruda_call_begin(stream, &module, &call));
    for (Form form = PLAIN; form <= KEPT; form++) {
        FAILS(take(&call, form, 0, 1ULL << 61, &scratch), RUDA_ERROR_OUT_OF_MEMORY, "2305843009213693952 elements");
        FAILS(take(&call, form, 0, 1ULL << 50, &scratch), RUDA_ERROR_OUT_OF_MEMORY, "out of memory");
        OK(take(&call, form, 0, 0, &scratch));
        ck_assert_ptr_nonnull(scratch);
    }
    OK(ruda_call_end(&call, RUDA_OK));
    ck_assert_uint_eq(count(ZEROED, 0, 9), 1);
    finish();
}

TEST_LOOP(two_wraps_of_one_stream_share_no_scratch, GPU_KINDS) {
    start(_i);
    ruda_stream *wrap;
    OK(ruda_stream_wrap(device, ruda_stream_native(stream), &wrap));
    ck_assert_ptr_ne(count_in(stream, PLAIN, 0, 1, result), count_in(wrap, PLAIN, 0, 1, result));
    ck_assert_ptr_ne(count_in(stream, KEPT, 1, 1, result), count_in(wrap, KEPT, 1, 1, result));
    ruda_stream_release(wrap);
    ck_assert_uint_eq(count(KEPT, 1, 1), 2);
    finish();
}

static FakeGraph *capture_count(Form form, uint64_t **scratch) {
    void *native = ruda_stream_native(stream);
    OK(ruda_sync(stream));
    fake_begin_capture(native);
    *scratch = count_in(stream, form, 1, 10, result);
    return fake_end_capture(native);
}

TEST_LOOP(a_first_call_can_be_captured_as_one_node, GPU_KINDS) {
    start(_i);
    uint64_t *scratch;
    FakeGraph *graph = capture_count(KEPT, &scratch);
    ck_assert_int_eq(fake_graph_nodes(graph), 1);
    for (uint64_t replay = 1; replay <= 3; replay++) {
        fake_replay(graph);
        ck_assert_uint_eq(word_at(stream, result), replay);
    }
    ck_assert_int_eq(fake_graph_nodes(capture_count(PLAIN, &scratch)), 1);
    finish();
}

TEST_LOOP(a_graph_keeps_scratch_of_its_own, GPU_KINDS) {
    start(_i);
    uint64_t *first, *second;
    FakeGraph *graph = capture_count(ZEROED, &first);
    capture_count(ZEROED, &second);
    ck_assert_ptr_ne(first, second);
    ck_assert_ptr_ne(first, count_in(stream, ZEROED, 0, 10, result));
    use_growing_pieces();
    OK(ruda_stream_trim(stream));
    OK(ruda_sync(stream));
    fake_replay(graph);
    ck_assert_uint_eq(word_at(stream, result), 1);
    finish();
}

TEST_LOOP(a_graph_keeps_the_arenas_that_it_outgrew, GPU_KINDS) {
    start(_i);
    OK(ruda_sync(stream));
    fake_begin_capture(ruda_stream_native(stream));
    use_growing_pieces();
    FakeGraph *graph = fake_end_capture(ruda_stream_native(stream));
    OK(ruda_sync(stream));
    fake_replay(graph);
    ck_assert_uint_eq(word_at(stream, result), 10);
    finish();
}

TEST(the_scratch_of_a_destroyed_graph_is_reused_or_freed) {
    start(KIND_CUDA);
    uint64_t *first, *second;
    fake_graph_destroy(capture_count(KEPT, &first));
    int live = fake.live;
    FakeGraph *graph = capture_count(ZEROED, &first);
    ck_assert_int_eq(fake.live, live);
    fake_graph_destroy(graph);

    fake_begin_capture(ruda_stream_native(stream));
    second = count_in(stream, ZEROED, 0, 10, result);
    graph = fake_end_capture(ruda_stream_native(stream));
    ck_assert_ptr_eq(first, second);
    OK(ruda_sync(stream));
    fake_replay(graph);
    ck_assert_uint_eq(word_at(stream, result), 1);
    fake_graph_destroy(graph);
    OK(ruda_stream_trim(stream));
    ck_assert_int_eq(fake.live, live - 1);
    finish();
}

TEST_LOOP(a_wrap_made_and_released_in_a_capture_still_serves_the_graph, GPU_KINDS) {
    start(_i);
    OK(ruda_sync(stream));
    void *native = fake_stream_create();
    fake_begin_capture(native);
    ruda_stream *wrap;
    OK(ruda_stream_wrap(device, native, &wrap));
    count_in(wrap, KEPT, 1, 10, result);
    ruda_stream_release(wrap);
    FakeGraph *graph = fake_end_capture(native);
    fake_stream_destroy(native);
    fake_replay(graph);
    ck_assert_int_eq(fake_graph_nodes(graph), 1);
    ck_assert_uint_eq(word_at(stream, result), 1);
    finish();
}

TEST_LOOP(waiting_is_refused_without_spoiling_a_capture, GPU_KINDS) {
    start(_i);
    ruda_stream *other;
    OK(ruda_stream_create(device, &other));
    void *native = ruda_stream_native(other);
    uint64_t word = 0;
    fake_begin_capture(native);
    FAILS(ruda_sync(other), RUDA_ERROR_UNSUPPORTED, "being captured");
    FAILS(ruda_upload(other, result, &word, sizeof word), RUDA_ERROR_UNSUPPORTED, "cannot upload");
    FAILS(ruda_download(other, &word, result, sizeof word), RUDA_ERROR_UNSUPPORTED, "cannot download");
    ck_assert_uint_eq(count(KEPT, 1, 1), 1); // other streams carry on
    ck_assert_int_eq(fake_graph_nodes(fake_end_capture(native)), 0);
    finish();
}

TEST(a_tensor_map_is_refused_without_spoiling_a_capture) {
    start(KIND_CUDA);
    ruda_tensor tensor = {result, RUDA_U8, 1, {16}, {1}};
    void *map = &map;
    fake_begin_capture(ruda_stream_native(stream));
    FAILS(ruda_tensor_map_create(stream, &tensor, &(ruda_tensor_map_options){.box = {16}}, &map),
          RUDA_ERROR_UNSUPPORTED, "A stream cannot make a tensor map while it is being captured");
    ck_assert_ptr_null(map);
    ck_assert_int_eq(fake_graph_nodes(fake_end_capture(ruda_stream_native(stream))), 0);
    finish();
}

TEST_LOOP(freeing_with_no_pool_is_refused_without_spoiling_a_capture, GPU_KINDS) {
    fake.has_pools = false;
    start(_i);
    fake_begin_capture(ruda_stream_native(stream));
    FAILS(ruda_free(stream, result), RUDA_ERROR_UNSUPPORTED, "cannot free memory");
    ck_assert_int_eq(fake_graph_nodes(fake_end_capture(ruda_stream_native(stream))), 0);
    finish();
}
