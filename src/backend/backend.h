// What the driver asks of the back ends: the targets, and the bytes of an output. Nothing here writes an output file.
#pragma once

#include "sema/tree.h"

typedef LIST(const TargetFacts *) TargetList;

// Adds what one `--target` name stands for, unless it is there already: `cpu` is two targets, one for each plane width.
// Returns false if the name is unknown.
bool backend_add_target(Arena *arena, TargetList *targets, const char *name);

// Every name that `--target` takes, one for each `index` from 0, then NULL.
const char *backend_target_name(size_t index);

typedef enum {
    EMIT_OBJECT, // for the host: stubs, host fns, and every target's kernels
    EMIT_PTX,    // the rest are loose: the kernels of one target
    EMIT_CUBIN,
    EMIT_HSACO,
    EMIT_LLVM, // for `cpu`, these two show the host object
    EMIT_ASM,
} EmitKind;

// Whether the target has such an output.
bool backend_can_emit(const TargetFacts *target, EmitKind emit);

typedef struct {
    EmitKind emit;
    unsigned opt_level; // 0 to 3
    unsigned jobs;      // threads, at least 1; the output does not depend on it
    bool debug_info;
    bool lists_checks; // a report names the lines of the checks that are left
    bool sanitize;     // CPU kernels tell the runtime of every access and every stop
    bool embeds_cubins;
    bool omits_c_stubs;      // the object will be called only through its table of exports
    const char *prefix;      // a stub is named `<prefix>_<export name>`
    const char *source_name; // the root file, for the runtime's messages
    bool is_library;         // that file is one of the stdlib's, which a user does not compile by hand
} BackendOptions;

typedef enum {
    BACKEND_OK,
    BACKEND_PROGRAM_ERROR, // reported in `diags`
    BACKEND_TOOL_ERROR,    // ld.lld or ptxas could not be run, or this host is not supported: see `message`
} BackendStatus;

typedef struct {
    BackendStatus status;
    const char *message;
    const void *data;
    size_t size;
} BackendOutput;

// `programs` are free of errors, one for each target, in the order of the TargetList. Every kind but EMIT_OBJECT takes
// those of a single `--target` name. What is returned lives in `diags->arena`.
BackendOutput backend_emit(const Program *const *programs, size_t count, const BackendOptions *options, Diags *diags);

// A table of each kernel's registers, spills and shared memory on each target. NULL after an error.
const char *backend_report(const Program *const *programs, size_t count, const BackendOptions *options, Diags *diags);
