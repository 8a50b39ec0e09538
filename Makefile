# Builds rudac, libruda and librudastd into $(BUILD), which is then a prefix that can be moved.
# docs/building.md lists the targets and the variables. The rules for everything but the compiler are in mk/.

VERSION := 0.1.0
SOVERSION := 1

BUILD ?= build
CFLAGS ?= -O2 -g
WERROR ?= -Werror

NM ?= nm
OBJCOPY ?= objcopy
STRIP ?= strip
PKG_CONFIG ?= pkg-config

MAKEFLAGS += --no-builtin-rules
.DEFAULT_GOAL := all
.DELETE_ON_ERROR:
.SECONDARY:
.SECONDEXPANSION:

comma := ,
# $(call files_under,DIRECTORY,PATTERN), at any depth and in a fixed order
files_under = $(sort $(wildcard $1/$2) $(foreach entry,$(wildcard $1/*/),$(call files_under,$(entry:/=),$2)))
objects_of = $(patsubst %.c,$(BUILD)/obj/%.o,$1)

# Each step prints one short line, or with V=1 its commands.
Q := $(if $(V),,@)
step = @mkdir -p $(@D)$(if $(V),,; printf '  %-6s %s\n' $1 $@)

ifndef LLVM_CONFIG
LLVM_CONFIG := $(shell command -v llvm-config-22 || command -v llvm-config)
endif
LLVM_VERSION := $(if $(LLVM_CONFIG),$(shell $(LLVM_CONFIG) --version))
ifneq ($(filter 22.%,$(LLVM_VERSION)),)
LLVM_PATHS := $(shell $(LLVM_CONFIG) --bindir --includedir --libdir)
endif
llvm_path = $(or $(word $1,$(LLVM_PATHS)),$(error LLVM 22 was not found: run ./bootstrap, or set LLVM_CONFIG))
LLVM_BINDIR = $(call llvm_path,1)
LLVM_INCLUDEDIR = $(call llvm_path,2)
LLVM_LIBDIR = $(call llvm_path,3)

# Loading the shared LLVM is half the time of compiling a small kernel.
STATIC_PARTS := $(wildcard $(word 3,$(LLVM_PATHS))/libLLVMCore.a $(shell $(CC) -print-file-name=libstdc++.a))
LLVM_LINK ?= $(if $(word 2,$(STATIC_PARTS)),static,shared)
ifeq ($(LLVM_LINK),static)
LLVM_COMPONENTS := nvptx amdgpu native passes irreader linker bitreader bitwriter analysis coroutines
LLVM_LIBS = -L$(LLVM_LIBDIR) $(shell $(LLVM_CONFIG) --link-static --libs $(LLVM_COMPONENTS)) \
    -l:libstdc++.a -static-libgcc -Wl,--gc-sections -l:libz.so.1
else
LLVM_LIBS = -L$(LLVM_LIBDIR) -Wl,-rpath,$(LLVM_LIBDIR) $(shell $(LLVM_CONFIG) --link-shared --libs)
endif

# lld links several times faster than the system's linker.
LINKER_FLAGS ?= $(if $(wildcard $(firstword $(LLVM_PATHS))/ld.lld),-B$(LLVM_BINDIR) -fuse-ld=lld)

C_FLAGS := -std=c17 -D_GNU_SOURCE -pthread -Wall -Wextra $(WERROR) -Iruntime/include
COMPILE = $(CC) $(C_FLAGS) $(PART_FLAGS) $(CPPFLAGS) $(CFLAGS) -MMD -MP -c $< -o $@
LINK = $(CC) -pthread $(LINKER_FLAGS) $(CFLAGS) $(LDFLAGS) -o $@

RUDAC := $(BUILD)/bin/rudac
LINKER := $(BUILD)/libexec/ruda/ld.lld
LIBRUDA := $(BUILD)/lib/libruda.so
LIBRUDASTD := $(BUILD)/lib/librudastd.so
COMPILER_ARCHIVE := $(BUILD)/obj/libcompiler.a
COMPILER_FLAGS = -Isrc -Istdlib/include -I$(BUILD)/gen/src -isystem $(LLVM_INCLUDEDIR) \
    -DRUDAC_VERSION='"$(VERSION)"' -DRUDAC_SOVERSION='"$(SOVERSION)"'
COMPILER_LIBS = $(LLVM_LIBS) -l:libzstd.a -ljansson -lmpfr -lgmp -lm
# What `rudac run` needs: the runtime, and libgcc's conversions of 16-bit floats, which the code that it loads calls.
# A standalone prefix has rudac's libraries in lib/ruda, which is searched only for those that are named here.
RUN_LIBS = -L$(BUILD)/lib -Wl,-rpath,'$$ORIGIN/../lib:$$ORIGIN/../lib/ruda' -lruda -ldl -Wl,--no-as-needed -lgcc_s -lgmp

COMPILER_SOURCES := $(filter-out src/main.c,$(call files_under,src,*.c))
RUNTIME_SOURCES := $(filter-out runtime/comm/%,$(call files_under,runtime,*.c))
RUNTIME_OBJECTS := $(call objects_of,$(RUNTIME_SOURCES))
STDLIB_MODULES := $(filter-out stdlib/c/%,$(call files_under,stdlib,*.rk))

GRAMMAR_SOURCES := $(patsubst %.l,%.c,$(patsubst %.y,%.c,$(addprefix $(BUILD)/gen/,$(wildcard src/*.y src/*.l))))
GRAMMAR_HEADERS := $(GRAMMAR_SOURCES:.c=.h)
# A file in mk/ may add to this.
COMPILER_OBJECTS := $(call objects_of,$(COMPILER_SOURCES)) $(GRAMMAR_SOURCES:.c=.o)

include $(sort $(wildcard mk/*.mk))

.PHONY: all compiler clean FORCE
all: compiler runtime stdlib prefix-extras
compiler: $(RUDAC) $(LINKER) $(STDLIB_MODULES:%=$(BUILD)/share/ruda/%)

clean:
	rm -rf $(BUILD)

$(RUDAC): $(BUILD)/obj/src/main.o $(COMPILER_ARCHIVE) | $(LIBRUDA) $(LINKER)
	$(call step,LINK)
	$(Q)$(LINK) $^ $(COMPILER_LIBS) $(RUN_LIBS)

$(LINKER):
	$(Q)mkdir -p $(@D) && ln -sf $(LLVM_BINDIR)/ld.lld $@

$(COMPILER_ARCHIVE): $(COMPILER_OBJECTS)
	$(call step,AR)
	$(Q)rm -f $@ && $(AR) qcsT $@ $^

$(BUILD)/obj/src/%.o $(BUILD)/gen/src/%.o: private PART_FLAGS = $(COMPILER_FLAGS)
$(call objects_of,$(COMPILER_SOURCES)) $(GRAMMAR_SOURCES:.c=.o): | $(GRAMMAR_HEADERS)

$(BUILD)/obj/%.o: %.c
	$(call step,CC)
	@printf '%s\n' $(PART_FLAGS) | sed 's/"/\\"/g' > $(@:.o=.flags)
	$(Q)$(COMPILE)

$(BUILD)/gen/src/%.o: $(BUILD)/gen/src/%.c
	$(call step,CC)
	$(Q)$(COMPILE)

$(BUILD)/gen/src/%.c $(BUILD)/gen/src/%.h: src/%.y
	$(call step,BISON)
	$(Q)bison -Wall $(WERROR) --defines=$(@D)/$*.h -o $(@D)/$*.c $<

$(BUILD)/gen/src/%.c $(BUILD)/gen/src/%.h: src/%.l
	$(call step,FLEX)
	$(Q)flex --header-file=$(@D)/$*.h -o $(@D)/$*.c $<

# `rudac k.rk` for a file of this tree. It reads the stdlib's sources, so that errors and depfiles name those.
RUDAC_FLAGS = --stdlib stdlib $(addprefix --target ,$(or $(RK_TARGETS),$(or $(OWN_TARGETS),$(if $(NATIVE_TARGETS),default)) $(NATIVE_TARGETS))) $(RKFLAGS)

$(BUILD)/gen/%.o $(BUILD)/gen/%.h: %.rk $(RUDAC) $(BUILD)/gen/rudac-flags
	$(call step,RUDAC)
	$(Q)$(RUDAC) $(RUDAC_FLAGS) $(MODULE_PATH) -MD $< -o $(BUILD)/gen/$*.o

$(BUILD)/gen/rudac-flags: FORCE
	@mkdir -p $(@D); echo '$(RUDAC_FLAGS)' | cmp -s - $@ || echo '$(RUDAC_FLAGS)' > $@

-include $(call files_under,$(BUILD)/obj,*.d) $(call files_under,$(BUILD)/gen,*.d)
