# `make fuzz FUZZ=NAME` runs tests/fuzz/NAME.c under libFuzzer, ASan and UBSan, in a build directory of its own.

FUZZ ?= front
FUZZ_SECONDS ?= 300
FUZZ_CFLAGS = $(SANITIZER_CFLAGS) -fsanitize=fuzzer-no-link
FUZZER := $(BUILD)/fuzz/tests/fuzz/$(FUZZ)

FUZZERS := $(patsubst %.c,$(BUILD)/%,$(wildcard tests/fuzz/*.c))
SOURCE_FUZZERS := $(addprefix $(BUILD)/tests/fuzz/,front modules)
RUNTIME_FUZZERS := $(addprefix $(BUILD)/tests/fuzz/,image tuning)
FRONT_END = $(filter-out $(foreach part,format lower backend driver run lsp,$(BUILD)/obj/src/$(part)/%),$(COMPILER_OBJECTS))

$(BUILD)/obj/tests/fuzz/%.o: private PART_FLAGS = $(COMPILER_FLAGS) -Iruntime -DMODULE_TREE='"$(BUILD)/tests/fuzz/modules.tree"'

# Tracing comparisons finds a file format's magic numbers. In the front end it only takes a third of the time.
ifneq ($(findstring fuzzer-no-link,$(CFLAGS)),)
$(foreach part,obj/src/sema obj/src/support gen/src,$(BUILD)/$(part)/%.o): private override CFLAGS += -fno-sanitize-coverage=trace-cmp
endif

$(SOURCE_FUZZERS): $$(FRONT_END) $(call objects_of,$(wildcard tests/fuzz/support/*.c))
$(BUILD)/tests/fuzz/npy: $(COMPILER_ARCHIVE)
$(RUNTIME_FUZZERS): $(RUNTIME_OBJECTS)

$(FUZZERS): $(BUILD)/%: $(BUILD)/obj/%.o
	$(call step,LINK)
	$(Q)$(LINK) -fsanitize=fuzzer -Wl,--gc-sections,--as-needed $^ $(COMPILER_LIBS) $(RUNTIME_LIBS)

# The stack is as large as that of the compiler's own threads.
.PHONY: fuzz
fuzz:
	$(Q)$(MAKE) --no-print-directory BUILD=$(BUILD)/fuzz CC=$(LLVM_BINDIR)/clang CFLAGS='$(FUZZ_CFLAGS)' $(FUZZER)
	$(Q)tests/fuzz/seed $(FUZZER)
	$(Q)ulimit -s 262144 && $(FUZZER) -max_total_time=$(FUZZ_SECONDS) -max_len=4096 -timeout=30 \
	    -artifact_prefix=$(FUZZER). $(FUZZ_FLAGS) $(FUZZER).corpus
