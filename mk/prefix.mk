# The files of the prefix that are copies or filled-in templates.

MANUALS := $(foreach page,$(wildcard man/*.[1-8]),$(BUILD)/share/man/man$(subst .,,$(suffix $(page)))/$(notdir $(page)))

.PHONY: prefix-extras
prefix-extras: $(MANUALS)

COPY = $(Q)mkdir -p $(@D) && cp $< $@
FILL = $(Q)mkdir -p $(@D) && sed 's/@VERSION@/$(VERSION)/' $< > $@

$(BUILD)/include/%: runtime/include/%
	$(COPY)

$(BUILD)/include/%: stdlib/include/%
	$(COPY)

$(BUILD)/share/ruda/stdlib/%: stdlib/%
	$(COPY)

$(MANUALS): man/$$(@F)
	$(COPY)

$(BUILD)/lib/pkgconfig/%: packaging/%.in Makefile
	$(FILL)
