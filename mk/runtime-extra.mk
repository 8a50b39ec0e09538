# librudacomm, and what the runtime's suites need beyond the others.

LIBRUDACOMM := $(BUILD)/lib/librudacomm.so
COMM_OBJECTS := $(call objects_of,$(wildcard runtime/comm/*.c))

runtime: $(call library_files,rudacomm) $(STDLIB_HEADERS)

$(COMM_OBJECTS): private PART_FLAGS = $(RUNTIME_FLAGS) -Istdlib/include
$(BUILD)/obj/librudacomm.o $(LIBRUDACOMM).$(VERSION): $(COMM_OBJECTS)
$(LIBRUDACOMM).$(VERSION): | $(LIBRUDA)
$(LIBRUDACOMM).$(VERSION): private LIBS = -L$(BUILD)/lib -lruda -ldl -Wl,-rpath,'$$ORIGIN'

# These suites run on a double of the GPU drivers, and can make any allocation fail.
RUNTIME_TESTS := $(patsubst %.c,$(BUILD)/%,$(wildcard tests/runtime/*.c))
WRAPPED := malloc calloc realloc aligned_alloc free pthread_create dlopen dlsym

$(RUNTIME_TESTS): $(call objects_of,$(wildcard tests/runtime/support/*.c))
$(RUNTIME_TESTS): private override LDFLAGS += $(WRAPPED:%=-Wl,--wrap=%)
$(BUILD)/tests/runtime/comm $(BUILD)/tests/run/all_reduce: $(COMM_OBJECTS)
