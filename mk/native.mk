# `make native-targets`, which bootstrap runs, notes the cards that the default targets do not serve. Later builds add them.

NATIVE_TARGETS := $(sort $(file < $(BUILD)/native-targets))

.PHONY: native-targets
native-targets: $(BUILD)/obj/missing-targets
	$(Q)$< > $(BUILD)/native-targets
	@sort -u $(BUILD)/native-targets | sed 's/.*/Adding the target &, for a card of this machine./'

$(BUILD)/obj/packaging/%.o: private PART_FLAGS = -Isrc
$(BUILD)/obj/missing-targets: $(BUILD)/obj/packaging/missing-targets.o | $(LIBRUDA)
	$(call step,LINK)
	$(Q)$(LINK) $^ -L$(BUILD)/lib -Wl,-rpath,'$$ORIGIN/../lib' -lruda
