# `make assemble`: NVIDIA's ptxas accepts every kernel of the tests and the examples, on chips that no test runs on.

ASSEMBLED_CHIPS ?= sm_70 sm_75 sm_86 sm_89 sm_100 sm_120
ASSEMBLED_FILES ?= $(wildcard $(patsubst %.c,%.rk,$(wildcard tests/run/*/*.c tests/stdlib/*.c))) \
    $(call files_under,examples,*.rk)

define assemble_for
$$(BUILD)/assembled/$1/%: %.rk $$(RUDAC)
	$$(call step,PTXAS)
	$$(Q)tests/support/assemble $1 $$(RUDAC) --stdlib stdlib -I tests/run $$(RKFLAGS) $$< && touch $$@
endef
$(foreach chip,$(ASSEMBLED_CHIPS),$(eval $(call assemble_for,$(chip))))

.PHONY: assemble
assemble: $(foreach chip,$(ASSEMBLED_CHIPS),$(ASSEMBLED_FILES:%.rk=$(BUILD)/assembled/$(chip)/%))
