# The CPU device: kernels beside gcc and, if it is installed, ISPC; and the library beside NumPy.

ISPC ?= $(shell command -v ispc)
CPU_BENCH := $(BUILD)/bench/cpu/kernels

$(BUILD)/gen/bench/cpu/%: private OWN_TARGETS = cpu
$(BUILD)/obj/bench/cpu/kernels.o: $(BUILD)/gen/bench/cpu/kernels.h
$(BUILD)/obj/bench/cpu/kernels.o: private PART_FLAGS = -iquote $(BUILD)/gen/bench/cpu
$(BUILD)/obj/bench/cpu/twins.o: private CFLAGS = -std=gnu17 -O3 -march=native -fopenmp-simd

$(BUILD)/obj/bench/cpu/twins-ispc.o: bench/cpu/twins.ispc
	$(call step,ISPC)
	$(Q)$(ISPC) -O2 --pic --woff --target=avx2-i32x8 $< -o $@

$(CPU_BENCH): $(addprefix $(BUILD)/obj/bench/cpu/,kernels.o twins.o $(if $(ISPC),twins-ispc.o)) \
    $(BUILD)/gen/bench/cpu/kernels.o | $(LIBRUDA)
	$(call step,LINK)
	$(Q)$(LINK) $^ -L$(BUILD)/lib -lruda -lm -Wl,-rpath,'$$ORIGIN/../../lib'

.PHONY: bench-cpu
bench-cpu: $(CPU_BENCH) $(LIBRUDASTD)
	$(CPU_BENCH)
	$(PYTHON) bench/cpu.py $(abspath $(LIBRUDASTD))
