// Line tables, for -g. Expanded code keeps its own file and line, inside the function that it was expanded into.
#include "lower/internal.h"

#include <llvm-c/DebugInfo.h>
#include <string.h>

// LLVM's DebugDirectivesOnly, which its C API has no name for.
enum { EMIT_DIRECTIVES_ONLY = 3, DWARF_VERSION = 4 };

struct DebugInfo {
    LLVMDIBuilderRef builder;
    LLVMMetadataRef subprogram; // NULL in a function that has no source
    const SourceFile *file;     // that `scope` is in
    LLVMMetadataRef scope;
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
    DebugInfo *debug = l->debug;
    LLVMMetadataRef file = describe_file(debug, at.file);
    LLVMMetadataRef type = LLVMDIBuilderCreateSubroutineType(debug->builder, file, NULL, 0, LLVMDIFlagZero);
    debug->subprogram = LLVMDIBuilderCreateFunction(debug->builder, file, source->name, strlen(source->name), "", 0,
                                                    file, at.line, type, false, true, at.line, LLVMDIFlagZero, true);
    LLVMSetSubprogram(l->function, debug->subprogram);
    debug->file = NULL;
    debug_locate(l, source->item->span);
}

void debug_locate(Lowering *l, Span span) {
    DebugInfo *debug = l->debug;
    if (!debug || !debug->subprogram)
        return;
    SourcePosition at = source_position(l->program->sources, span);
    if (!at.file)
        return;
    if (at.file != debug->file) {
        debug->file = at.file;
        debug->scope =
            LLVMDIBuilderCreateLexicalBlockFile(debug->builder, debug->subprogram, describe_file(debug, at.file), 0);
    }
    LLVMSetCurrentDebugLocation2(l->builder,
                                 LLVMDIBuilderCreateDebugLocation(l->context, at.line, at.column, debug->scope, NULL));
}

void debug_finish(Lowering *l) {
    if (!l->debug)
        return;
    LLVMDIBuilderFinalize(l->debug->builder);
    LLVMDisposeDIBuilder(l->debug->builder);
    l->debug = NULL;
}
