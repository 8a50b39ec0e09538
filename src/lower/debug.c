// Line tables for -g, and on the CPU variables too.
//
// Expanded code keeps its own function, file and line, as inlined at its call.
#include "lower/internal.h"
#include "support/map.h"

#include <llvm-c/DebugInfo.h>
#include <string.h>

// LLVM's DebugDirectivesOnly, which its C API has no name for.
enum { EMIT_DIRECTIVES_ONLY = 3, DWARF_VERSION = 4, DW_OP_DEREF = 6 };

struct DebugInfo {
    LLVMDIBuilderRef builder;
    LLVMMetadataRef subprogram; // NULL in a function that has no source
    Map expanded;               // from a Function to the subprogram that its expansions share
    DebugTypes types;
};

static bool shows_variables(const Lowering *l) {
    return !target_is_gpu(l->target);
}

static LLVMMetadataRef describe_file(const DebugInfo *debug, const SourceFile *file) {
    return LLVMDIBuilderCreateFile(debug->builder, file->stable_path, strlen(file->stable_path), "", 0);
}

static void add_flag(Lowering *l, const char *name, unsigned value) {
    LLVMAddModuleFlag(l->module, LLVMModuleFlagBehaviorWarning, name, strlen(name),
                      LLVMValueAsMetadata(ir_i32(l, value)));
}

static void begin_module(Lowering *l, const SourceFile *file) {
    static const char producer[] = "rudac";
    l->debug = NEW(l->arena, DebugInfo);
    l->debug->builder = LLVMCreateDIBuilder(l->module);
    l->debug->types = (DebugTypes){.arena = l->arena, .builder = l->debug->builder};
    unsigned kind = shows_variables(l) ? LLVMDWARFEmissionFull : LLVMDWARFEmissionLineTablesOnly;
    kind = l->target->ops->has_line_directives ? EMIT_DIRECTIVES_ONLY : kind;
    LLVMDIBuilderCreateCompileUnit(l->debug->builder, LLVMDWARFSourceLanguageC, describe_file(l->debug, file), producer,
                                   sizeof producer - 1, l->options.opt_level > 0, "", 0, 0, "", 0,
                                   (LLVMDWARFEmissionKind)kind, 0, false, false, "", 0, "", 0);
    add_flag(l, "Debug Info Version", LLVMDebugMetadataVersion());
    if (!l->target->ops->has_line_directives)
        add_flag(l, "Dwarf Version", DWARF_VERSION);
}

static LLVMMetadataRef describe_function(Lowering *l, const Function *source) {
    LLVMDIBuilderRef builder = l->debug->builder;
    SourcePosition at = source_position(l->program->sources, source->item->span);
    LLVMMetadataRef file = describe_file(l->debug, at.file);
    LLVMMetadataRef type = LLVMDIBuilderCreateSubroutineType(builder, file, NULL, 0, LLVMDIFlagZero);
    return LLVMDIBuilderCreateFunction(builder, file, source->name, strlen(source->name), "", 0, file, at.line, type,
                                       false, true, at.line, LLVMDIFlagZero, true);
}

void debug_begin_function(Lowering *l, const Function *source) {
    LLVMSetCurrentDebugLocation2(l->builder, NULL);
    if (l->debug)
        l->debug->subprogram = NULL;
    if (!l->options.debug_info || !source)
        return;
    SourcePosition at = source_position(l->program->sources, source->item->span);
    if (!at.file)
        return;
    if (!l->debug)
        begin_module(l, at.file);
    l->debug->subprogram = describe_function(l, source);
    LLVMSetSubprogram(l->function, l->debug->subprogram);
    debug_locate(l, source->item->span);
}

static LLVMMetadataRef expanded_function(Lowering *l, const Function *source) {
    void **subprogram = map_slot_at(l->arena, &l->debug->expanded, source);
    if (!*subprogram)
        *subprogram = describe_function(l, source);
    return *subprogram;
}

static bool is_describing(const Lowering *l) {
    return l->debug && l->debug->subprogram;
}

static LLVMMetadataRef function_scope(Lowering *l) {
    return l->frame && l->frame->call ? expanded_function(l, l->frame->function) : l->debug->subprogram;
}

static LLVMMetadataRef current_scope(Lowering *l) {
    return l->frame && l->frame->scope ? l->frame->scope : function_scope(l);
}

static LLVMMetadataRef location_in(Lowering *l, LLVMMetadataRef scope, SourcePosition at) {
    scope = LLVMDIBuilderCreateLexicalBlockFile(l->debug->builder, scope, describe_file(l->debug, at.file), 0);
    return LLVMDIBuilderCreateDebugLocation(l->context, at.line, at.column, scope, l->frame ? l->frame->call : NULL);
}

static LLVMMetadataRef new_scope(Lowering *l, SourcePosition at) {
    return LLVMDIBuilderCreateLexicalBlock(l->debug->builder, current_scope(l), describe_file(l->debug, at.file),
                                           at.line, at.column);
}

void debug_locate(Lowering *l, Span span) {
    if (span.begin)
        l->span = span;
    SourcePosition at = is_describing(l) ? source_position(l->program->sources, span) : (SourcePosition){0};
    if (at.file)
        LLVMSetCurrentDebugLocation2(l->builder, location_in(l, current_scope(l), at));
}

// A scope of its own keeps the variables of each copy of an unrolled call apart.
void debug_enter_call(Lowering *l) {
    Frame *frame = l->frame;
    if (!is_describing(l) || !frame->caller)
        return;
    SourcePosition at = source_position(l->program->sources, frame->use);
    l->frame = frame->caller;
    at = at.file ? at : source_position(l->program->sources, l->frame->function->item->span);
    frame->call = location_in(l, shows_variables(l) ? new_scope(l, at) : current_scope(l), at);
    l->frame = frame;
}

// ---- Variables

// A slot that holds the variable, or with `is_indirect` its address.
static LLVMValueRef variable_slot(Lowering *l, Place place, bool *is_indirect) {
    LLVMValueRef slot = place_address(l, place);
    *is_indirect = !LLVMIsAAllocaInst(slot);
    if (*is_indirect) {
        LLVMValueRef address = slot;
        slot = ir_alloca(l, sizeof(void *), sizeof(void *));
        ir_store(l, address, slot, sizeof(void *));
    }
    if (l->options.opt_level == 0) // a slot that escapes is kept, across a barrier too
        ir_asm(l, "", "r", l->void_type, VALUES(slot));
    return slot;
}

// `position` counts parameters from 1, and is 0 for any other variable, which opens a scope so that it can shadow.
static void declare(Lowering *l, const char *name, Span span, Place place, uint32_t position) {
    SourcePosition at = source_position(l->program->sources, span);
    if (!at.file || !place.type || place.type->size == 0)
        return;
    LLVMDIBuilderRef builder = l->debug->builder;
    bool is_indirect = false;
    LLVMValueRef slot = variable_slot(l, place, &is_indirect);
    LLVMMetadataRef file = describe_file(l->debug, at.file), type = debug_type(&l->debug->types, place.type);
    LLVMMetadataRef scope = position ? function_scope(l) : (l->frame->scope = new_scope(l, at));
    LLVMMetadataRef variable = position
                                   ? LLVMDIBuilderCreateParameterVariable(builder, scope, name, strlen(name), position,
                                                                          file, at.line, type, false, LLVMDIFlagZero)
                                   : LLVMDIBuilderCreateAutoVariable(builder, scope, name, strlen(name), file, at.line,
                                                                     type, false, LLVMDIFlagZero, 0);
    LLVMMetadataRef path = LLVMDIBuilderCreateExpression(builder, (uint64_t[]){DW_OP_DEREF}, is_indirect);
    LLVMDIBuilderInsertDeclareRecordAtEnd(builder, slot, variable, path, location_in(l, scope, at),
                                          LLVMGetInsertBlock(l->builder));
}

void debug_declare(Lowering *l, const Local *local) {
    if (!is_describing(l) || !shows_variables(l) || !local->name || l->is_dead)
        return;
    uint32_t position = local->index < l->frame->function->param_count ? local->index + 1 : 0;
    declare(l, local->name, local->span, l->frame->locals[local->index], position);
}

static void declare_position(Lowering *l, Builtin which, const char *name, const Type *type) {
    Expr use = {.type = type, .builtin = &(BuiltinUse){.id = which, .options = {TOPOLOGY_FLAT}}};
    declare(l, name, l->kernel->item->span, place_holding(l, lower_topology(l, &use)), 0);
}

void debug_declare_ambient(Lowering *l) {
    static const Type u32 = {.kind = TYPE_INT, .primitive = PRIMITIVE_U32, .size = 4, .align = 4};
    static const Type usize = {.kind = TYPE_INT, .primitive = PRIMITIVE_USIZE, .size = 8, .align = 8};
    if (!is_describing(l) || !shows_variables(l) || !l->kernel)
        return;
    if (!l->frame->caller) {
        declare_position(l, BUILTIN_RUDA_POS, "RUDA_POS", &u32);
        declare_position(l, BUILTIN_UNIT_POS, "UNIT_POS", &u32);
        declare_position(l, BUILTIN_ABSOLUTE_POS, "ABSOLUTE_POS", &usize);
    }
    FOR_EACH (each, l->frame->function->locals) {
        const Local *local = *each;
        const SharedSlot *slot = shared_slot(l, local);
        if (slot)
            declare(l, local->name, local->span, (Place){.type = local->type, .address = shared_address(l, slot)}, 0);
    }
}

void debug_finish(Lowering *l) {
    if (!l->debug)
        return;
    LLVMDIBuilderFinalize(l->debug->builder);
    LLVMDisposeDIBuilder(l->debug->builder);
    l->debug = NULL;
}
