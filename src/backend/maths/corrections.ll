; Corrections to libclc. A `maths.` function here replaces libclc's, which it may call as `clc.`.
; Every operation is correctly rounded, so each target gives the same bits.

; ---- exp and exp2 in f32: libclc's flush subnormal results to zero, and pay for a division.

; NaN passes through.
define internal float @clamp.f32(float %x, float %low, float %high) {
  %is_low = fcmp olt float %x, %low
  %raised = select i1 %is_low, float %low, float %x
  %is_high = fcmp ogt float %raised, %high
  %clamped = select i1 %is_high, float %high, float %raised
  ret float %clamped
}

; p * 2^n, where `shifted` is n + 1.5 * 2^23, and so holds n in its low bits. Two factors reach the subnormals.
define internal float @scale.f32(float %p, float %shifted) {
  %bits = bitcast float %shifted to i32
  %exponents = sub i32 %bits, 1262485250 ; n and two biases
  %first = lshr i32 %exponents, 1
  %second = sub i32 %exponents, %first
  %first_bits = shl i32 %first, 23
  %second_bits = shl i32 %second, 23
  %first_factor = bitcast i32 %first_bits to float
  %second_factor = bitcast i32 %second_bits to float
  %half_way = fmul float %p, %first_factor
  %scaled = fmul float %half_way, %second_factor
  ret float %scaled
}

; x = n ln 2 + r, with ln 2 in two parts; then Taylor's series for e^r, with coefficients 1 / k!.
define float @maths.exp.f32(float %any) {
  %x = call float @clamp.f32(float %any, float -104.0, float 89.0)
  %shifted = call float @llvm.fma.f32(float %x, float 0x3FF7154760000000, float 12582912.0)
  %n = fsub float %shifted, 12582912.0
  %rough = call float @llvm.fma.f32(float %n, float 0xBFE62E4300000000, float %x)
  %r = call float @llvm.fma.f32(float %n, float 0x3E205C6100000000, float %rough)
  %p6 = call float @llvm.fma.f32(float 0x3F2A01A020000000, float %r, float 0x3F56C16C20000000)
  %p5 = call float @llvm.fma.f32(float %p6, float %r, float 0x3F81111120000000)
  %p4 = call float @llvm.fma.f32(float %p5, float %r, float 0x3FA5555560000000)
  %p3 = call float @llvm.fma.f32(float %p4, float %r, float 0x3FC5555560000000)
  %p2 = call float @llvm.fma.f32(float %p3, float %r, float 0.5)
  %p1 = call float @llvm.fma.f32(float %p2, float %r, float 1.0)
  %p0 = call float @llvm.fma.f32(float %p1, float %r, float 1.0)
  %result = call float @scale.f32(float %p0, float %shifted)
  ret float %result
}

; x = n + r; then Taylor's series for 2^r, with coefficients (ln 2)^k / k!.
define float @maths.exp2.f32(float %any) {
  %x = call float @clamp.f32(float %any, float -151.0, float 129.0)
  %shifted = fadd float %x, 12582912.0
  %n = fsub float %shifted, 12582912.0
  %r = fsub float %x, %n
  %p6 = call float @llvm.fma.f32(float 0x3EEFFCBFC0000000, float %r, float 0x3F24309120000000)
  %p5 = call float @llvm.fma.f32(float %p6, float %r, float 0x3F55D87FE0000000)
  %p4 = call float @llvm.fma.f32(float %p5, float %r, float 0x3F83B2AB60000000)
  %p3 = call float @llvm.fma.f32(float %p4, float %r, float 0x3FAC6B08E0000000)
  %p2 = call float @llvm.fma.f32(float %p3, float %r, float 0x3FCEBFBE00000000)
  %p1 = call float @llvm.fma.f32(float %p2, float %r, float 0x3FE62E4300000000)
  %p0 = call float @llvm.fma.f32(float %p1, float %r, float 1.0)
  %result = call float @scale.f32(float %p0, float %shifted)
  ret float %result
}

; ---- fmod in f32: libclc's takes a subnormal divisor for a normal one.

declare float @clc.fmod.f32(float, float)

; Reduces by 2^24 y, which is normal and a multiple of y, then again with everything scaled by 2^24.
define float @maths.fmod.f32(float %x, float %y) {
  %is_subnormal = call i1 @llvm.is.fpclass.f32(float %y, i32 144)
  %larger = fmul float %y, 16777216.0
  %divisor = select i1 %is_subnormal, float %larger, float %y
  %rest = call float @clc.fmod.f32(float %x, float %divisor)
  br i1 %is_subnormal, label %again, label %done
again:
  %larger_rest = fmul float %rest, 16777216.0
  %larger_result = call float @clc.fmod.f32(float %larger_rest, float %larger)
  %result = fmul float %larger_result, 0x3E70000000000000
  ret float %result
done:
  ret float %rest
}

; ---- pow in f64: libclc's overflows inside on a huge exponent. From 2^64 on, all exponents give the same.

declare double @clc.pow.f64(double, double)

define double @maths.pow.f64(double %x, double %y) {
  %size = call double @llvm.fabs.f64(double %y)
  %is_huge = fcmp ogt double %size, 0x43F0000000000000
  %limit = call double @llvm.copysign.f64(double 0x43F0000000000000, double %y)
  %exponent = select i1 %is_huge, double %limit, double %y
  %result = call double @clc.pow.f64(double %x, double %exponent)
  ret double %result
}

; ---- These lose the sign of -0 in f64.

define internal double @keep_zero(double %x, double %result) {
  %is_zero = fcmp oeq double %x, 0.0
  %kept = select i1 %is_zero, double %x, double %result
  ret double %kept
}

declare double @clc.expm1.f64(double)
define double @maths.expm1.f64(double %x) {
  %result = call double @clc.expm1.f64(double %x)
  %kept = call double @keep_zero(double %x, double %result)
  ret double %kept
}

declare double @clc.erf.f64(double)
define double @maths.erf.f64(double %x) {
  %result = call double @clc.erf.f64(double %x)
  %kept = call double @keep_zero(double %x, double %result)
  ret double %kept
}

declare double @clc.sin.f64(double)
define double @maths.sin.f64(double %x) {
  %result = call double @clc.sin.f64(double %x)
  %kept = call double @keep_zero(double %x, double %result)
  ret double %kept
}

declare double @clc.tan.f64(double)
define double @maths.tan.f64(double %x) {
  %result = call double @clc.tan.f64(double %x)
  %kept = call double @keep_zero(double %x, double %result)
  ret double %kept
}

declare double @clc.asin.f64(double)
define double @maths.asin.f64(double %x) {
  %result = call double @clc.asin.f64(double %x)
  %kept = call double @keep_zero(double %x, double %result)
  ret double %kept
}

declare double @clc.atan.f64(double)
define double @maths.atan.f64(double %x) {
  %result = call double @clc.atan.f64(double %x)
  %kept = call double @keep_zero(double %x, double %result)
  ret double %kept
}

; ---- erfc in f32: libclc's gives 0 where the result is subnormal.

declare float @clc.erfc.f32(float)
declare double @maths.erfc.f64(double)
define float @maths.erfc.f32(float %x) {
  %is_far = fcmp ogt float %x, 9.0
  br i1 %is_far, label %far, label %near
near:
  %result = call float @clc.erfc.f32(float %x)
  ret float %result
far:
  %wide = fpext float %x to double
  %tail = call double @maths.erfc.f64(double %wide)
  %rounded = fptrunc double %tail to float
  ret float %rounded
}

; ---- lgamma in f32: libclc's keeps the sign of -infinity.

declare float @clc.lgamma.f32(float)
define float @maths.lgamma.f32(float %x) {
  %result = call float @clc.lgamma.f32(float %x)
  %is_endless = fcmp oeq float %x, 0xFFF0000000000000
  %mended = select i1 %is_endless, float 0x7FF0000000000000, float %result
  ret float %mended
}
