// Tensors on the device, each with a mirror on the host. A reference writes into an output's mirror, and then the two
// must agree: in their gaps too.
#pragma once

#include "ranks.h"

typedef struct {
    View view;
    void *buffer;
    char *host;
} Mirror;

#define ON_DEVICE(mirror) (&(mirror).view.tensor)

typedef enum { DENSE, STRIDED, BROADCAST } Strides;

static inline int64_t count_of(const ruda_tensor *tensor) {
    int64_t count = 1;
    for (int axis = 0; axis < tensor->rank; axis++)
        count *= tensor->shape[axis];
    return count;
}

static inline ruda_tensor shape_of(int64_t length) {
    return (ruda_tensor){.rank = 1, .shape = {length}};
}

// The most elements that a test should take.
static inline int64_t budget(void) {
    return device_is_gpu() ? 3000000 : strcmp(device_name, "cpu") == 0 ? 200000 : 12000;
}

static inline ruda_dtype random_dtype(Random *random, ruda_dtype first, ruda_dtype last) {
    return (ruda_dtype)random_between(random, first, last);
}

// Now and then it is empty.
static inline ruda_tensor any_shape(Random *random, int least_rank, int64_t most) {
    ruda_tensor shape = {0};
    do
        random_shape(random, &shape, most);
    while (shape.rank < least_rank);
    if (shape.rank == 1 && one_in(random, 2))
        shape.shape[0] = random_between(random, 1, most);
    if (shape.rank > 0 && one_in(random, 20))
        shape.shape[random_between(random, 0, shape.rank - 1)] = 0;
    return shape;
}

// It is filled with DEVICE_FILL, and not yet on the device.
static inline Mirror mirror_of(Random *random, ruda_tensor shape, ruda_dtype dtype, Strides strides) {
    Mirror mirror = {.view.tensor = shape};
    View *view = &mirror.view;
    if (strides == DENSE || count_of(&shape) == 0) {
        int64_t pitch = 1;
        for (int axis = shape.rank - 1; axis >= 0; pitch *= shape.shape[axis--])
            view->tensor.strides[axis] = pitch;
        view->origin = one_in(random, 3) ? random_between(random, 1, 17) : 0;
        view->span = view->origin + pitch + 1;
    } else {
        random_strides(random, view, strides == BROADCAST);
    }
    view->tensor.dtype = dtype;
    mirror.host = memset(malloc(view->span * ruda_dtype_size(dtype)), DEVICE_FILL, view->span * ruda_dtype_size(dtype));
    return mirror;
}

static inline void send(Mirror *mirror) {
    mirror->buffer = place_view(&mirror->view, mirror->view.tensor.dtype, mirror->host);
}

static inline Mirror output_of(Random *random, ruda_tensor shape, ruda_dtype dtype, Strides strides) {
    Mirror mirror = mirror_of(random, shape, dtype, strides);
    send(&mirror);
    return mirror;
}

static inline Mirror input_of(Random *random, ruda_tensor shape, ruda_dtype dtype, Strides strides, Fill fill) {
    Mirror mirror = mirror_of(random, shape, dtype, strides);
    free(mirror.host);
    mirror.host = random_elements(random, dtype, mirror.view.span, fill);
    send(&mirror);
    return mirror;
}

// The mirror's element at a row-major position.
static inline char *place_of(const Mirror *mirror, int64_t position) {
    const ruda_tensor *tensor = &mirror->view.tensor;
    int64_t at = mirror->view.origin;
    for (int axis = tensor->rank - 1; axis >= 0; position /= tensor->shape[axis--])
        at += position % tensor->shape[axis] * tensor->strides[axis];
    return mirror->host + (at * ruda_dtype_size(tensor->dtype));
}

static inline Number get(const Mirror *mirror, int64_t position) {
    return load(mirror->view.tensor.dtype, place_of(mirror, position), 0);
}

// Integers wrap.
static inline void set(const Mirror *mirror, int64_t position, Number value) {
    ruda_dtype dtype = mirror->view.tensor.dtype;
    if (is_float(dtype)) {
        store_float(dtype, place_of(mirror, position), 0, (double)value);
    } else {
        uint64_t bits = dtype == RUDA_BOOL ? value != 0 : bits_of(value);
        memcpy(place_of(mirror, position), &bits, ruda_dtype_size(dtype));
    }
}

static inline void assign(const Mirror *to, int64_t position, const Mirror *from, int64_t from_position) {
    memmove(place_of(to, position), place_of(from, from_position), ruda_dtype_size(to->view.tensor.dtype));
}

static inline void release(Mirror *mirror) {
    device_free(mirror->buffer);
    free(mirror->host);
}

// Releases it too. Any NaN stands for any other.
static inline void expect_mirrored(Mirror *mirror, const char *what) {
    ruda_dtype dtype = mirror->view.tensor.dtype;
    size_t size = ruda_dtype_size(dtype);
    char *found = fetch_view(&mirror->view, mirror->buffer);
    for (int64_t at = 0; at < mirror->view.span; at++) {
        if (memcmp(found + (at * size), mirror->host + (at * size), size) == 0)
            continue;
        Number got = load(dtype, found, at), wanted = load(dtype, mirror->host, at);
        if (!isnan(got) || !isnan(wanted))
            ck_abort_msg("%s, of %s, %s: %Lg at %ld should be %Lg", what, ruda_dtype_name(dtype),
                         describe_layout(&(Layout){.in = mirror->view}), got, (long)at, wanted);
    }
    free(found);
    free(mirror->host);
}

static inline void expect_count(const int64_t *on_device, int64_t wanted) {
    int64_t count;
    download(&count, on_device, sizeof count);
    ck_assert_int_eq(count, wanted);
}

// Half of the time a length on the device, which shortens `*count`; else NULL.
static inline const int64_t *random_device_length(Random *random, int64_t *count) {
    if (one_in(random, 2))
        return NULL;
    int64_t length = random_between(random, -1 - (*count / 8), *count + (*count / 8) + 1);
    *count = length < 0 ? 0 : length < *count ? length : *count;
    return upload(&length, sizeof length);
}

// Elements that every order combines exactly, in every dtype's accumulator.
static inline Mirror exact_input(Random *random, ruda_tensor shape, ruda_dtype dtype, Strides strides, ruda_op op) {
    Mirror mirror = mirror_of(random, shape, dtype, strides);
    for (int64_t i = 0; i < count_of(&shape); i++) {
        Number value = op == RUDA_PROD ? (one_in(random, 3) ? -1 : 1) : (Number)random_between(random, -4, 4);
        bool is_nan = is_float(dtype) && one_in(random, 5000);
        set(&mirror, i, is_nan ? NAN : dtype == RUDA_BOOL ? one_in(random, 2) : value);
    }
    send(&mirror);
    return mirror;
}

static inline Number combined(ruda_op op, ruda_dtype dtype, Number a, Number b) {
    if (op == RUDA_REPLACE)
        return b;
    if (op == RUDA_MIN || op == RUDA_MAX)
        return isnan(b) || (op == RUDA_MIN ? b < a : b > a) ? b : a;
    if (is_float(dtype) || dtype == RUDA_BOOL)
        return op == RUDA_SUM ? a + b : a * b;
    return wrap(dtype, op == RUDA_SUM ? bits_of(a) + bits_of(b) : bits_of(a) * bits_of(b));
}
