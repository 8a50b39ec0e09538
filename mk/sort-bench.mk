# Sorts, selections and sampling beside CUB, PyTorch and NumPy. docs/sorting.md has the figures.

SORT_BENCH := $(BUILD)/bench/sort
SORT_BENCH_OBJECTS := $(patsubst %.cu,$(BUILD)/obj/%.o,$(wildcard bench/sort/*.cu))
SORT_BENCH_SCRIPTS := $(patsubst bench/sort/%,$(SORT_BENCH)/%,bench/sort/run $(wildcard bench/sort/*.py))
SORT_BENCH_MODULES := $(SORT_BENCH)/binding.py $(SORT_BENCH)/graphs.py

$(BUILD)/obj/bench/sort/against_cub.o: $(BUILD)/gen/bench/sort/compared.h
$(SORT_BENCH_OBJECTS): $(BUILD)/obj/%.o: %.cu
	$(call step,NVCC)
	$(Q)$(NVCC) -O2 -std=c++17 -arch=$(CUDA_ARCH) $(addprefix -I,$(CCCL)) -Iruntime/include -Istdlib/include \
	    -I$(BUILD)/gen/bench/sort -MMD -MP -c $< -o $@

$(SORT_BENCH)/against_cub: $(SORT_BENCH_OBJECTS) $(BUILD)/gen/bench/sort/compared.o | $(LIBRUDASTD)
	$(call step,LINK)
	$(Q)$(NVCC) -arch=$(CUDA_ARCH) $^ -o $@ -L$(BUILD)/lib -lrudastd -lruda -Xlinker -rpath,'$$ORIGIN/../../lib'

$(SORT_BENCH_SCRIPTS): $(BUILD)/%: % | $(SORT_BENCH_MODULES)
	$(COPY)

$(SORT_BENCH_MODULES): $(SORT_BENCH)/%: bench/%
	$(COPY)

.PHONY: bench-sort bench-sort-cpu
bench-sort: $(SORT_BENCH)/against_cub $(SORT_BENCH_SCRIPTS)
	PYTHON='$(PYTHON)' $(SORT_BENCH)/run $(SORT_BENCH)/results.csv

bench-sort-cpu: $(LIBRUDASTD) $(SORT_BENCH_SCRIPTS)
	$(PYTHON) $(SORT_BENCH)/against_numpy.py $(abspath $<) > $(SORT_BENCH)/cpu.csv
	$(PYTHON) $(SORT_BENCH)/summarise.py < $(SORT_BENCH)/cpu.csv
