# The files of the prefix that are copies or filled-in templates.

MANUALS := $(foreach page,$(wildcard man/*.[1-8]),$(BUILD)/share/man/man$(subst .,,$(suffix $(page)))/$(notdir $(page)))

# These manuals are made from pages of docs/.
GENERATED_MANUALS := $(patsubst %,$(BUILD)/share/man/man7/%.7,rk rk-std rudac-tools)
rk_SUMMARY := the kernel language of rudac
rk_PAGES := language
rk-std_SUMMARY := the standard library of the kernel language
rk-std_PAGES := library maths stdlib same-bits sorting primitives recipes layers device tensor-cores tuning
rudac-tools_SUMMARY := run, measure, debug and edit kernels
rudac-tools_PAGES := tools

CMAKE_PACKAGE := $(addprefix $(BUILD)/lib/cmake/ruda/,ruda-config.cmake ruda-config-version.cmake)
EDITOR_FILES := $(addprefix $(BUILD)/share/ruda/,$(foreach kind,vim json js,$(call files_under,editors,*.$(kind))))

# The texts that NOTICE refers to, from the packages that rudac is built with.
LLVM_COPYRIGHT ?= /usr/share/doc/llvm-22-dev/copyright
LIBCLC_COPYRIGHT ?= /usr/share/doc/libclc-22/copyright
ZSTD_COPYRIGHT ?= /usr/share/doc/libzstd-dev/copyright
COMMON_LICENSES ?= /usr/share/common-licenses
LICENSES := $(BUILD)/share/doc/rudac/licenses
LICENSE_TEXTS := $(addprefix $(LICENSES)/,Apache-2.0 BSD GPL-3 LGPL-3)
NOTICES := $(BUILD)/share/doc/rudac/NOTICE $(LICENSES)/LLVM $(LICENSES)/libclc $(LICENSES)/zstd $(LICENSE_TEXTS)

PREFIX_EXTRAS := $(MANUALS) $(GENERATED_MANUALS) $(CMAKE_PACKAGE) $(EDITOR_FILES) $(NOTICES)

.PHONY: prefix-extras
prefix-extras: $(PREFIX_EXTRAS)

COPY = $(Q)mkdir -p $(@D) && cp $< $@
FILL = $(Q)mkdir -p $(@D) && sed 's/@VERSION@/$(VERSION)/' $< > $@

$(BUILD)/include/%: runtime/include/%
	$(COPY)

$(BUILD)/include/%: stdlib/include/%
	$(COPY)

$(BUILD)/share/doc/rudac/%: %
	$(COPY)

$(LICENSES)/LLVM: $(LLVM_COPYRIGHT)
	$(COPY)

$(LICENSES)/libclc: $(LIBCLC_COPYRIGHT)
	$(COPY)

$(LICENSES)/zstd: $(ZSTD_COPYRIGHT)
	$(COPY)

$(LICENSE_TEXTS): $(LICENSES)/%: $(COMMON_LICENSES)/%
	$(COPY)

$(LLVM_COPYRIGHT) $(LIBCLC_COPYRIGHT) $(ZSTD_COPYRIGHT) $(LICENSE_TEXTS:$(LICENSES)/%=$(COMMON_LICENSES)/%):
	@test -e $@ || { echo "$@ is missing: see LLVM_COPYRIGHT and the variables after it in docs/building.md" >&2; exit 1; }

$(BUILD)/share/ruda/%: %
	$(COPY)

$(MANUALS): man/$$(@F)
	$(COPY)

$(GENERATED_MANUALS): $(BUILD)/share/man/man7/%.7: $$(addprefix docs/,$$(addsuffix .md,$$($$*_PAGES))) man/from-markdown.awk man/rudac.1
	$(Q)mkdir -p $(@D) && awk -v name=$* -v summary='$($*_SUMMARY)' -v date="$$(sed -n 's/^\.Dd //p' man/rudac.1)" \
	    -f man/from-markdown.awk $(filter %.md,$^) > $@

$(BUILD)/lib/pkgconfig/%: packaging/%.in Makefile
	$(FILL)

$(BUILD)/lib/cmake/ruda/%: packaging/%.in Makefile
	$(FILL)
