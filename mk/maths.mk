# The maths library: libclc's functions and our corrections to them, as bitcode that rudac links into generated code,
# and as an object for its own interpreter. Function NAME on f32 is the symbol `maths.NAME.f32`.

LIBCLC ?= /usr/lib/clc/nvptx64--.bc
MATHS := $(BUILD)/gen/maths
MATHS_CORRECTIONS := src/backend/maths/corrections.ll src/backend/maths/single.ll
MATHS_NAMES = $(shell sed -n 's/.*OPERAND_FLOAT, "\(.*\)"},$$/\1/p' src/sema/builtin.c)

COMPILER_OBJECTS += $(MATHS)/host.o
$(BUILD)/obj/src/backend/maths/maths.o: $(MATHS)/library.bc
$(BUILD)/obj/src/backend/maths/maths.o: private PART_FLAGS = $(COMPILER_FLAGS) -DMATHS_BITCODE='"$(MATHS)/library.bc"'

$(MATHS)/extracted.ll: $(LIBCLC) src/sema/builtin.c
	$(call step,MATHS)
	$(Q)$(LLVM_BINDIR)/llvm-extract --recursive --rglob=. $< -o - \
	    $(foreach name,$(MATHS_NAMES),--rfunc='^_Z[0-9]$(name)(f[fi]?|d[di]?)$$') | $(LLVM_BINDIR)/opt -passes=globaldce -S -o $@

# A function that we correct stays within reach of its correction, as `clc.NAME.f32`.
$(MATHS)/portable.ll: $(MATHS)/extracted.ll src/backend/maths/portable.sed $(MATHS_CORRECTIONS)
	$(call step,MATHS)
	$(Q)sed -n 's|^define [a-z]* @maths\(\.[^(]*\)(.*|s/@maths\1(/@clc\1(/|p' $(MATHS_CORRECTIONS) > $@.sed
	$(Q)sed -E -f src/backend/maths/portable.sed $< | sed -f $@.sed > $@

$(MATHS)/linked.ll: $(MATHS)/portable.ll $(MATHS_CORRECTIONS)
	$(call step,MATHS)
	$(Q)$(LLVM_BINDIR)/llvm-link $^ -o - | \
	    $(LLVM_BINDIR)/opt -passes=internalize,globaldce --internalize-public-api-list='maths.*' -S -o $@

# LLVM links a `linkonce_odr` function only into a module that declares it.
$(MATHS)/library.bc: $(MATHS)/linked.ll
	$(call step,MATHS)
	$(Q)sed '/^define .*@maths\./s/^define/& linkonce_odr/' $< | $(LLVM_BINDIR)/llvm-as -o $@

$(MATHS)/host.o: $(MATHS)/linked.ll
	$(call step,MATHS)
	$(Q)$(LLVM_BINDIR)/llc -filetype=obj -relocation-model=pic $< -o $@
