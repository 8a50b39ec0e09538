# The runtime's suites run on a double of the GPU drivers, and can make any allocation fail.

RUNTIME_TESTS := $(patsubst %.c,$(BUILD)/%,$(wildcard tests/runtime/*.c))
WRAPPED := malloc calloc realloc aligned_alloc free pthread_create dlopen dlsym

$(RUNTIME_TESTS): $(call objects_of,$(wildcard tests/runtime/support/*.c))
$(RUNTIME_TESTS): private override LDFLAGS += $(WRAPPED:%=-Wl,--wrap=%)
