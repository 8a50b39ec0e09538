# Installing the prefix, and the source tarball.

PREFIX ?= /usr/local
DIST := rudac-$(VERSION)
DIST_ENTRIES := $(filter-out $(BUILD) build build-%,$(wildcard * .ci .clang-* .gitignore))

LIBRARIES := ruda rudastd rudacomm
INSTALLED = $(patsubst $(BUILD)/%,%,$(RUDAC) $(LINKER) $(STDLIB_MODULES:%=$(BUILD)/share/ruda/%) \
    $(foreach name,$(LIBRARIES),$(addprefix lib/lib$(name).so.,$(VERSION) $(SOVERSION)) $(call library_files,$(name))) \
    lib/pkgconfig/ruda-static.pc lib/pkgconfig/rudastd-static.pc $(RUNTIME_HEADERS) $(STDLIB_HEADERS) $(PREFIX_EXTRAS))
OWN_DIRECTORIES := include/ruda lib/cmake/ruda libexec/ruda share/ruda share/doc/rudac

# Through the environment, so that the path needs no quoting.
install uninstall: export DESTINATION = $(DESTDIR)$(PREFIX)

.PHONY: install uninstall dist distcheck
install: all
	$(Q)umask 022 && for file in $(INSTALLED); do \
	    to=$$DESTINATION/$$file && mkdir -p "$${to%/*}" && rm -f "$$to" && cp -P $(BUILD)/$$file "$$to" && \
	    { [ -L "$$to" ] || chmod a+rX "$$to"; } || exit; \
	done
	@echo "Installed in $$DESTINATION"

uninstall:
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
