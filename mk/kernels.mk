# The kernels in examples/kernels: their test, and their benchmark.

KERNEL_STEMS := $(addprefix $(BUILD)/gen/examples/kernels/,histogram matmul quantised rms_norm softmax transpose)

$(KERNEL_STEMS:=.o) $(KERNEL_STEMS:=.h): private OWN_TARGETS = $(SM_90_TARGETS)
$(BUILD)/obj/tests/run/host/kernels.o: $(KERNEL_STEMS:=.h)
$(BUILD)/obj/tests/run/host/kernels.o: private PART_FLAGS = $(TEST_FLAGS) -iquote $(BUILD)/gen/examples/kernels
$(BUILD)/tests/run/host/kernels: $(KERNEL_STEMS:=.o)

$(BUILD)/bench/libkernels.so: bench/kernels/twins.cu $(KERNEL_STEMS:=.o) $(BUILD)/gen/examples/saxpy.o | $(LIBRUDA)
	$(call step,NVCC)
	$(Q)$(NVCC) -O2 -arch=$(CUDA_ARCH) -shared -Xcompiler -fPIC $^ -o $@ -L$(BUILD)/lib -lruda \
	    -Xlinker -rpath,'$$ORIGIN/../lib'

# The plain kernels and their twins, with the same rules for floats on both sides.
PLAIN_LIBRARIES := $(BUILD)/bench/libplain-exact.so $(BUILD)/bench/libplain-fast.so
PLAIN_RUDAC_FLAGS_fast := --fast-math
PLAIN_NVCC_FLAGS_exact := -fmad=false
PLAIN_NVCC_FLAGS_fast := --use_fast_math

$(BUILD)/bench/twins-%.o: bench/kernels/plain.cu
	$(call step,NVCC)
	$(Q)$(NVCC) -O2 -arch=$(CUDA_ARCH) $(PLAIN_NVCC_FLAGS_$*) -Xcompiler -fPIC -c $< -o $@

$(BUILD)/bench/plain-%/plain.o: bench/kernels/plain.rk $(RUDAC) $(wildcard stdlib/*.rk stdlib/*/*.rk)
	$(call step,RUDAC)
	$(Q)$(RUDAC) --stdlib stdlib --target $(CUDA_ARCH) $(PLAIN_RUDAC_FLAGS_$*) $< -o $@

$(PLAIN_LIBRARIES): $(BUILD)/bench/libplain-%.so: $(BUILD)/bench/twins-%.o $(BUILD)/bench/plain-%/plain.o | $(LIBRUDA)
	$(call step,NVCC)
	$(Q)$(NVCC) -arch=$(CUDA_ARCH) -shared $^ -o $@ -L$(BUILD)/lib -lruda \
	    -Xlinker -Bsymbolic,-rpath,'$$ORIGIN/../lib'

# Attention in registers: with no checks and an instruction of its own, with fast maths, and with default settings.
ATTENTION_FLAGS_unchecked := --unchecked --fast-math -D HAS_OWN_EXP=true
ATTENTION_FLAGS_fast := --fast-math
PLAIN_BENCHMARKS := $(BUILD)/bench/libattention.so $(PLAIN_LIBRARIES)

$(BUILD)/bench/attention/%.o: bench/kernels/attention.rk $(RUDAC) $(wildcard stdlib/*.rk stdlib/*/*.rk)
	$(call step,RUDAC)
	$(Q)$(RUDAC) --stdlib stdlib --target $(CUDA_ARCH) --prefix $* $(ATTENTION_FLAGS_$*) $< -o $@

$(BUILD)/bench/libattention.so: $(patsubst %,$(BUILD)/bench/attention/%.o,unchecked fast exact) | $(LIBRUDA)
	$(call step,LINK)
	$(Q)$(CC) -shared $^ -o $@ -L$(BUILD)/lib -lruda -Wl,-rpath,'$$ORIGIN/../lib'

.PHONY: bench-kernels bench-kernels-bundle
bench-kernels: $(BUILD)/bench/libkernels.so $(PLAIN_BENCHMARKS)
	$(PYTHON) bench/kernels/compare.py $(abspath $<)
	$(PYTHON) bench/kernels/plain.py $(abspath $(PLAIN_BENCHMARKS))

bench-kernels-bundle: $(BUILD)/bench/libkernels.so $(PLAIN_BENCHMARKS)
	$(Q)mkdir -p $(BENCH_BUNDLE)/bench $(BENCH_BUNDLE)/lib
	$(Q)cp bench/kernels/*.py $(PLAIN_BENCHMARKS) $(BENCH_BUNDLE)/bench
	$(Q)$(STRIP) -o $(BENCH_BUNDLE)/bench/libkernels.so $<
	$(Q)$(STRIP) -o $(BENCH_BUNDLE)/lib/libruda.so.$(SOVERSION) $(LIBRUDA).$(SOVERSION)
