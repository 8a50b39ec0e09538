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

.PHONY: bench-first-call
bench-first-call: $(BUILD)/bench/first_call
	CUDA_CACHE_DISABLE=1 $<

$(BUILD)/bench/first_call: bench/first_call.c $(BUILD)/lib/librudastd.a $(BUILD)/lib/libruda.a
	$(call step,LINK)
	$(Q)$(LINK) $(C_FLAGS) -Istdlib/include $^ -ldl -lm
