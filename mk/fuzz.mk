# `make fuzz FUZZ=NAME` runs tests/fuzz/NAME.c under libFuzzer. tests/README.md has the flags that it needs.

FUZZ ?= front
FUZZ_SECONDS ?= 60

$(BUILD)/obj/tests/fuzz/%.o: private PART_FLAGS = $(COMPILER_FLAGS)

$(BUILD)/tests/fuzz/%: $(BUILD)/obj/tests/fuzz/%.o $(COMPILER_ARCHIVE)
	$(call step,LINK)
	$(Q)$(LINK) -fsanitize=fuzzer $^ $(COMPILER_LIBS)

.PHONY: fuzz
fuzz: $(BUILD)/tests/fuzz/$(FUZZ)
	mkdir -p $<.corpus && $< -max_total_time=$(FUZZ_SECONDS) -artifact_prefix=$<. $<.corpus
