# The files of the prefix that are copies or filled-in templates.

MANUALS := $(foreach page,$(wildcard man/*.[1-8]),$(BUILD)/share/man/man$(subst .,,$(suffix $(page)))/$(notdir $(page)))

CMAKE_PACKAGE := $(addprefix $(BUILD)/lib/cmake/ruda/,ruda-config.cmake ruda-config-version.cmake)
EDITOR_FILES := $(addprefix $(BUILD)/share/ruda/,$(call files_under,editors,*.vim) $(call files_under,editors,*.json))
PREFIX_EXTRAS := $(MANUALS) $(CMAKE_PACKAGE) $(EDITOR_FILES) $(BUILD)/share/doc/rudac/NOTICE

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

$(BUILD)/share/ruda/%: %
	$(COPY)

$(MANUALS): man/$$(@F)
	$(COPY)

$(BUILD)/lib/pkgconfig/%: packaging/%.in Makefile
	$(FILL)

$(BUILD)/lib/cmake/ruda/%: packaging/%.in Makefile
	$(FILL)
