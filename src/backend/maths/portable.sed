# Turns libclc's functions, built for NVPTX, into IR that gives the same bits on every target.

/^(source_filename|target |![a-z])/d
s/ "(target-features|frame-pointer)"="[^"]*"//g

# OpenCL lets a back end approximate these; we do not.
s/@llvm\.fmuladd\./@llvm.fma./
s/, !fpmath ![0-9]+//
s/ arcp afn / /
/^declare .*@llvm\.fma\./d

# libclc converts numbers that are out of range, and f64 sinh and cosh then index a table with the result.
s/fptosi float (%[^ ]+) to (i[0-9]+)/call \2 @llvm.fptosi.sat.\2.f32(float \1)/
s/fptosi double (%[^ ]+) to (i[0-9]+)/call \2 @llvm.fptosi.sat.\2.f64(double \1)/
s/ nsw / /

# Units index the tables at different places, which NVIDIA's constant memory would serve one by one.
s/addrspace\(4\)/addrspace(1)/g

# LLVM knows OpenCL's names, and on AMDGPU rewrites calls to them. No name in a program has a dot.
s/@_Z[0-9]([a-z0-9]+)(ff|fi)\(float ([^)]*,)/@maths.\1.f32(float \3/
s/@_Z[0-9]([a-z0-9]+)(dd|di)\(double ([^)]*,)/@maths.\1.f64(double \3/
s/@_Z[0-9]([a-z0-9]+)f\(/@maths.\1.f32(/
s/@_Z[0-9]([a-z0-9]+)d\(/@maths.\1.f64(/
