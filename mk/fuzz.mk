# `make fuzz FUZZ=NAME` runs tests/fuzz/NAME.c under libFuzzer, ASan and UBSan, in a build directory of its own.

FUZZ ?= front
FUZZ_SECONDS ?= 300
FUZZ_CFLAGS := -O1 -g -fsanitize=fuzzer-no-link,address,undefined -fno-sanitize-recover=all
FUZZER := $(BUILD)/fuzz/tests/fuzz/$(FUZZ)
FRONT_END = $(filter-out $(foreach part,lower backend driver,$(BUILD)/obj/src/$(part)/%),$(COMPILER_OBJECTS))

$(BUILD)/obj/tests/fuzz/%.o: private PART_FLAGS = $(COMPILER_FLAGS)

$(BUILD)/tests/fuzz/%: $(BUILD)/obj/tests/fuzz/%.o $$(if $$(filter front,$$*),$$(FRONT_END),$(COMPILER_ARCHIVE))
	$(call step,LINK)
	$(Q)$(LINK) -fsanitize=fuzzer -Wl,--gc-sections,--as-needed $^ $(COMPILER_LIBS)

$(BUILD)/obj/tests/fuzz/tuning.o: private PART_FLAGS = -Iruntime
$(BUILD)/tests/fuzz/tuning: $(BUILD)/obj/tests/fuzz/tuning.o $(RUNTIME_OBJECTS)
	$(call step,LINK)
	$(Q)$(LINK) -fsanitize=fuzzer $^ $(RUNTIME_LIBS)

# The stack is as large as that of the compiler's own threads.
.PHONY: fuzz
fuzz:
	$(Q)$(MAKE) --no-print-directory BUILD=$(BUILD)/fuzz CC=$(LLVM_BINDIR)/clang CFLAGS='$(FUZZ_CFLAGS)' $(FUZZER)
	$(Q)mkdir -p $(FUZZER).corpus $(if $(filter front,$(FUZZ)),&& tests/fuzz/seed $(FUZZER).corpus)
	$(Q)ulimit -s 262144 && $(FUZZER) -max_total_time=$(FUZZ_SECONDS) -max_len=4096 -timeout=30 \
	    -artifact_prefix=$(FUZZER). $(FUZZ_FLAGS) $(FUZZER).corpus
