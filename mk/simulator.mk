# The simulator of AMD's GPUs, which stands in for HIP's library in the tests. It is never installed.

SIMULATE := $(BUILD)/tests/simulator/simulate
SIMULATOR := $(BUILD)/tests/simulator/libamdhip64.so.7

# The chips that `make check` simulates: none where there is a real card, and only those that it builds for.
SIMULATED ?= $(if $(wildcard /dev/kfd),,$(filter $(or $(subst $(comma), ,$(RK_TARGETS)),%),gfx942 gfx1100))

# It shares these with the double of the drivers.
SHARED_WITH_DOUBLE := $(patsubst %,$(BUILD)/obj/tests/simulator/double/%.o,fake_api fake_model hsaco)
SIMULATOR_OBJECTS := $(call objects_of,$(wildcard tests/simulator/*.c)) $(SHARED_WITH_DOUBLE)

# It runs only where it was built, and the suites take as long as it does. Each float operation must round by itself.
SIMULATOR_CFLAGS ?= -O3 -march=native
$(SIMULATOR_OBJECTS) $(SIMULATOR): private override CFLAGS = $(SIMULATOR_CFLAGS) -ffp-contract=off -fno-math-errno
$(SIMULATOR): private override LDFLAGS =
$(SIMULATOR_OBJECTS): private PART_FLAGS = -Itests -isystem $(LLVM_INCLUDEDIR) -fPIC -fvisibility=hidden \
    -Wno-missing-field-initializers

$(SHARED_WITH_DOUBLE): $(BUILD)/obj/tests/simulator/double/%.o: tests/runtime/support/%.c
	$(call step,CC)
	$(Q)$(COMPILE)

$(SIMULATOR): $(SIMULATOR_OBJECTS)
	$(call step,LINK)
	$(Q)$(LINK) -shared -Wl,-soname,$(@F),-z,defs $^ -L$(LLVM_LIBDIR) -Wl,-rpath,$(LLVM_LIBDIR) \
	    $(shell $(LLVM_CONFIG) --link-shared --libs) -lm

$(SIMULATE): tests/simulator/simulate
	$(Q)mkdir -p $(@D) && cp $< $@

.PHONY: simulator
simulator: $(SIMULATE) $(SIMULATOR)
SIMULATOR_IF_USED = $(if $(filter gfx%,$(DEVICES)),simulator)
