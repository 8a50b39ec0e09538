# The benchmarks. bench/README.md describes them.

NVCC ?= nvcc
CUDA_ARCH ?= sm_90
PYTHON ?= python3
# A folder that holds cub/, if it is newer than nvcc's own. conda-forge's `cccl` installs this one.
CCCL ?= $(wildcard $(CONDA_PREFIX)/include/cccl)

BENCH_OBJECTS := $(patsubst %.cu,$(BUILD)/obj/%.o,$(wildcard bench/*.cu))
BENCH_FILES := $(addprefix $(BUILD)/bench/,gpu run pytorch.py report.py)
BENCH_BUNDLE ?= $(BUILD)/bench-bundle

$(BUILD)/obj/bench/%.o: bench/%.cu
	$(call step,NVCC)
	$(Q)$(NVCC) -O2 -std=c++17 -arch=$(CUDA_ARCH) $(addprefix -I,$(CCCL)) -Iruntime/include -Istdlib/include \
	    -I$(BUILD)/gen/bench -MMD -MP -c $< -o $@

$(BUILD)/obj/bench/gpu.o $(BUILD)/obj/bench/slices.o: $(BUILD)/gen/bench/user_sum.h

$(BUILD)/bench/gpu: $(BENCH_OBJECTS) $(BUILD)/gen/bench/user_sum.o | $(LIBRUDASTD)
	$(call step,LINK)
	$(Q)$(NVCC) -arch=$(CUDA_ARCH) $^ -o $@ -L$(BUILD)/lib -lrudastd -lruda -Xlinker -rpath,'$$ORIGIN/../lib'

$(filter-out %/gpu,$(BENCH_FILES)): $(BUILD)/%: %
	$(COPY)

.PHONY: bench bench-bundle
bench: $(BENCH_FILES)
	PYTHON='$(PYTHON)' $(BUILD)/bench/run $(BUILD)/bench/results $(BENCH)

bench-bundle: $(BENCH_FILES)
	$(Q)mkdir -p $(BENCH_BUNDLE)/bench $(BENCH_BUNDLE)/lib && cp $^ $(BENCH_BUNDLE)/bench
	$(Q)cp $(LIBRUDA).$(SOVERSION) $(LIBRUDASTD).$(SOVERSION) $(BENCH_BUNDLE)/lib
	$(Q)$(STRIP) $(BENCH_BUNDLE)/bench/gpu $(BENCH_BUNDLE)/lib/*.so.$(SOVERSION)
