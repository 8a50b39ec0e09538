# Further builds of the suites, with sanitizers. `make check-sanitized` has ASan, UBSan and counters of lines, on which
# `make coverage` then reports. `make check-threads` has TSan.

SANITIZER_CFLAGS := -O1 -g1 -fsanitize=address,undefined -fno-sanitize-recover=all
MIN_COVERAGE := 90
SANITIZED := $(BUILD)/sanitized
RESULTS := $(abspath $(SANITIZED))/results
INSTRUMENTED_MAKE = $(MAKE) --no-print-directory PLAIN_BUILD=$(BUILD) CC=$(LLVM_BINDIR)/clang

# A finding goes to a file, or a test that expects a failure would take it for that.
SANITIZED_ENVIRONMENT := LLVM_PROFILE_FILE='$(RESULTS)/%4m.profraw' \
    ASAN_OPTIONS='log_path="$(RESULTS)/finding":detect_leaks=1:allocator_may_return_null=1' \
    UBSAN_OPTIONS='log_path="$(RESULTS)/finding":print_stacktrace=1'

# LLVM is not under test, so it does little: one target of each vendor, few passes, and not the stdlib's instances.
SANITIZED_SETTINGS := BUILD=$(SANITIZED) CFLAGS='$(SANITIZER_CFLAGS)' LDFLAGS=-fprofile-instr-generate \
    RK_TARGETS=sm_90a,gfx942,cpu RKFLAGS=-O1 REUSED='stdlib runtime tests/stdlib' LEVEL_SUITES= DEVICES='cpu cpu:64'

.PHONY: check-sanitized coverage check-threads
check-sanitized: stdlib $(patsubst %.rk,$(BUILD)/gen/%.o,$(wildcard tests/stdlib/*.rk))
	$(Q)rm -rf $(RESULTS) $(SANITIZED)/gen/rudac-flags && mkdir -p $(RESULTS)
	+$(Q)$(SANITIZED_ENVIRONMENT) $(INSTRUMENTED_MAKE) $(SANITIZED_SETTINGS) check; status=$$?; \
	    ! grep -rhE -A 100 'ERROR|runtime error' --include='finding*' $(RESULTS) && exit $$status

coverage:
	$(Q)tests/support/coverage $(LLVM_BINDIR) $(SANITIZED) $(MIN_COVERAGE)

THREAD_SUITES := $(patsubst tests/%.c,%,$(wildcard tests/runtime/*.c)) run/host/streams run/host/tune stdlib/sharded stdlib/threads

check-threads: stdlib $$(foreach suite,$(THREAD_SUITES),$$(call kernels_of,tests/$$(suite),.o))
	+$(Q)TSAN_OPTIONS=halt_on_error=1:die_after_fork=0:allocator_may_return_null=1 $(INSTRUMENTED_MAKE) BUILD=$(BUILD)/threads \
	    CFLAGS='-O1 -g1 -fsanitize=thread' REUSED='stdlib runtime tests' SUITES='$(THREAD_SUITES)' DEVICES='cpu cpu:32' check

# ---- Within those builds

# What rudac made of the .rk files in these folders is taken from the plain build.
define reuse_kernels
$$(BUILD)/gen/$1/%.o $$(BUILD)/gen/$1/%.h: $$(PLAIN_BUILD)/gen/$1/%.o
	$$(Q)mkdir -p $$(@D) && cp $$< $$(<:.o=.h) $$(@D)
endef
$(foreach folder,$(REUSED),$(eval $(call reuse_kernels,$(folder))))

ifneq ($(filter -fprofile-instr-generate,$(LDFLAGS)),)
$(BUILD)/obj/src/%.o $(BUILD)/obj/runtime/%.o: private override CFLAGS += -fprofile-instr-generate -fcoverage-mapping

# Like the real libraries, the doubles of the drivers and of NCCL have pointer types of their own for `void *`.
$(BUILD)/obj/tests/runtime/support/%.o $(BUILD)/obj/tests/runtime/comm.%: private override CFLAGS += -fno-sanitize=function

# The programs that lit tests build must carry the sanitizers' own libraries.
check: $(BUILD)/bin/cc
$(BUILD)/bin/cc:
	$(Q)mkdir -p $(@D) && printf '#!/bin/sh\nexec %s "$$@"\n' '$(CC) $(filter -fsanitize%,$(CFLAGS))' > $@ && chmod +x $@
endif
