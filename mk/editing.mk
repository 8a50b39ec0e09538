# The long checks of the formatter and the language server, and the server's benchmark.

WITH_RUDAC = PATH='$(abspath $(BUILD))/bin':"$$PATH" python3 -B
TO_FORMAT = $(BATCHES:%=$(BUILD)/format/%.rk)

.PHONY: endure random-format bench-editor
endure: compiler
	$(WITH_RUDAC) tests/lit/lsp/Inputs/endure.py prefixes 1 examples/*.rk
	$(WITH_RUDAC) tests/lit/lsp/Inputs/endure.py edits 10000 examples/saxpy.rk

random-format: compiler $$(GENERATOR)
	$(Q)mkdir -p $(BUILD)/format
	$(Q)for first in $(BATCHES); do $(GENERATOR) $$first $(BATCH_SIZE) > $(BUILD)/format/$$first.rk || exit; done
	$(WITH_RUDAC) tests/lit/format/Inputs/properties.py --objects $(BUILD)/format/scratch $(TO_FORMAT)

bench-editor: compiler
	$(PYTHON) -B bench/editor.py $(RUDAC)
