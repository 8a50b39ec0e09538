# Installing the prefix, and the tarballs and the wheel.

PREFIX ?= /usr/local
DIST := rudac-$(VERSION)
BINDIST := $(DIST)-linux-x86_64
DIST_ENTRIES := $(filter-out $(BUILD) build build-%,$(wildcard * .ci .clang-* .gitignore))

LIBRARIES := ruda rudastd rudacomm
INSTALLED = $(patsubst $(BUILD)/%,%,$(RUDAC) $(LINKER) $(STDLIB_MODULES:%=$(BUILD)/share/ruda/%) \
    $(foreach name,$(LIBRARIES),$(addprefix lib/lib$(name).so.,$(VERSION) $(SOVERSION)) $(call library_files,$(name))) \
    lib/pkgconfig/ruda-static.pc lib/pkgconfig/rudastd-static.pc $(RUNTIME_HEADERS) $(STDLIB_HEADERS) $(PREFIX_EXTRAS) $(PYTHON_PACKAGE))
OWN_DIRECTORIES := include/ruda lib/cmake/ruda lib/python/ruda libexec/ruda share/ruda share/doc/rudac

# Through the environment, so that the path needs no quoting.
install uninstall standalone: export DESTINATION = $(DESTDIR)$(PREFIX)

.PHONY: install uninstall standalone dist bindist wheel distcheck
install: all
	$(Q)umask 022 && for file in $(INSTALLED); do \
	    to=$$DESTINATION/$$file && mkdir -p "$${to%/*}" && rm -f "$$to" && cp -P $(BUILD)/$$file "$$to" && \
	    { [ -L "$$to" ] || chmod a+rX "$$to"; } || exit; \
	done
	@echo "Installed in $$DESTINATION"

# A prefix that needs nothing from the machine but its C library.
standalone: install
	$(Q)STRIP='$(STRIP)' packaging/make-standalone "$$DESTINATION"

bindist: all
	$(Q)rm -rf $(BUILD)/$(BINDIST) && $(MAKE) --no-print-directory -o all standalone DESTDIR= PREFIX=$(BUILD)/$(BINDIST)
	$(Q)tar --create --gzip --file $(BUILD)/$(BINDIST).tar.gz --directory $(BUILD) --remove-files \
	    --sort name --owner 0 --group 0 --numeric-owner $(BINDIST)
	@echo "Wrote $(BUILD)/$(BINDIST).tar.gz"

wheel: python
	+$(Q)$(PYTHON) -B -c 'import sys; sys.path.append("packaging"); import build_wheel as b; print(b.build_wheel("$(BUILD)"))'

uninstall:
	$(Q)rm -rf "$$DESTINATION/lib/python/ruda/__pycache__"
	$(Q)for file in $(INSTALLED); do rm -f "$$DESTINATION/$$file" || exit; done
	$(Q)for directory in $(OWN_DIRECTORIES); do \
	    [ ! -d "$$DESTINATION/$$directory" ] || find "$$DESTINATION/$$directory" -type d -empty -delete || exit; \
	done

dist:
	$(Q)mkdir -p $(BUILD)
	$(Q)tar --create --gzip --file $(BUILD)/$(DIST).tar.gz --transform 's,^,$(DIST)/,S' --exclude __pycache__ \
	    --sort name --owner 0 --group 0 --numeric-owner $(DIST_ENTRIES)
	@echo "Wrote $(BUILD)/$(DIST).tar.gz"

distcheck:
	@tests/support/distcheck $(DIST)
