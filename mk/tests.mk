# The test suites, and the bundle that runs them on a GPU machine. tests/README.md describes them.

suites_in = $(patsubst %.c,$(BUILD)/%,$(wildcard tests/$1/*.c))
UNIT_SUITES := $(call suites_in,unit)
RUNTIME_SUITES := $(call suites_in,runtime)
RUN_SUITES := $(call suites_in,run/*)
STDLIB_SUITES := $(call suites_in,stdlib)
# These are built at the lower optimisation levels too, as NAME-O0 and so on.
LEVEL_NAMES := units/barriers units/cooperation numbers/defined host/host_fns language/memory units/planes
LEVEL_SUITES := $(foreach name,$(LEVEL_NAMES),$(foreach level,0 1 2,$(BUILD)/tests/run/$(name)-O$(level)))
LEVEL_SUITES += $(BUILD)/tests/run/language/random-O0
DEVICE_SUITES := $(RUN_SUITES) $(STDLIB_SUITES)

GPU_DEVICES ?= cuda:0 hip:0
CPU_DEVICES := cpu cpu:32 cpu:64 cpu+baseline cpu:64+baseline cpu+reverse cpu:32+reverse cpu:64+random
DEVICES ?= $(CPU_DEVICES) $(if $(SIMULATED),$(filter-out hip:%,$(GPU_DEVICES)) $(SIMULATED),$(GPU_DEVICES))
RUN_SUITES_ON = LIT_PATHS='$(abspath $(BUILD)):$(LLVM_BINDIR)' SIMULATE='$(SIMULATE)' tests/support/run-suites

# Where Check is a static library, so is what it needs: a bundled suite then runs on a machine that has neither.
CHECK_LIBS = $(patsubst -lsubunit,-l:libsubunit.a,$(shell $(PKG_CONFIG) --libs check))
TEST_FLAGS := -Itests -Itests/run -Itests/support -Istdlib/include
TEST_HARNESS := $(call objects_of,tests/support/main.c tests/support/numbers.c)
DEVICE_HARNESS := $(TEST_HARNESS) $(call objects_of,tests/support/device.c)
LINK_RUNTIME := -L$(BUILD)/lib -Wl,-rpath,'$$ORIGIN/../../lib:$$ORIGIN/../../../lib' -lruda

$(BUILD)/obj/tests/%.o: private PART_FLAGS = $(TEST_FLAGS) -iquote $(patsubst $(BUILD)/obj/%,$(BUILD)/gen/%,$(@D))
$(BUILD)/obj/tests/unit/%.o: private PART_FLAGS = $(TEST_FLAGS) $(COMPILER_FLAGS)
$(BUILD)/obj/tests/runtime/%.o: private PART_FLAGS = $(TEST_FLAGS) -Iruntime

# $(call kernels_of,tests/run/NAME,.o): what rudac makes of the suite's NAME.rk, if it has one
kernels_of = $(addprefix $(BUILD)/gen/,$(addsuffix $2,$(basename $(wildcard $1.rk))))
$(DEVICE_SUITES:$(BUILD)/%=$(BUILD)/obj/%.o): $(BUILD)/obj/%.o: $$(call kernels_of,$$*,.h)

$(BUILD)/gen/tests/run/%: private MODULE_PATH = -I tests/run

# These have code of their own for sm_90.
SM_90_NAMES := $(patsubst tests/run/%.rk,%,$(wildcard tests/run/hardware/*.rk)) numbers/minifloat numbers/packed
SM_90_TARGETS := sm_80,sm_90a,gfx90a,gfx942,gfx1100,cpu
$(foreach kind,o h,$(SM_90_NAMES:%=$(BUILD)/gen/tests/run/%.$(kind))): private OWN_TARGETS = $(SM_90_TARGETS)

$(UNIT_SUITES): $(COMPILER_ARCHIVE) $(TEST_HARNESS)
$(UNIT_SUITES): private LIBS = $(COMPILER_ARCHIVE) $(COMPILER_LIBS)
$(RUNTIME_SUITES): $(RUNTIME_OBJECTS) $(TEST_HARNESS)
$(RUNTIME_SUITES): private LIBS = $(RUNTIME_LIBS)
$(DEVICE_SUITES): $(DEVICE_HARNESS) | $(LIBRUDA)
$(RUN_SUITES): private LIBS = $(LINK_RUNTIME)
# Static, for a GPU machine that has no MPFR.
$(BUILD)/tests/run/numbers/maths: private LIBS += -l:libmpfr.a -l:libgmp.a
$(STDLIB_SUITES): | $(LIBRUDASTD)
$(STDLIB_SUITES): private LIBS = -lrudastd $(LINK_RUNTIME)

$(UNIT_SUITES) $(RUNTIME_SUITES) $(DEVICE_SUITES): $(BUILD)/%: $(BUILD)/obj/%.o $$(call kernels_of,$$*,.o)
	$(call step,LINK)
	$(Q)$(LINK) $(filter %.o,$^) $(LIBS) $(CHECK_LIBS) -lm

define at_level
$$(BUILD)/gen/tests/run/%-O$1.o: tests/run/%.rk $$(BUILD)/gen/tests/run/%.o
	$$(call step,RUDAC)
	$$(Q)$$(RUDAC) $$(RUDAC_FLAGS) $$(MODULE_PATH) -O$1 $$< -o $$@

$$(BUILD)/tests/run/%-O$1: $$(BUILD)/obj/tests/run/%.o $$(BUILD)/gen/tests/run/%-O$1.o $$(DEVICE_HARNESS) | $$(LIBRUDA)
	$$(call step,LINK)
	$$(Q)$$(LINK) $$^ $$(LINK_RUNTIME) $$(CHECK_LIBS) -lm
endef
$(foreach level,0 1 2,$(eval $(call at_level,$(level))))

# SUITES names some as `unit/lexer`, `run/units/planes` or `lit/driver`.
SUITES ?= $(patsubst $(BUILD)/tests/%,%,$(UNIT_SUITES) $(RUNTIME_SUITES) $(DEVICE_SUITES) $(LEVEL_SUITES)) lit
SUITE_PROGRAMS := $(addprefix $(BUILD)/tests/,$(filter-out lit lit/%,$(SUITES)))
GPU_PROGRAMS := $(filter $(DEVICE_SUITES) $(LEVEL_SUITES),$(SUITE_PROGRAMS))
LIT_SUITES := $(filter lit lit/%,$(SUITES))
LIT_NEEDS := $(if $(filter lit lit/docs% lit/install% lit/run%,$(LIT_SUITES)),all,$(if $(LIT_SUITES),compiler runtime))

.PHONY: check check-gpu bundle
check: $(SUITE_PROGRAMS) $(LIT_NEEDS) $(if $(PLAIN_BUILD),,$(if $(LIT_SUITES),simulator)) $(if $(GPU_PROGRAMS),$(SIMULATOR_IF_USED))
	@$(RUN_SUITES_ON) '$(DEVICES)' $(addprefix tests/,$(LIT_SUITES)) $(SUITE_PROGRAMS)

check-gpu: $(GPU_PROGRAMS)
	@$(RUN_SUITES_ON) '$(GPU_DEVICES)' $^

BUNDLE ?= $(BUILD)/bundle
BUNDLED := $(GPU_PROGRAMS) $(filter $(RUNTIME_SUITES),$(SUITE_PROGRAMS)) $(LIBRUDA).$(SOVERSION) \
    $(if $(filter $(STDLIB_SUITES),$(GPU_PROGRAMS)),$(LIBRUDASTD).$(SOVERSION)) \
    $(if $(filter run/host/examples,$(SUITES)),$(EXAMPLES))

bundle: $(BUNDLED:.$(SOVERSION)=)
	$(Q)rm -rf $(BUNDLE)/lib $(BUNDLE)/tests/*/ && mkdir -p $(sort $(dir $(BUNDLED:$(BUILD)/%=$(BUNDLE)/%)))
	$(Q)for file in $(BUNDLED:$(BUILD)/%=%); do $(STRIP) -o $(BUNDLE)/$$file $(BUILD)/$$file || exit; done
	$(Q)cp tests/support/run-suites $(BUNDLE) && cp tests/support/run-bundle $(BUNDLE)/run
	@echo "Copy $(BUNDLE) ($$(du -sh $(BUNDLE) | cut -f1)) to the GPU machine, and start its \`run\` script there."

# These use every kind of code that has a form for AVX2, and are quick enough to emulate.
OLD_CPU_SUITES ?= run/units/lanes run/units/planes run/units/barriers run/numbers/defined run/language/random \
    run/host/host_fns stdlib/sort_custom

.PHONY: check-old-cpu
check-old-cpu: $(addprefix $(BUILD)/tests/,$(OLD_CPU_SUITES))
	@$(RUN_SUITES_ON) cpu+qemu $^
