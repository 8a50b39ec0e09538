# `make lint`: formatting and static checks. `make lint LINTED='src/a.c src/b.c'` checks only those C files.

C_DIRECTORIES := src runtime python stdlib tests examples
LINTED ?= $(filter-out tests/lit/% tests/support/project/%,$(foreach directory,$(C_DIRECTORIES),$(call files_under,$(directory),*.[ch])))
PYTHON_FILES = $(foreach directory,bench examples packaging python tests,$(call files_under,$(directory),*.py))
SHELL_FILES = $(shell grep -rl '^.!/bin/sh' bootstrap .ci bench packaging tests)
RUFF ?= ruff
# These have mistakes in their syntax on purpose, so they do not parse, or not as they were meant.
MISWRITTEN := tests/lit/syntax/% tests/lit/names/closures.rk
RK_FILES = $(filter-out $(MISWRITTEN),$(foreach directory,$(C_DIRECTORIES) bench,$(call files_under,$(directory),*.rk)))

.PHONY: lint lint-c lint-layers lint-rk lint-scripts format
lint: lint-c lint-layers lint-rk lint-scripts

# Data flows one way: a folder of src/ includes only itself and those before it here.
LAYERS := support syntax format sema lower backend driver run lsp

lint-layers:
	$(Q)tests/support/check-layers src $(LAYERS)

format: $(RUDAC)
	$(LLVM_BINDIR)/clang-format -i $(LINTED)
	$(Q)$(RUDAC) fmt $(RK_FILES)

# A file of the stdlib gets its warnings only when it is the one being compiled.
lint-rk: $(RUDAC)
	$(Q)$(RUDAC) fmt --check $(RK_FILES)
	$(Q)! for file in $(filter stdlib/%,$(RK_FILES)); do $(RUDAC) --stdlib stdlib --target sm_90 --check $$file 2>&1; done | grep .

lint-c: $(patsubst %.c,$(BUILD)/obj/%.tidy,$(filter %.c,$(LINTED)))
	$(Q)$(LLVM_BINDIR)/clang-format --dry-run --Werror $(LINTED)

lint-scripts:
	$(RUFF) check --no-cache $(PYTHON_FILES)
	mypy --strict --ignore-missing-imports --scripts-are-modules --cache-dir $(BUILD)/mypy $(filter-out %.cfg.py,$(PYTHON_FILES))
	mypy --strict --ignore-missing-imports --cache-dir $(BUILD)/mypy -c "$$(cat tests/lit/lit.cfg.py)"
	shellcheck $(SHELL_FILES)

# A file is checked with the flags that its object was compiled with, once the headers that it needs are generated.
$(BUILD)/obj/%.tidy: %.c $(BUILD)/obj/%.o .clang-tidy
	$(call step,TIDY)
	$(Q)$(LLVM_BINDIR)/clang-tidy --quiet $< -- $(C_FLAGS) @$(@:.tidy=.flags) && touch $@
