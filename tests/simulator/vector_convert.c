// Vector instructions that convert to or from a float.
#include "values.h"

#include <math.h>

static inline int64_t saturate(double value, double low, double high) {
    return isnan(value) ? 0 : (int64_t)CLAMPED(value, low, high);
}

static inline uint32_t half_toward_zero(float value) {
    c_F16 nearest = (c_F16)value;
    return bits_F16(nearest) - (fabsf(nearest) > fabsf(value));
}

VECTOR1("v_cvt_f16_u16", F16, U16, (float)a)
VECTOR1("v_cvt_f16_i16", F16, I16, (float)a)
VECTOR1("v_cvt_f32_u32", F32, U32, a)
VECTOR1("v_cvt_f32_i32", F32, I32, a)
VECTOR1("v_cvt_f64_u32", F64, U32, a)
VECTOR1("v_cvt_f64_i32", F64, I32, a)
VECTOR1("v_cvt_f32_ubyte0", F32, U32, a & 0xff)
VECTOR1("v_cvt_f32_ubyte1", F32, U32, a >> 8 & 0xff)
VECTOR1("v_cvt_f32_ubyte2", F32, U32, a >> 16 & 0xff)
VECTOR1("v_cvt_f32_ubyte3", F32, U32, a >> 24)

VECTOR1("v_cvt_u16_f16", U16, F16, saturate((float)a, 0, UINT16_MAX))
VECTOR1("v_cvt_i16_f16", I16, F16, saturate((float)a, INT16_MIN, INT16_MAX))
VECTOR1("v_cvt_u32_f32", U32, F32, saturate(a, 0, UINT32_MAX))
VECTOR1("v_cvt_i32_f32", I32, F32, saturate(a, INT32_MIN, INT32_MAX))
VECTOR1("v_cvt_u32_f64", U32, F64, saturate(a, 0, UINT32_MAX))
VECTOR1("v_cvt_i32_f64", I32, F64, saturate(a, INT32_MIN, INT32_MAX))
VECTOR1("v_cvt_floor_i32_f32 v_cvt_flr_i32_f32", I32, F32, saturate(floorf(a), INT32_MIN, INT32_MAX))
VECTOR1("v_cvt_nearest_i32_f32 v_cvt_rpi_i32_f32", I32, F32, saturate(floorf(a + 0.5F), INT32_MIN, INT32_MAX))

VECTOR1("v_cvt_f16_f32", F16, F32, a)
VECTOR1("v_cvt_f32_f16", F32, F16, a)
VECTOR1("v_cvt_hi_f32_f16", F32, U32, from_F16(a >> 16)) // only as a scalar instruction
VECTOR1("v_cvt_f32_bf16", U32, U16, (uint32_t)a << 16)
VECTOR1("v_cvt_f32_f64", F32, F64, a)
VECTOR1("v_cvt_f64_f32", F64, F32, a)

VECTOR2("v_pack_b32_f16", U32, F16, F16, bits_F16(a) | (uint32_t)bits_F16(b) << 16)
VECTOR2("v_cvt_pk_f16_f32", U32, F32, F32, bits_F16((c_F16)a) | (uint32_t)bits_F16((c_F16)b) << 16)
VECTOR2("v_cvt_pk_bf16_f32", U32, F32, F32, nearest_bf16(a) | nearest_bf16(b) << 16)
VECTOR2("v_cvt_pk_rtz_f16_f32 v_cvt_pkrtz_f16_f32", U32, F32, F32, half_toward_zero(a) | half_toward_zero(b) << 16)
