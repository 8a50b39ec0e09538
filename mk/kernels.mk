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

.PHONY: bench-kernels bench-kernels-bundle
bench-kernels: $(BUILD)/bench/libkernels.so
	$(PYTHON) bench/kernels/compare.py $(abspath $<)

bench-kernels-bundle: $(BUILD)/bench/libkernels.so
	$(Q)mkdir -p $(BENCH_BUNDLE)/bench $(BENCH_BUNDLE)/lib && cp bench/kernels/compare.py $(BENCH_BUNDLE)/bench
	$(Q)$(STRIP) -o $(BENCH_BUNDLE)/bench/libkernels.so $<
	$(Q)$(STRIP) -o $(BENCH_BUNDLE)/lib/libruda.so.$(SOVERSION) $(LIBRUDA).$(SOVERSION)
