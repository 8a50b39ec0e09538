// What the C entry points share: names for messages, and the ways in which dtypes share an instance.
#pragma once

#include <ruda/module.h>
#include <ruda/std.h>
#include <stdbool.h>

// "RUDA_SUM" and so on; NULL for what is not an operation.
const char *op_name(ruda_op op);

bool dtype_is_float(ruda_dtype dtype); // f16, bf16, f32 or f64
bool dtype_is_signed_integer(ruda_dtype dtype);

// The unsigned integer of the same size.
ruda_dtype dtype_bits(ruda_dtype dtype);

// The dtype that instances take in its place: a float's own, and otherwise `dtype_bits`.
ruda_dtype dtype_shared(ruda_dtype dtype);

uint64_t dtype_top_bit(ruda_dtype dtype);
uint64_t dtype_sign_bit(ruda_dtype dtype); // 0 unless it is a signed integer
uint64_t dtype_infinity(ruda_dtype dtype); // 0 unless it is a float

// Rows of a table that is indexed by `dtype_shared`.
#define NARROW(stem) [RUDA_U8] = stem##_8, [RUDA_U16] = stem##_16, [RUDA_U32] = stem##_32
#define INTEGERS(stem) NARROW(stem), [RUDA_U64] = stem##_64
#define HALVES(stem) [RUDA_F16] = stem##_f16, [RUDA_BF16] = stem##_bf16
#define FLOATS(stem) HALVES(stem), [RUDA_F32] = stem##_f32, [RUDA_F64] = stem##_f64

// Calls STEM_f32, STEM_f64, or for halves the instance of std::c::support::halves that gives the dtype of `out`.
#define CALL_FOR_FLOATS(stem, stream, in, out, ...)                                                                    \
    ((in)->dtype == RUDA_F32   ? stem##_f32(stream, in, out, __VA_ARGS__)                                              \
     : (in)->dtype == RUDA_F64 ? stem##_f64(stream, in, out, __VA_ARGS__)                                              \
     : (out)->dtype == RUDA_F32                                                                                        \
         ? stem##_widened(stream, AS_BITS(in), out, __VA_ARGS__, (in)->dtype == RUDA_BF16)                             \
         : stem##_halves(stream, AS_BITS(in), AS_BITS(out), __VA_ARGS__, (in)->dtype == RUDA_BF16))

#define AS_BITS(tensor) ((const ruda_tensor[]){tensor_bits(tensor)})

// The same memory as elements of another dtype.
ruda_tensor tensor_as(const ruda_tensor *tensor, ruda_dtype dtype);

// The fields of `std::op::BitOrder` that rank `dtype` for an extreme or its index. Integers then go as `dtype_bits`.
// It cannot rank signed integers for RUDA_MAX_ABS.
typedef struct {
    uint64_t keep, flip;
} OrderMasks;

OrderMasks order_masks(ruda_op op, ruda_dtype dtype);

// Refuses a missing input, and a dtype that no operation takes. `function` is the entry point's name.
ruda_status check_input(ruda_stream *stream, const char *function, const ruda_tensor *in);

// Also refuses an unknown operation, a missing output, and a dtype that the operation does not give.
ruda_status check_operands(ruda_stream *stream, const char *function, ruda_op op, const ruda_tensor *in,
                           const ruda_tensor *out);

// Refuses any of the three that is not a contiguous vector, and offsets that are not i32 or i64.
ruda_status check_segments(ruda_stream *stream, const char *function, const ruda_tensor *in, const ruda_tensor *offsets,
                           const ruda_tensor *out);

ruda_status check_no_flags(ruda_stream *stream, const char *function, unsigned flags);

// The same memory as unsigned integers.
ruda_tensor tensor_bits(const ruda_tensor *tensor);

// Refuses an output that is missing, or whose dtype is not that of its input.
ruda_status check_like(ruda_stream *stream, const char *function, const char *name, const ruda_tensor *out,
                       const char *input_name, const ruda_tensor *in);

// Refuses anything but a vector of stride 1 and of `dtype`.
ruda_status check_dense(ruda_stream *stream, const char *function, const char *name, const ruda_tensor *tensor,
                        ruda_dtype dtype);

typedef enum { ANY_SIZED, ANY_NUMBER, ANY_INTEGER, ANY_FLOAT, ANY_INDEX, ONLY_BOOL } Dtypes;

// Refuses a tensor that is missing, or has another dtype.
ruda_status check_dtype(ruda_stream *stream, const char *function, const char *name, const ruda_tensor *tensor,
                        Dtypes allowed);

// Refuses one that is not row-major without gaps.
ruda_status check_contiguous(ruda_stream *stream, const char *function, const char *name, const ruda_tensor *tensor);

ruda_status check_flags(ruda_stream *stream, const char *function, unsigned flags, unsigned known);

// As the arguments for a slice: a vector that `check_dense` has passed, and one element that may be missing.
#define SLICE(tensor) (tensor)->data, (size_t)(tensor)->shape[0]
#define OPTIONAL(pointer) pointer, (pointer) != NULL

#define REFUSE(...) ruda_stream_fail(stream, RUDA_ERROR_INVALID_ARGUMENT, __VA_ARGS__)

#define TRY(call)                                                                                                      \
    do {                                                                                                               \
        ruda_status status_ = (call);                                                                                  \
        if (status_ != RUDA_OK)                                                                                        \
            return status_;                                                                                            \
    } while (0)
