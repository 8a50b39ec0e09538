# The examples, and the demo.

EXAMPLES := $(patsubst %.rk,$(BUILD)/%,$(wildcard examples/*.rk))
DEMO := $(BUILD)/examples/demo

.PHONY: examples demo
examples: $(EXAMPLES)

demo: compiler runtime $(DEMO)
	@$(DEMO)

$(BUILD)/obj/examples/%.o: private PART_FLAGS = -iquote $(BUILD)/gen/examples
$(EXAMPLES:$(BUILD)/%=$(BUILD)/obj/%.o): $(BUILD)/obj/%.o: $(BUILD)/gen/%.h
$(EXAMPLES): $(BUILD)/%: $(BUILD)/gen/%.o
$(BUILD)/obj/examples/demo.o: $(BUILD)/gen/examples/total.h
$(DEMO): $(BUILD)/gen/examples/total.o

$(EXAMPLES) $(DEMO): $(BUILD)/%: $(BUILD)/obj/%.o | $(LIBRUDA)
	$(call step,LINK)
	$(Q)$(LINK) $^ -L$(BUILD)/lib -Wl,-rpath,'$$ORIGIN/../lib' -lruda -lm

$(BUILD)/tests/run/host/examples: | $(EXAMPLES)
