# The matmul and attention in examples/kernels: their test, and their benchmark. docs/tensor-cores.md has the figures.

TENSOR_NAMES := attention matmul
TENSOR_STEMS := $(addprefix $(BUILD)/gen/examples/kernels/,$(TENSOR_NAMES))

$(TENSOR_STEMS:=.o) $(TENSOR_STEMS:=.h): private OWN_TARGETS = $(SM_90_TARGETS)
$(BUILD)/obj/tests/run/host/tensor_cores.o: $(TENSOR_STEMS:=.h)
$(BUILD)/obj/tests/run/host/tensor_cores.o: private PART_FLAGS = $(TEST_FLAGS) -iquote $(BUILD)/gen/examples/kernels
$(BUILD)/tests/run/host/tensor_cores: $(TENSOR_STEMS:=.o)

# One library for each target, so that a Hopper card runs both.
TENSOR_TARGETS := sm_90a sm_80
TENSOR_LIBRARIES := $(TENSOR_TARGETS:%=$(BUILD)/bench/libtensor-%.so)

define tensor_library
$$(BUILD)/bench/tensor-$1/%.o: examples/kernels/%.rk $$(RUDAC) $$(wildcard stdlib/*.rk stdlib/*/*.rk)
	$$(call step,RUDAC)
	$$(Q)$$(RUDAC) --stdlib stdlib --target $1 $$< -o $$@

$$(BUILD)/bench/libtensor-$1.so: $$(TENSOR_NAMES:%=$$(BUILD)/bench/tensor-$1/%.o) | $$(LIBRUDA)
	$$(call step,LINK)
	$$(Q)$$(LINK) -shared $$^ -L$$(BUILD)/lib -lruda -Wl,-Bsymbolic,-rpath,'$$$$ORIGIN/../lib'
endef
$(foreach target,$(TENSOR_TARGETS),$(eval $(call tensor_library,$(target))))

.PHONY: bench-tensor
bench-tensor: $(TENSOR_LIBRARIES)
	$(PYTHON) bench/tensor/beside_torch.py $(abspath $^)
