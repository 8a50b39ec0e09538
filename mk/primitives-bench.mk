# Compaction, histograms, indexing, maps and softmax beside CUB, PyTorch and NumPy. docs/primitives.md has the figures.

PRIMITIVES_BENCH := $(BUILD)/bench/primitives
# The scripts share the binding, the timer and the summary of the sorts' benchmark.
RUN_PRIMITIVES_BENCH = PYTHONPATH=bench $(PYTHON) -B bench/primitives/$1.py $(abspath $^) \
    > $(PRIMITIVES_BENCH)/$1.csv && $(PYTHON) bench/sort/summarise.py < $(PRIMITIVES_BENCH)/$1.csv

$(PRIMITIVES_BENCH)/libpeer.so: bench/primitives/peer.cu
	$(call step,NVCC)
	$(Q)$(NVCC) -O2 -std=c++17 -arch=$(CUDA_ARCH) $(addprefix -I,$(CCCL)) -shared -Xcompiler -fPIC $< -o $@

$(PRIMITIVES_BENCH)/libown.so: $(BUILD)/gen/bench/primitives/own.o | $(LIBRUDA)
	$(call step,LINK)
	$(Q)$(LINK) -shared $< -L$(BUILD)/lib -Wl,-rpath,'$$ORIGIN/../../lib' -lruda -lm

.PHONY: bench-primitives bench-primitives-cpu
bench-primitives: $(LIBRUDASTD) $(PRIMITIVES_BENCH)/libown.so $(PRIMITIVES_BENCH)/libpeer.so
	$(call RUN_PRIMITIVES_BENCH,beside_peers)

bench-primitives-cpu: $(LIBRUDASTD) $(PRIMITIVES_BENCH)/libown.so
	$(call RUN_PRIMITIVES_BENCH,beside_numpy)
