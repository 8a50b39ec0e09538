; Corrections to libclc. A `maths.` function here replaces libclc's, which it may call as `clc.`.
; Every operation is correctly rounded, so each target gives the same bits.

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
