# libruda and librudastd. Each exports its `ruda_` names and nothing else, from the archive too.

library_files = $(BUILD)/lib/lib$1.a $(BUILD)/lib/lib$1.so $(BUILD)/lib/pkgconfig/$1.pc
RUNTIME_HEADERS := $(patsubst runtime/%,$(BUILD)/%,$(wildcard runtime/include/ruda/*.h))
STDLIB_HEADERS := $(patsubst stdlib/%,$(BUILD)/%,$(wildcard stdlib/include/ruda/*.h))

.PHONY: runtime stdlib
runtime: $(call library_files,ruda) $(RUNTIME_HEADERS)
stdlib: runtime $(call library_files,rudastd) $(STDLIB_HEADERS)

# Every name in the public headers, which no stub may take.
LIBRARY_NAMES := $(BUILD)/gen/src/library_names.h
$(BUILD)/obj/src/backend/header/symbols.o: $(LIBRARY_NAMES)
$(LIBRARY_NAMES): $(wildcard runtime/include/ruda/*.h stdlib/include/ruda/*.h)
	$(call step,NAMES)
	$(Q){ printf '#define LIBRARY_NAMES'; grep -ohw 'ruda_[a-z0-9_]*' $^ | LC_ALL=C sort -u | xargs printf ' "%s",'; echo; } > $@

RUNTIME_FLAGS := -Iruntime -fPIC -fvisibility=hidden
RUNTIME_LIBS := -ldl -lm

$(BUILD)/obj/runtime/%.o: private PART_FLAGS = $(RUNTIME_FLAGS)
$(BUILD)/obj/libruda.o $(LIBRUDA).$(VERSION): $(RUNTIME_OBJECTS)
# It stays when the last library that uses it is unloaded: an open device has threads that run its code.
$(LIBRUDA).$(VERSION): private LIBS = $(RUNTIME_LIBS) -Wl,-z,nodelete

STDLIB_FLAGS := -Istdlib/include -iquote $(BUILD)/gen/stdlib/c -fPIC -fvisibility=hidden
STDLIB_TABLES := $(call objects_of,$(wildcard stdlib/c/*.c))
STDLIB_INSTANCES := $(patsubst %.rk,$(BUILD)/gen/%.o,$(wildcard stdlib/c/*.rk))

$(BUILD)/obj/stdlib/%.o: private PART_FLAGS = $(STDLIB_FLAGS)
$(STDLIB_TABLES): | $(STDLIB_INSTANCES:.o=.h)
$(BUILD)/obj/librudastd.o $(LIBRUDASTD).$(VERSION): $(STDLIB_TABLES) $(STDLIB_INSTANCES)
$(LIBRUDASTD).$(VERSION): | $(LIBRUDA)
$(LIBRUDASTD).$(VERSION): private LIBS = -L$(BUILD)/lib -lruda -lm -Wl,-rpath,'$$ORIGIN'

$(BUILD)/lib/%.so.$(VERSION): packaging/exports.map
	$(call step,LINK)
	$(Q)$(LINK) -shared -Wl,-soname,$*.so.$(SOVERSION),--version-script,$< $(filter %.o,$^) $(LIBS)

$(BUILD)/lib/%.so: $(BUILD)/lib/%.so.$(VERSION)
	$(Q)ln -sf $(<F) $@.$(SOVERSION) && ln -sf $(@F).$(SOVERSION) $@

$(BUILD)/obj/libruda.o $(BUILD)/obj/librudastd.o $(BUILD)/obj/librudacomm.o:
	$(call step,LINK)
	$(Q)$(LD) -r -o $@ $^
	$(Q)$(OBJCOPY) --localize-hidden --wildcard --keep-global-symbol='ruda_*' $@

$(BUILD)/lib/%.a: $(BUILD)/obj/%.o
	$(call step,AR)
	$(Q)rm -f $@ && $(AR) rcsD $@ $<

# The stdlib's own suites, and librudacomm, may use its internal modules.
$(BUILD)/gen/tests/stdlib/% $(BUILD)/gen/runtime/comm/%: private MODULE_PATH = --allow-internal
