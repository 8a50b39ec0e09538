# `make check-sanitized` runs the suites on a second build, which has ASan, UBSan and counters for line coverage.
# `make coverage` then reports on that run.

SANITIZER_CFLAGS := -O1 -g1 -fsanitize=address,undefined -fno-sanitize-recover=all
COVERAGE_CFLAGS := -fprofile-instr-generate -fcoverage-mapping
MIN_COVERAGE := 90
SANITIZED := $(BUILD)/sanitized
RESULTS := $(abspath $(SANITIZED))/results

# A finding goes to a file, or a test that expects a failure would take it for that. The compiler leaves its memory to
# the end of the process, and the runtime's suites count its blocks themselves.
SANITIZED_ENVIRONMENT := LLVM_PROFILE_FILE='$(RESULTS)/%4m.profraw' \
    ASAN_OPTIONS='log_path="$(RESULTS)/finding":detect_leaks=0:allocator_may_return_null=1' \
    UBSAN_OPTIONS='log_path="$(RESULTS)/finding":print_stacktrace=1'

# LLVM is not under test, so it does little: one target of each vendor, and few passes.
SANITIZED_MAKE = $(MAKE) --no-print-directory BUILD=$(SANITIZED) PLAIN_BUILD=$(BUILD) CC=$(LLVM_BINDIR)/clang \
    CFLAGS='$(SANITIZER_CFLAGS)' LDFLAGS=-fprofile-instr-generate RK_TARGETS=sm_90a,gfx942,cpu RKFLAGS=-O1 LEVEL_SUITES=

.PHONY: check-sanitized coverage
check-sanitized: all $(patsubst %.rk,$(BUILD)/gen/%.o,$(wildcard tests/stdlib/*.rk))
	$(Q)rm -rf $(RESULTS) $(SANITIZED)/gen/rudac-flags && mkdir -p $(RESULTS)
	$(Q)status=0; $(SANITIZED_ENVIRONMENT) $(SANITIZED_MAKE) check DEVICES='cpu cpu:64' || status=$$?; \
	    for finding in $(RESULTS)/finding*; do [ ! -e "$$finding" ] || { cat "$$finding"; status=1; }; done; exit $$status

coverage:
	$(Q)tests/support/coverage $(LLVM_BINDIR) $(SANITIZED) $(MIN_COVERAGE)

# Within that build.
ifdef PLAIN_BUILD
$(BUILD)/obj/src/%.o $(BUILD)/obj/runtime/%.o: private override CFLAGS += $(COVERAGE_CFLAGS)

# The stdlib's instances are most of a build's time, so the plain build's are used again.
define reuse_kernels
$$(BUILD)/gen/$1/%.o $$(BUILD)/gen/$1/%.h: $$(PLAIN_BUILD)/gen/$1/%.o
	$$(Q)mkdir -p $$(@D) && cp $$< $$(<:.o=.h) $$(@D)
endef
$(foreach folder,stdlib tests/stdlib runtime,$(eval $(call reuse_kernels,$(folder))))

# The programs that lit tests build must carry the sanitizers' own libraries.
check: $(BUILD)/bin/cc
$(BUILD)/bin/cc:
	$(Q)mkdir -p $(@D) && printf '#!/bin/sh\nexec %s "$$@"\n' '$(CC) $(filter -fsanitize%,$(CFLAGS))' > $@ && chmod +x $@
endif
