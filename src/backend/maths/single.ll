; The commonest functions of an f32, in place of libclc's, which pay for divisions and tables. These are polynomials,
; each fitted for the least relative error unless it is Taylor's. Every operation is correctly rounded, so each target
; gives the same bits.
;
; Adding 12583166, which is 1.5 * 2^23 and two exponent biases, rounds a number to a whole one, left in the low bits.

; ---- exp and exp2. libclc's also flush subnormal results to zero.

; NaN passes through.
define internal float @clamp.f32(float %x, float %low, float %high) {
  %is_low = fcmp olt float %x, %low
  %raised = select i1 %is_low, float %low, float %x
  %is_high = fcmp ogt float %raised, %high
  %clamped = select i1 %is_high, float %high, float %raised
  ret float %clamped
}

; p * 2^n, where n is what `shifted` holds. Two factors reach the subnormals; the second is 2^64 or 2^-64.
define internal float @scale.f32(float %p, float %shifted) {
  %is_small = fcmp olt float %shifted, 12583166.0
  %second_bits = select i1 %is_small, i32 528482304, i32 1602224128
  %bits = bitcast float %shifted to i32
  %exponents = shl i32 %bits, 23
  %first_bits = sub i32 %exponents, %second_bits
  %first = bitcast i32 %first_bits to float
  %second = bitcast i32 %second_bits to float
  %half_way = fmul float %p, %first
  %scaled = fmul float %half_way, %second
  ret float %scaled
}

; x = n ln 2 + r, with ln 2 in two parts; then Taylor's series for e^r, with coefficients 1 / k!.
define float @maths.exp.f32(float %any) {
  %x = call float @clamp.f32(float %any, float -104.0, float 89.0)
  %shifted = call float @llvm.fma.f32(float %x, float 0x3FF7154760000000, float 12583166.0)
  %n = fsub float %shifted, 12583166.0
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

; Taylor's series for 2^r, with coefficients (ln 2)^k / k!.
define internal float @two_to_fraction(float %r) {
  %p6 = call float @llvm.fma.f32(float 0x3EEFFCBFC0000000, float %r, float 0x3F24309120000000)
  %p5 = call float @llvm.fma.f32(float %p6, float %r, float 0x3F55D87FE0000000)
  %p4 = call float @llvm.fma.f32(float %p5, float %r, float 0x3F83B2AB60000000)
  %p3 = call float @llvm.fma.f32(float %p4, float %r, float 0x3FAC6B08E0000000)
  %p2 = call float @llvm.fma.f32(float %p3, float %r, float 0x3FCEBFBE00000000)
  %p1 = call float @llvm.fma.f32(float %p2, float %r, float 0x3FE62E4300000000)
  %p0 = call float @llvm.fma.f32(float %p1, float %r, float 1.0)
  ret float %p0
}

define float @maths.exp2.f32(float %any) {
  %x = call float @clamp.f32(float %any, float -151.0, float 129.0)
  %shifted = fadd float %x, 12583166.0
  %n = fsub float %shifted, 12583166.0
  %r = fsub float %x, %n
  %p = call float @two_to_fraction(float %r)
  %result = call float @scale.f32(float %p, float %shifted)
  ret float %result
}

; ---- tanh: a series in x near 0, and from 0.625 on one in e^(-2|x|).

define float @maths.tanh.f32(float %x) {
  %size = call float @llvm.fabs.f32(float %x)
  %square = fmul float %x, %x
  %p3 = call float @llvm.fma.f32(float 0xBF77531520000000, float %square, float 0x3F951FFCE0000000)
  %p2 = call float @llvm.fma.f32(float %p3, float %square, float 0xBFAB8367C0000000)
  %p1 = call float @llvm.fma.f32(float %p2, float %square, float 0x3FC1106FA0000000)
  %p0 = call float @llvm.fma.f32(float %p1, float %square, float 0xBFD5555320000000)
  %cube = fmul float %size, %square
  %near = call float @llvm.fma.f32(float %p0, float %cube, float %size)
  %doubled = fmul float %size, -2.0
  %t = call float @maths.exp.f32(float %doubled)
  %q5 = call float @llvm.fma.f32(float 0xBFE678DEA0000000, float %t, float 0x3FF8382120000000)
  %q4 = call float @llvm.fma.f32(float %q5, float %t, float 0xBFFE4E1BC0000000)
  %q3 = call float @llvm.fma.f32(float %q4, float %t, float 0x3FFFC95980000000)
  %q2 = call float @llvm.fma.f32(float %q3, float %t, float 0xBFFFFC3660000000)
  %q1 = call float @llvm.fma.f32(float %q2, float %t, float 0x3FFFFFDF80000000)
  %q0 = call float @llvm.fma.f32(float %q1, float %t, float 0xBFFFFFFFA0000000)
  %far = call float @llvm.fma.f32(float %q0, float %t, float 1.0)
  %is_near = fcmp olt float %size, 0.625
  %positive = select i1 %is_near, float %near, float %far
  %result = call float @llvm.copysign.f32(float %positive, float %x)
  ret float %result
}

; ---- log and pow

; x = (1 + f) 2^e, for a positive x, where 1 + f is from the number whose bits are `least` to twice that. Gives f and e.
define internal { float, float } @split.f32(float %x, i32 %least) {
  %is_subnormal = fcmp olt float %x, 0x3810000000000000
  %larger = fmul float %x, 8388608.0
  %normal = select i1 %is_subnormal, float %larger, float %x
  %lost = select i1 %is_subnormal, float -23.0, float 0.0
  %bits = bitcast float %normal to i32
  %excess = sub i32 %bits, %least
  %exponent_bits = and i32 %excess, -8388608
  %rest_bits = sub i32 %bits, %exponent_bits
  %rest = bitcast i32 %rest_bits to float
  %f = fsub float %rest, 1.0
  %exponent = sitofp i32 %exponent_bits to float
  %e = call float @llvm.fma.f32(float %exponent, float 0x3E80000000000000, float %lost)
  %with_f = insertvalue { float, float } poison, float %f, 0
  %both = insertvalue { float, float } %with_f, float %e, 1
  ret { float, float } %both
}

define float @maths.log.f32(float %x) {
  %parts = call { float, float } @split.f32(float %x, i32 1059760811) ; 2 / 3
  %f = extractvalue { float, float } %parts, 0
  %e = extractvalue { float, float } %parts, 1
  %p6 = call float @llvm.fma.f32(float 0x3FC1F24520000000, float %f, float 0xBFC3B0E700000000)
  %p5 = call float @llvm.fma.f32(float %p6, float %f, float 0x3FC1EA94A0000000)
  %p4 = call float @llvm.fma.f32(float %p5, float %f, float 0xBFC5038820000000)
  %p3 = call float @llvm.fma.f32(float %p4, float %f, float 0x3FC99D3A80000000)
  %p2 = call float @llvm.fma.f32(float %p3, float %f, float 0xBFD0014500000000)
  %p1 = call float @llvm.fma.f32(float %p2, float %f, float 0x3FD5554FC0000000)
  %p0 = call float @llvm.fma.f32(float %p1, float %f, float 0xBFDFFFFD60000000)
  %tail = fmul float %p0, %f
  %of_rest = call float @llvm.fma.f32(float %tail, float %f, float %f)
  %finite = call float @llvm.fma.f32(float %e, float 0x3FE62E4300000000, float %of_rest)
  %is_finite = fcmp olt float %x, 0x7FF0000000000000
  %positive = select i1 %is_finite, float %finite, float %x
  %is_zero = fcmp oeq float %x, 0.0
  %other = select i1 %is_zero, float 0xFFF0000000000000, float 0x7FF8000000000000
  %is_positive = fcmp ogt float %x, 0.0
  %result = select i1 %is_positive, float %positive, float %other
  ret float %result
}

; For a positive, finite x. log2(1 + f) is a series in s = f / (2 + f). A name that ends in `low` holds what its
; namesake lost to rounding, since y magnifies that.
define internal float @power.f32(float %x, float %y) {
  %parts = call { float, float } @split.f32(float %x, i32 1060439283) ; the root of 1 / 2
  %f = extractvalue { float, float } %parts, 0
  %e = extractvalue { float, float } %parts, 1
  %guess2 = call float @llvm.fma.f32(float 0xBFAD40C040000000, float %f, float 0x3FC066AB80000000)
  %guess1 = call float @llvm.fma.f32(float %guess2, float %f, float 0xBFD0065400000000)
  %guess0 = call float @llvm.fma.f32(float %guess1, float %f, float 0x3FDFFF4B80000000)
  %minus_divisor = fsub float -2.0, %f
  %miss = call float @llvm.fma.f32(float %minus_divisor, float %guess0, float 1.0)
  %inverse = call float @llvm.fma.f32(float %miss, float %guess0, float %guess0)
  %s = fmul float %f, %inverse
  %minus_s = fneg float %s
  %rough = call float @llvm.fma.f32(float %s, float -2.0, float %f)
  %remainder = call float @llvm.fma.f32(float %minus_s, float %f, float %rough)
  %s_low = fmul float %remainder, %inverse

  %square = fmul float %s, %s
  %p2 = call float @llvm.fma.f32(float 0x3FD58910C0000000, float %square, float 0x3FDA5D0420000000)
  %p1 = call float @llvm.fma.f32(float %p2, float %square, float 0x3FE2776E00000000)
  %p0 = call float @llvm.fma.f32(float %p1, float %square, float 0x3FEEC709E0000000)
  %slope = call float @llvm.fma.f32(float %square, float 0x4007154760000000, float 0x4007154760000000)
  %higher = call float @llvm.fma.f32(float %p0, float %square, float 0x3E64AE0C00000000)
  %head = call float @llvm.fma.f32(float %s, float 0x4007154760000000, float %e) ; 2 / ln 2
  %minus_product = fsub float %e, %head
  %head_low = call float @llvm.fma.f32(float %s, float 0x4007154760000000, float %minus_product)
  %corrections = call float @llvm.fma.f32(float %s_low, float %slope, float %head_low)
  %tail = call float @llvm.fma.f32(float %s, float %higher, float %corrections)
  %log = fadd float %head, %tail
  %added = fsub float %log, %head
  %log_low = fsub float %tail, %added

  %z = fmul float %y, %log
  %minus_z = fneg float %z
  %rounding = call float @llvm.fma.f32(float %y, float %log, float %minus_z)
  %z_low = call float @llvm.fma.f32(float %y, float %log_low, float %rounding)
  %clamped = call float @clamp.f32(float %z, float -151.0, float 129.0)
  %is_inside = fcmp oeq float %clamped, %z
  %kept_low = select i1 %is_inside, float %z_low, float 0.0
  %shifted = fadd float %clamped, 12583166.0
  %n = fsub float %shifted, 12583166.0
  %fraction = fsub float %clamped, %n
  %r = fadd float %fraction, %kept_low
  %p = call float @two_to_fraction(float %r)
  %result = call float @scale.f32(float %p, float %shifted)
  ret float %result
}

define float @maths.pow.f32(float %x, float %y) {
entry:
  %size = call float @llvm.fabs.f32(float %x)
  %power = call float @power.f32(float %size, float %y)
  %is_positive = fcmp ogt float %x, 0.0
  %is_finite = fcmp olt float %size, 0x7FF0000000000000
  %is_number = fcmp ord float %power, 0.0
  %is_usual_base = and i1 %is_positive, %is_finite
  %is_usual = and i1 %is_usual_base, %is_number
  br i1 %is_usual, label %usual, label %special, !prof !0
usual:
  ret float %power
special:
  %is_zero = fcmp oeq float %x, 0.0
  %inverts = fcmp olt float %y, 0.0
  %vanishes = xor i1 %is_zero, %inverts
  %limit = select i1 %vanishes, float 0.0, float 0x7FF0000000000000
  %is_nonzero = xor i1 %is_zero, true
  %is_between = and i1 %is_nonzero, %is_finite
  %of_any = select i1 %is_between, float %power, float %limit
  %is_unit = fcmp oeq float %size, 1.0
  %magnitude = select i1 %is_unit, float 1.0, float %of_any
  %whole = call float @llvm.trunc.f32(float %y)
  %is_whole = fcmp oeq float %whole, %y
  %half = fmul float %whole, 0.5
  %whole_half = call float @llvm.trunc.f32(float %half)
  %has_half = fcmp one float %whole_half, %half
  %is_odd = and i1 %is_whole, %has_half
  %sign = select i1 %is_odd, float %x, float 1.0
  %signed = call float @llvm.copysign.f32(float %magnitude, float %sign)
  %is_fraction = xor i1 %is_whole, true
  %is_complex = and i1 %is_between, %is_fraction
  %has_nan = fcmp uno float %x, %y
  %is_undefined = or i1 %is_complex, %has_nan
  %defined = select i1 %is_undefined, float 0x7FF8000000000000, float %signed
  %is_of_one = fcmp oeq float %x, 1.0
  %is_to_zero = fcmp oeq float %y, 0.0
  %is_one = or i1 %is_of_one, %is_to_zero
  %result = select i1 %is_one, float 1.0, float %defined
  ret float %result
}

; ---- sin and cos: x = n pi / 2 + r, and a series in r for each.

; The bits of 2 / pi, after a word of zeros.
@two_over_pi = internal addrspace(1) constant [8 x i32] [i32 u0x00000000, i32 u0xA2F9836E,
  i32 u0x4E441529, i32 u0xFC2757D1, i32 u0xF534DDC0, i32 u0xDB629599, i32 u0x3C439041, i32 u0xFE5163AB]

; 32 of those, from bit `start` on.
define internal i64 @window(i32 %start) {
  %index = lshr i32 %start, 5
  %first = getelementptr inbounds i32, ptr addrspace(1) @two_over_pi, i32 %index
  %second = getelementptr inbounds i32, ptr addrspace(1) %first, i32 1
  %high = load i32, ptr addrspace(1) %first
  %low = load i32, ptr addrspace(1) %second
  %bits = call i32 @llvm.fshl.i32(i32 %high, i32 %low, i32 %start)
  %wide = zext i32 %bits to i64
  ret i64 %wide
}

; x 2 / pi modulo 4, with 62 bits after the point, by Payne and Hanek's method: earlier bits add multiples of 4.
define internal i64 @quarter_turns(float %x) {
  %bits = bitcast float %x to i32
  %fraction = and i32 %bits, 8388607
  %narrow = or i32 %fraction, 8388608
  %significand = zext i32 %narrow to i64
  %top = lshr i32 %bits, 23
  %exponent = and i32 %top, 255
  %start0 = sub i32 %exponent, 120
  %start1 = add i32 %start0, 32
  %start2 = add i32 %start0, 64
  %window0 = call i64 @window(i32 %start0)
  %window1 = call i64 @window(i32 %start1)
  %window2 = call i64 @window(i32 %start2)
  %raised = shl i64 %window0, 32
  %leading = or i64 %raised, %window1
  %head = mul i64 %significand, %leading
  %last = mul i64 %significand, %window2
  %tail = lshr i64 %last, 32
  %turns = add i64 %head, %tail
  %negated = sub i64 0, %turns
  %is_negative = icmp slt i32 %bits, 0
  %signed = select i1 %is_negative, i64 %negated, i64 %turns
  ret i64 %signed
}

; The sine of x plus some quarter turns. Below 2^17, pi / 2 in three parts is exact enough.
define internal float @turned_sine(float %x, i32 %quarters) alwaysinline {
entry:
  %shifted = call float @llvm.fma.f32(float %x, float 0x3FE45F3060000000, float 12582912.0)
  %n = fsub float %shifted, 12582912.0
  %rough = call float @llvm.fma.f32(float %n, float 0xBFF921FB40000000, float %x)
  %finer = call float @llvm.fma.f32(float %n, float 0xBE74442D00000000, float %rough)
  %near_r = call float @llvm.fma.f32(float %n, float 0xBCF84698A0000000, float %finer)
  %near_n = bitcast float %shifted to i32
  %size = call float @llvm.fabs.f32(float %x)
  %is_near = fcmp olt float %size, 131072.0
  br i1 %is_near, label %reduced, label %far, !prof !0
far:
  %turns = call i64 @quarter_turns(float %x)
  %rounded = add i64 %turns, 2305843009213693952
  %wide_n = lshr i64 %rounded, 62
  %far_n = trunc i64 %wide_n to i32
  %fixed_r = shl i64 %turns, 2
  %unscaled_r = sitofp i64 %fixed_r to double
  %wide_r = fmul double %unscaled_r, 0x3BF921FB54442D18 ; pi / 2^65
  %finite_r = fptrunc double %wide_r to float
  %far_r = call float @llvm.fma.f32(float %x, float 0.0, float %finite_r) ; NaN if x is not finite
  br label %reduced
reduced:
  %r = phi float [ %near_r, %entry ], [ %far_r, %far ]
  %own_n = phi i32 [ %near_n, %entry ], [ %far_n, %far ]
  %square = fmul float %r, %r
  %s1 = call float @llvm.fma.f32(float 0xBF2991E1C0000000, float %square, float 0x3F81106CA0000000)
  %s0 = call float @llvm.fma.f32(float %s1, float %square, float 0xBFC5555440000000)
  %cube = call float @llvm.fma.f32(float %r, float %square, float 0.0) ; never -0, so that the sine of -0 is
  %sine = call float @llvm.fma.f32(float %s0, float %cube, float %r)
  %c1 = call float @llvm.fma.f32(float 0x3EF99E0540000000, float %square, float 0xBF56C0C180000000)
  %c0 = call float @llvm.fma.f32(float %c1, float %square, float 0x3FA55554A0000000)
  %half = call float @llvm.fma.f32(float %c0, float %square, float -0.5)
  %cosine = call float @llvm.fma.f32(float %half, float %square, float 1.0)
  %quadrant = add i32 %own_n, %quarters
  %is_odd = trunc i32 %quadrant to i1
  %magnitude = select i1 %is_odd, float %cosine, float %sine
  %top = shl i32 %quadrant, 30
  %sign = and i32 %top, -2147483648
  %bits = bitcast float %magnitude to i32
  %signed = xor i32 %bits, %sign
  %result = bitcast i32 %signed to float
  ret float %result
}

define float @maths.sin.f32(float %x) {
  %result = call float @turned_sine(float %x, i32 0)
  ret float %result
}

define float @maths.cos.f32(float %x) {
  %result = call float @turned_sine(float %x, i32 1)
  ret float %result
}

!0 = !{!"branch_weights", i32 2000, i32 1}
