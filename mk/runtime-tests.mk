# What the runtime's suites need beyond the others.

# These suites run on a double of the GPU drivers, and can make any allocation fail.
RUNTIME_TESTS := $(patsubst %.c,$(BUILD)/%,$(wildcard tests/runtime/*.c))
WRAPPED := malloc calloc realloc aligned_alloc free pthread_create dlopen dlsym dlerror access glob globfree

$(RUNTIME_TESTS): $(call objects_of,$(wildcard tests/runtime/support/*.c))
$(RUNTIME_TESTS): private override LDFLAGS += $(WRAPPED:%=-Wl,--wrap=%)
$(BUILD)/tests/runtime/comm $(BUILD)/tests/run/host/all_reduce: $(COMM_OBJECTS)
$(BUILD)/tests/stdlib/sharded: $(BUILD)/obj/librudacomm.o
$(BUILD)/obj/tests/runtime/layout.o: $(BUILD)/gen/tests/runtime/layout.h
$(BUILD)/obj/tests/runtime/layout.o: private PART_FLAGS = $(TEST_FLAGS) -iquote $(BUILD)/gen/tests/runtime
$(BUILD)/gen/tests/runtime/%: private override RK_TARGETS :=
