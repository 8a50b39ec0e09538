# Generated programs. The suites run/language/random and run/language/random-O0 hold one file of them; `make random` runs many files.

RANDOM_FIRST ?= 0
RANDOM_COUNT ?= 12
PROGRAMS ?= 1000
GENERATOR := $(BUILD)/tests/random/generate
RANDOM := $(BUILD)/gen/tests/run/language/random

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

$(BUILD)/obj/tests/run/language/random.o: $(RANDOM).h
$(BUILD)/tests/run/language/random: $(RANDOM).o

# A file's suite is named for its first program and its level, as in 300-O3. Every second file is --unchecked.
RANDOM_LEVELS ?= 0 3
BATCH_SIZE := 100
BATCHES = $(shell seq $(RANDOM_FIRST) $(BATCH_SIZE) $$(($(RANDOM_FIRST) + $(PROGRAMS) - 1)))
BATCH_HARNESS = $(call objects_of,tests/run/language/random.c) $(DEVICE_HARNESS)
batch_flags = $(shell [ $$(($1 / $(BATCH_SIZE) % 2)) = 0 ] || echo --unchecked -D IS_CHECKED=false)

# Compiling is nearly all of the time, so simulated chips get no code but their own.
$(BUILD)/random/%: private OWN_TARGETS = $(if $(filter-out gfx%,$(DEVICES)),,$(DEVICES))

$(BUILD)/random/targets: FORCE
	@mkdir -p $(@D); echo '$(RUDAC_FLAGS)' | cmp -s - $@ || echo '$(RUDAC_FLAGS)' > $@

$(BUILD)/random/run/%.rk: $(GENERATOR)
	$(Q)mkdir -p $(@D) && $< $* $(BATCH_SIZE) > $@

define batch_at_level
$$(BUILD)/random/run/%-O$1: $$(BUILD)/random/run/%.rk $$(RUDAC) $$(BUILD)/random/targets $$$$(BATCH_HARNESS) | $$$$(LIBRUDA)
	$$(Q)$$(RUDAC) $$(RUDAC_FLAGS) -I tests/random --prefix random -O$1 $$(call batch_flags,$$*) $$< -o $$@.o
	$$(Q)$$(LINK) -s $$@.o $$(BATCH_HARNESS) $$(LINK_RUNTIME) $$(CHECK_LIBS) -lm && rm $$@.o $$@.h
endef
$(foreach level,0 1 2 3,$(eval $(call batch_at_level,$(level))))

.PHONY: random
random: $$(addprefix random-from-,$$(BATCHES))

random-from-%: $(addprefix $(BUILD)/random/run/%-O,$(RANDOM_LEVELS)) | $$(SIMULATOR_IF_USED)
	@$(RUN_SUITES_ON) '$(DEVICES)' $^
