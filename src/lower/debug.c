// Line tables, for -g. Expanded code keeps its own function, file and line, as inlined at its call.
#include "lower/internal.h"
#include "support/map.h"

#include <llvm-c/DebugInfo.h>
#include <string.h>

// LLVM's DebugDirectivesOnly, which its C API has no name for.
enum { EMIT_DIRECTIVES_ONLY = 3, DWARF_VERSION = 4 };

struct DebugInfo {
    LLVMDIBuilderRef builder;
    LLVMMetadataRef subprogram; // NULL in a function that has no source
    Map expanded;               // from a Function to the subprogram that its expansions share
};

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
    unsigned kind = l->target->ops->has_line_directives ? EMIT_DIRECTIVES_ONLY : LLVMDWARFEmissionLineTablesOnly;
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

// NULL if `span` is in no file.
static LLVMMetadataRef describe_location(Lowering *l, const Frame *frame, Span span) {
    SourcePosition at = source_position(l->program->sources, span);
    if (!at.file)
        return NULL;
    LLVMMetadataRef call = frame && frame->caller ? describe_location(l, frame->caller, frame->use) : NULL;
    LLVMMetadataRef function = call ? expanded_function(l, frame->function) : l->debug->subprogram;
    LLVMMetadataRef scope =
        LLVMDIBuilderCreateLexicalBlockFile(l->debug->builder, function, describe_file(l->debug, at.file), 0);
    return LLVMDIBuilderCreateDebugLocation(l->context, at.line, at.column, scope, call);
}

void debug_locate(Lowering *l, Span span) {
    LLVMMetadataRef location = l->debug && l->debug->subprogram ? describe_location(l, l->frame, span) : NULL;
    if (location)
        LLVMSetCurrentDebugLocation2(l->builder, location);
}

void debug_finish(Lowering *l) {
    if (!l->debug)
        return;
    LLVMDIBuilderFinalize(l->debug->builder);
    LLVMDisposeDIBuilder(l->debug->builder);
    l->debug = NULL;
}
