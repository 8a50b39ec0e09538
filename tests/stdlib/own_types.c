// The primitives from `.rk`: with a struct, closures, and an operator that does not commute.
#include "own_types.h"
#include "mirrors.h"

typedef own_types_Affine Affine;

static Affine then(Affine a, Affine b) {
    return (Affine){a.scale * b.scale, (a.shift * b.scale) + b.shift, a.count + b.count};
}

typedef struct {
    size_t len;
    Affine *x, *wanted, *on_device, *out;
    uint16_t *keys, *keys_on_device;
    int64_t *count;
} Case;

// Keys come in runs, and are below `len`.
static Case random_case(Random *random, int number) {
    Case c = {.len = random_between(random, 1, number % 3 ? budget() : 100)};
    c.x = (Affine *)random_words(random, 3 * c.len);
    c.wanted = memset(malloc(c.len * sizeof(Affine)), DEVICE_FILL, c.len * sizeof(Affine));
    c.keys = malloc(c.len * sizeof *c.keys);
    for (size_t i = 0; i < c.len; i++) {
        c.x[i].scale |= 1;
        c.keys[i] = i == 0 || one_in(random, 1 << (2 * number)) ? random_bits(random) % c.len : c.keys[i - 1];
    }
    c.on_device = upload(c.x, c.len * sizeof(Affine));
    c.out = device_alloc(c.len * sizeof(Affine));
    c.keys_on_device = upload(c.keys, c.len * sizeof *c.keys);
    c.count = device_alloc(sizeof *c.count);
    return c;
}

static void expect_bytes(const void *on_device, const void *wanted, size_t bytes) {
    void *found = malloc(bytes + 1);
    download(found, on_device, bytes);
    ck_assert(memcmp(found, wanted, bytes) == 0);
    free(found);
}

static void finish(Case *c, const Affine *out) {
    expect_bytes(out, c->wanted, c->len * sizeof(Affine));
    free(c->x);
    free(c->wanted);
    free(c->keys);
}

TEST_LOOP(partition_in_place, 4) {
    Random random = {_i};
    Case c = random_case(&random, _i);
    uint32_t limit = random_bits(&random);
    OK(own_types_partition(stream, c.on_device, c.len, limit, c.on_device, c.len, c.out, c.len, c.count, 1));
    size_t kept = 0;
    for (size_t i = 0; i < c.len; i++) {
        *(c.x[i].shift < limit ? &c.x[kept] : &c.wanted[i - kept]) = c.x[i];
        kept += c.x[i].shift < limit;
    }
    expect_count(c.count, (int64_t)kept);
    expect_bytes(c.on_device, c.x, c.len * sizeof(Affine));
    finish(&c, c.out);
}

TEST_LOOP(reduce_by_key_keeps_the_order, 9) {
    Random random = {_i};
    Case c = random_case(&random, _i);
    uint16_t *keys = device_alloc(c.len * sizeof *keys);
    OK(own_types_compose(stream, c.keys_on_device, c.len, c.on_device, c.len, keys, c.len, c.out, c.len, c.count, 1));
    size_t runs = 0;
    for (size_t i = 0; i < c.len; i++) {
        bool is_head = i == 0 || c.keys[i] != c.keys[runs - 1];
        runs += is_head;
        c.wanted[runs - 1] = is_head ? c.x[i] : then(c.wanted[runs - 1], c.x[i]);
        c.keys[runs - 1] = c.keys[i];
    }
    expect_count(c.count, (int64_t)runs);
    expect_bytes(keys, c.keys, runs * sizeof *keys);
    finish(&c, c.out);
}

TEST_LOOP(each_run_is_scanned_from_the_seed, 9) {
    Random random = {_i};
    Case c = random_case(&random, _i);
    OK(own_types_scan_from(stream, c.on_device, 1, c.keys_on_device, c.len, c.on_device, c.len, c.out, c.len));
    for (size_t i = 0; i < c.len; i++)
        c.wanted[i] = i == 0 || c.keys[i] != c.keys[i - 1] ? c.x[0] : then(c.wanted[i - 1], c.x[i - 1]);
    finish(&c, c.out);
}

TEST_LOOP(updates_keep_the_order, 9) {
    Random random = {_i};
    Case c = random_case(&random, _i);
    Affine *x = upload(c.x, c.len * sizeof *x);
    size_t updates = _i % 2 ? c.len : c.len / 5;
    OK(own_types_compose_at(stream, x, c.len, c.keys_on_device, updates, c.on_device, updates));
    memcpy(c.wanted, c.x, c.len * sizeof *x);
    for (size_t i = 0; i < updates; i++)
        c.wanted[c.keys[i]] = then(c.wanted[c.keys[i]], c.x[i]);
    finish(&c, x);
}

TEST(take_moves_structs) {
    Random random = {1};
    Case c = random_case(&random, 1);
    ruda_tensor in = vector_of(c.on_device, RUDA_OPAQUE, (int64_t)c.len, 1), out = in;
    ruda_tensor indices = vector_of(c.keys_on_device, RUDA_U16, (int64_t)c.len, 1);
    out.data = c.out;
    OK(own_types_take(stream, &in, &indices, &out, 0));
    for (size_t i = 0; i < c.len; i++)
        c.wanted[i] = c.x[c.keys[i]];
    finish(&c, c.out);
}

TEST_LOOP(three_inputs_in_any_layouts, 60) {
    Random random = {1700 + _i};
    ruda_tensor shape = any_shape(&random, 0, budget());
    Mirror a = input_of(&random, shape, RUDA_U32, _i % 4 ? BROADCAST : STRIDED, ANY_BITS);
    Mirror b = input_of(&random, shape, RUDA_U8, BROADCAST, ANY_BITS);
    Mirror c = input_of(&random, shape, RUDA_U64, BROADCAST, ANY_BITS);
    Mirror out = _i % 4 ? output_of(&random, shape, RUDA_U32, STRIDED) : a;
    OK(own_types_mix(stream, ON_DEVICE(a), ON_DEVICE(b), ON_DEVICE(c), ON_DEVICE(out)));
    for (int64_t i = 0; i < count_of(&shape); i++)
        set(&out, i, (get(&a, i) * 3) + (get(&b, i) * 5) + (bits_of(get(&c, i)) >> 32));
    expect_mirrored(&out, "out");
    release(&b);
    release(&c);
    if (_i % 4)
        release(&a);
}

TEST(search_by_a_field) {
    const Affine table[] = {{9, 9, 2}, {1, 1, 5}, {5, 5, 5}, {0, 0, 8}};
    const uint32_t values[] = {0, 5, 6, 9};
    const int64_t wanted[] = {0, 1, 3, 4};
    int64_t *out = device_alloc(sizeof wanted);
    OK(own_types_place(stream, upload(table, sizeof table), 4, upload(values, sizeof values), 4, out, 4));
    expect_bytes(out, wanted, sizeof wanted);
}

TEST(lengths_pass_from_call_to_call) {
    Random random = {1};
    size_t len = budget(), odd = 0;
    uint32_t *x = random_words(&random, len), *out = device_alloc(len * sizeof *out);
    int64_t wanted[8] = {0}, *digits = device_alloc(sizeof wanted), *count = device_alloc(sizeof *count);
    OK(own_types_chain(stream, upload(x, len * sizeof *x), len, out, len, digits, 8, count, 1));
    for (size_t i = 0; i < len; i++) {
        if (x[i] % 2 == 1 && x[i] % 10 < 8)
            wanted[x[i] % 10]++;
        if (x[i] % 2 == 1)
            x[odd++] = 2 * x[i];
    }
    memset(x + odd, DEVICE_FILL, (len - odd) * sizeof *x);
    expect_count(count, (int64_t)odd);
    expect_bytes(digits, wanted, sizeof wanted);
    expect_bytes(out, x, len * sizeof *x);
    free(x);
}
