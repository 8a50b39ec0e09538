# libruda and librudastd. Each exports its `ruda_` names and nothing else, from the archive too.

library_files = $(BUILD)/lib/lib$1.a $(BUILD)/lib/lib$1.so $(BUILD)/lib/pkgconfig/$1.pc
RUNTIME_HEADERS := $(patsubst runtime/%,$(BUILD)/%,$(wildcard runtime/include/ruda/*.h))
STDLIB_HEADERS := $(patsubst stdlib/%,$(BUILD)/%,$(wildcard stdlib/include/ruda/*.h))

.PHONY: runtime stdlib
runtime: $(call library_files,ruda) $(BUILD)/lib/pkgconfig/ruda-static.pc $(RUNTIME_HEADERS)
stdlib: runtime $(call library_files,rudastd) $(BUILD)/lib/pkgconfig/rudastd-static.pc $(STDLIB_HEADERS)

# Every name in the public headers, which no stub may take.
LIBRARY_NAMES := $(BUILD)/gen/src/library_names.h
$(BUILD)/obj/src/backend/header/symbols.o: $(LIBRARY_NAMES)
$(LIBRARY_NAMES): $(wildcard runtime/include/ruda/*.h stdlib/include/ruda/*.h)
	$(call step,NAMES)
	$(Q){ printf '#define LIBRARY_NAMES'; grep -ohw 'ruda_[a-z0-9_]*' $^ | LC_ALL=C sort -u | xargs printf ' "%s",'; echo; } > $@

RUNTIME_FLAGS := -Iruntime -fPIC -fvisibility=hidden
# zstd's decoder goes inside libruda, which so needs only the C library.
ZSTD_ARCHIVE := $(shell $(CC) -print-file-name=libzstd.a)
RUNTIME_LIBS := $(ZSTD_ARCHIVE) -ldl -lm

$(BUILD)/obj/runtime/%.o: private PART_FLAGS = $(RUNTIME_FLAGS)
$(BUILD)/obj/libruda.o $(LIBRUDA).$(VERSION): $(RUNTIME_OBJECTS)
$(BUILD)/obj/libruda.o: private ARCHIVES = $(ZSTD_ARCHIVE)
# It stays when the last library that uses it is unloaded: an open device has threads that run its code.
$(LIBRUDA).$(VERSION): private LIBS = $(RUNTIME_LIBS) -Wl,-z,nodelete

STDLIB_FLAGS := -Istdlib/include -iquote $(BUILD)/gen/stdlib/c -fPIC -fvisibility=hidden
STDLIB_TABLES := $(call objects_of,$(wildcard stdlib/c/*.c))
STDLIB_INSTANCES := $(patsubst %.rk,$(BUILD)/gen/%.o,$(wildcard stdlib/c/*.rk))

$(BUILD)/obj/stdlib/%.o: private PART_FLAGS = $(STDLIB_FLAGS)
$(STDLIB_TABLES): | $(STDLIB_INSTANCES:.o=.h)
$(BUILD)/lib/librudastd.a $(LIBRUDASTD).$(VERSION): $(STDLIB_TABLES) $(STDLIB_INSTANCES)
$(LIBRUDASTD).$(VERSION): | $(LIBRUDA)
$(LIBRUDASTD).$(VERSION): private LIBS = -L$(BUILD)/lib -lruda -lm -Wl,-rpath,'$$ORIGIN'

$(BUILD)/lib/%.so.$(VERSION): packaging/exports.map
	$(call step,LINK)
	$(Q)$(LINK) -shared -Wl,-soname,$*.so.$(SOVERSION),--version-script,$< $(filter %.o,$^) $(LIBS)

$(BUILD)/lib/%.so: $(BUILD)/lib/%.so.$(VERSION)
	$(Q)ln -sf $(<F) $@.$(SOVERSION) && ln -sf $(@F).$(SOVERSION) $@

$(BUILD)/obj/libruda.o $(BUILD)/obj/librudacomm.o:
	$(call step,LINK)
	$(Q)$(LD) -r -o $@ $^ $(ARCHIVES)
	$(Q)$(OBJCOPY) --localize-hidden --wildcard --keep-global-symbol='ruda_*' $@

$(BUILD)/lib/%.a: $(BUILD)/obj/%.o
	$(call step,AR)
	$(Q)rm -f $@ && $(AR) rcsD $@ $<

# Its members stay apart, so that a program gets only the families that it calls. The names that they share gain a dot,
# and so cannot meet the program's.
$(BUILD)/lib/librudastd.a:
	$(call step,AR)
	$(Q)rm -f $@ && $(AR) qcD $@ $^
	$(Q)$(NM) --defined-only --extern-only --format=just-symbols $@ | sed -n '/^ruda_/!s/^[A-Za-z0-9_]\+$$/& rudastd.&/p' | \
	    sort -u > $(BUILD)/obj/librudastd.names
	$(Q)$(OBJCOPY) -D --redefine-syms=$(BUILD)/obj/librudastd.names $@

# The stdlib's own suites, and librudacomm, may use its internal modules.
$(BUILD)/gen/tests/stdlib/% $(BUILD)/gen/runtime/comm/%: private MODULE_PATH = --allow-internal
