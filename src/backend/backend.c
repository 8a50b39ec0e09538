// The back ends' front door: which targets a name means, and who makes each kind of output.
#include "backend/backend.h"
#include "backend/object/object.h"

#include <string.h>

// Stubs follow one C calling convention, and the runtime's structs are laid out as this compiler itself sees them.
#if defined(__x86_64__) && defined(__linux__) && defined(__LP64__)
enum { HOST_IS_SUPPORTED = true };
#else
enum { HOST_IS_SUPPORTED = false };
#endif

static bool is_listed(const TargetList *targets, const TargetFacts *target) {
    FOR_EACH (listed, *targets)
        if (*listed == target)
            return true;
    return false;
}

bool backend_add_target(Arena *arena, TargetList *targets, const char *name) {
    for (uint32_t i = 0; i < target_count; i++) {
        const TargetFacts *target = &target_table[i].facts;
        if (strcmp(target->name, name) == 0 && !is_listed(targets, target))
            list_push(arena, targets, target);
    }
    return target_find(name) != NULL;
}

const char *backend_target_name(size_t index) {
    for (uint32_t i = 0; i < target_count; i++) {
        const char *name = target_table[i].facts.name;
        if (target_find(name) == &target_table[i] && index-- == 0)
            return name;
    }
    return NULL;
}

bool backend_can_emit(const TargetFacts *target, EmitKind emit) {
    if (emit == EMIT_PTX || emit == EMIT_CUBIN)
        return target->vendor == VENDOR_NVIDIA;
    return emit != EMIT_HSACO || target->vendor == VENDOR_AMD;
}

static CodeStatus tool_error(Diags *diags, const char *message) {
    diag_error(diags, (Span){0}, "%s", message);
    return CODE_TOOL_ERROR;
}

// Replaces PTX with a cubin.
static CodeStatus assemble(const ObjectRequest *request, Bytes *code) {
    const char *problem =
        cubin_assemble(request->diags->arena, request->programs[0]->target, &request->code, *code, code);
    return problem ? tool_error(request->diags, problem) : CODE_OK;
}

static CodeStatus compile_loose(const ObjectRequest *request, CodeFormat format, Bytes *out) {
    const Program *program = request->programs[0];
    ImageRequest image = {program, request->options->prefix, program->kernels.items, program->kernels.count, NULL};
    CodeStatus status = compile_image(&image, &request->code, format, request->diags, out);
    return status == CODE_OK && request->options->emit == EMIT_CUBIN ? assemble(request, out) : status;
}

static CodeStatus compile(const ObjectRequest *request, Bytes *out) {
    EmitKind emit = request->options->emit;
    CodeFormat text = emit == EMIT_LLVM ? CODE_LLVM : CODE_ASM;
    CodeFormat format = emit == EMIT_LLVM || emit == EMIT_ASM ? text : CODE_BINARY;
    for (size_t i = 0; i < request->program_count; i++)
        target_initialize(target_of(request->programs[i]));
    if (emit != EMIT_OBJECT && target_is_gpu(target_of(request->programs[0])))
        return compile_loose(request, format, out);
    if (!HOST_IS_SUPPORTED)
        return tool_error(request->diags, "host objects can be made only on x86-64 Linux; `--emit ptx` and `--emit "
                                          "hsaco` work on any host");
    target_initialize(target_find("cpu"));
    return object_compile(request, format, out);
}

BackendOutput backend_emit(const Program *const *programs, size_t count, const BackendOptions *options, Diags *diags) {
    ObjectRequest request = {
        programs, count, options, {options->opt_level, options->debug_info, options->sanitize}, diags};
    Bytes bytes = {0};
    CodeStatus status = compile(&request, &bytes);
    if (status == CODE_OK)
        return (BackendOutput){.status = BACKEND_OK, .data = bytes.data, .size = bytes.size};
    if (status == CODE_PROGRAM_ERROR)
        return (BackendOutput){.status = BACKEND_PROGRAM_ERROR};
    diags->error_count--; // a tool's failure is the last report, and the caller's to show
    return (BackendOutput){.status = BACKEND_TOOL_ERROR, .message = diags->list.items[--diags->list.count].message};
}
