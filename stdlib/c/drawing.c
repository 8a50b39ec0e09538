// Random numbers: from a dtype to its instance.
#include "drawing.h"
#include "operands.h"

static ruda_status check(ruda_stream *stream, const char *function, const ruda_tensor *out, Dtypes allowed,
                         unsigned flags) {
    TRY(check_dtype(stream, function, "out", out, allowed));
    TRY(check_contiguous(stream, function, "out", out));
    return check_no_flags(stream, function, flags);
}

static __typeof__(drawing_floats_f32) *const floats[] = {FLOATS(drawing_floats)};

ruda_status ruda_random_uniform(ruda_stream *stream, uint64_t seed, uint64_t sequence, const ruda_tensor *out,
                                unsigned flags) {
    TRY(check(stream, __func__, out, ANY_FLOAT, flags));
    return floats[out->dtype](stream, seed, sequence, out, false);
}

ruda_status ruda_random_normal(ruda_stream *stream, uint64_t seed, uint64_t sequence, const ruda_tensor *out,
                               unsigned flags) {
    TRY(check(stream, __func__, out, ANY_FLOAT, flags));
    return floats[out->dtype](stream, seed, sequence, out, true);
}

ruda_status ruda_random_integers(ruda_stream *stream, uint64_t seed, uint64_t sequence, int64_t low, int64_t high,
                                 const ruda_tensor *out, unsigned flags) {
    static __typeof__(drawing_integers_8) *const instances[] = {INTEGERS(drawing_integers)};
    TRY(check(stream, __func__, out, ANY_INTEGER, flags));
    // Counted from the dtype's least value, they can be compared whatever its sign.
    uint64_t first = (uint64_t)low + dtype_sign_bit(out->dtype), last = (uint64_t)high + dtype_sign_bit(out->dtype);
    uint64_t greatest = out->dtype == RUDA_BOOL ? 1 : (2 * dtype_top_bit(out->dtype)) - 1;
    if (first > last || last > greatest)
        return REFUSE("the integers from %lld to %lld are no range of %s", (long long)low, (long long)high,
                      ruda_dtype_name(out->dtype));
    ruda_tensor to = tensor_bits(out);
    return instances[to.dtype](stream, seed, sequence, (uint64_t)low, last - first, &to);
}
