# Generated programs. The suites run/random and run/random-O0 hold one file of them; `make random` runs many files.

RANDOM_FIRST ?= 0
RANDOM_COUNT ?= 12
PROGRAMS ?= 1000
GENERATOR := $(BUILD)/tests/random/generate
RANDOM := $(BUILD)/gen/tests/run/random

$(GENERATOR): $(call objects_of,$(wildcard tests/random/*.c) tests/support/numbers.c)
	$(call step,LINK)
	$(Q)$(LINK) $^ -lm

$(RANDOM).rk: $(GENERATOR) FORCE
	@mkdir -p $(@D); $< $(RANDOM_FIRST) $(RANDOM_COUNT) > $@.new && { cmp -s $@.new $@ || cp $@.new $@; }

$(RANDOM).o $(RANDOM).h &: $(RANDOM).rk $(RUDAC) $(BUILD)/gen/rudac-flags
	$(call step,RUDAC)
	$(Q)$(RUDAC) $(RUDAC_FLAGS) -I tests/random -MD $< -o $(RANDOM).o

$(RANDOM)-O0.o: $(RANDOM).rk $(RANDOM).o
	$(call step,RUDAC)
	$(Q)$(RUDAC) $(RUDAC_FLAGS) -I tests/random -O0 $< -o $@

$(BUILD)/obj/tests/run/random.o: $(RANDOM).h
$(BUILD)/tests/run/random: $(RANDOM).o

.PHONY: random
random:
	$(Q)for first in $$(seq $(RANDOM_FIRST) 50 $$(($(RANDOM_FIRST) + $(PROGRAMS) - 1))); do \
	    echo "RANDOM_FIRST=$$first RANDOM_COUNT=50"; \
	    $(MAKE) -s check SUITES='run/random run/random-O0' RANDOM_FIRST=$$first RANDOM_COUNT=50 || exit; done
