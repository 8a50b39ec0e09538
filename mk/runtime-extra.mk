# librudacomm, and what the runtime's suites need beyond the others.

LIBRUDACOMM := $(BUILD)/lib/librudacomm.so
COMM_OBJECTS := $(call objects_of,$(wildcard runtime/comm/*.c))
SHARDED := runtime/comm/sharded

runtime: $(STDLIB_HEADERS)
stdlib: $(call library_files,rudacomm)

$(COMM_OBJECTS): private PART_FLAGS = $(RUNTIME_FLAGS) -Istdlib/include
$(BUILD)/obj/librudacomm.o $(LIBRUDACOMM).$(VERSION): $(COMM_OBJECTS) \
    $(BUILD)/obj/$(SHARDED)/sharded.o $(BUILD)/gen/$(SHARDED)/carry.o
$(BUILD)/obj/$(SHARDED)/sharded.o: private PART_FLAGS = $(RUNTIME_FLAGS) -Istdlib/include -iquote $(BUILD)/gen/$(SHARDED)
$(BUILD)/obj/$(SHARDED)/sharded.o: $(BUILD)/gen/$(SHARDED)/carry.h
$(LIBRUDACOMM).$(VERSION): | $(LIBRUDA) $(LIBRUDASTD)
$(LIBRUDACOMM).$(VERSION): private LIBS = -L$(BUILD)/lib -lrudastd -lruda -ldl -Wl,-rpath,'$$ORIGIN'

# These suites run on a double of the GPU drivers, and can make any allocation fail.
RUNTIME_TESTS := $(patsubst %.c,$(BUILD)/%,$(wildcard tests/runtime/*.c))
WRAPPED := malloc calloc realloc aligned_alloc free pthread_create dlopen dlsym dlerror access glob globfree

$(RUNTIME_TESTS): $(call objects_of,$(wildcard tests/runtime/support/*.c))
$(RUNTIME_TESTS): private override LDFLAGS += $(WRAPPED:%=-Wl,--wrap=%)
$(BUILD)/tests/runtime/comm $(BUILD)/tests/run/all_reduce: $(COMM_OBJECTS)
$(BUILD)/tests/stdlib/sharded: $(BUILD)/obj/librudacomm.o
$(BUILD)/obj/tests/runtime/layout.o: $(BUILD)/gen/tests/runtime/layout.h
$(BUILD)/obj/tests/runtime/layout.o: private PART_FLAGS = $(TEST_FLAGS) -iquote $(BUILD)/gen/tests/runtime
$(BUILD)/gen/tests/runtime/%: private override RK_TARGETS :=

# The cost of a launch. The program and its PTX need nothing else on the GPU machine.
$(BUILD)/obj/bench/launch.o: private PART_FLAGS = -iquote $(BUILD)/gen/bench
$(BUILD)/obj/bench/launch.o: $(BUILD)/gen/bench/launch.h

$(BUILD)/bench/launch: $(BUILD)/obj/bench/launch.o $(BUILD)/gen/bench/launch.o $(BUILD)/lib/libruda.a
	$(call step,LINK)
	$(Q)$(LINK) $^ $(RUNTIME_LIBS)

$(BUILD)/bench/launch.ptx: bench/launch.rk $(RUDAC)
	$(call step,RUDAC)
	$(Q)$(RUDAC) --stdlib stdlib --target sm_80 --emit ptx $< -o $@

.PHONY: bench-launch
bench-launch: $(BUILD)/bench/launch $(BUILD)/bench/launch.ptx
	$^
