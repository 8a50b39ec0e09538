// From IR to bytes.
//
// LLVM has two ways to fail: it tells a handler and carries on as if all were well, or it calls a fatal error handler
// that must not return. Both become a diagnostic here, in the program's terms.
#include "backend/machine.h"

#include "backend/checks/checks.h"
#include "backend/maths/maths.h"
#include "backend/pipeline.h"
#include "backend/tool.h"
#include "lower/ir.h"
#include "sema/wording.h"

#include <llvm-c/Analysis.h>
#include <llvm-c/BitReader.h>
#include <llvm-c/BitWriter.h>
#include <llvm-c/ErrorHandling.h>
#include <llvm-c/TargetMachine.h>
#include <llvm-c/Transforms/PassBuilder.h>
#include <setjmp.h>
#include <stdlib.h>
#include <string.h>

// ---- Errors ----

// The instruction that a message is about: the one that it names, or else the first that the program declared itself.
static const Expr *foreign_culprit(const Lowering *l, const char *message) {
    const Expr *first = NULL;
    FOR_EACH (each, l->foreign) {
        const Expr *use = *each;
        if (use->builtin->id == BUILTIN_INTRINSIC && strstr(message, use->builtin->text))
            return use;
        const SourceFile *file = source_position(l->program->sources, use->span).file;
        bool is_suspect = use->builtin->id == BUILTIN_ASM || !strstr(message, "asm");
        if (!first && is_suspect && file && !file->is_stdlib)
            first = use;
    }
    return first;
}

bool machine_has_own_foreign(const Lowering *l) {
    FOR_EACH (use, l->foreign)
        if (!span_is_in_stdlib(l->program->sources, (*use)->span))
            return true;
    return false;
}

static void report_failure(Lowering *l, const char *message) {
    if (l->has_failed)
        return;
    l->has_failed = true;
    const char *target = l->target->facts.name;
    Span span = l->kernel ? l->kernel->item->span : (Span){0};
    const Expr *use = foreign_culprit(l, message);
    if (strstr(message, "stack frame size") || strstr(message, "local memory")) {
        diag_error(l->diags, span, "this kernel's %s variables take more memory than %s has for them",
                   strstr(message, "stack") ? "local" : "shared", target);
    } else if (use && use->builtin->id == BUILTIN_ASM) {
        diag_error(l->diags, use->span, "%s does not accept the asm `%s` with the constraints `%s` and these types",
                   target, use->builtin->text, use->builtin->constraint);
    } else if (use) {
        diag_error(l->diags, use->span, "%s has no intrinsic `%s` with these types and arguments", target,
                   use->builtin->text);
    } else {
        diag_error(l->diags, span, "internal error while generating code for %s: %s", target, message);
    }
}

typedef struct {
    Lowering *l;
    jmp_buf point;
} Escape;

// LLVM gives its fatal error handler no context.
static _Thread_local Escape *escape; // NOLINT(cppcoreguidelines-avoid-non-const-global-variables)

static void abandon(void) {
    escape->l->is_abandoned = true;
    longjmp(escape->point, 1);
}

static void on_fatal_error(const char *message) {
    if (!escape)
        abort();
    report_failure(escape->l, message);
    abandon();
}

// Left to carry on, the code generator can crash on what it has just refused.
static void on_diagnostic(LLVMDiagnosticInfoRef info, void *lowering) {
    if (LLVMGetDiagInfoSeverity(info) != LLVMDSError)
        return;
    char *message = LLVMGetDiagInfoDescription(info);
    report_failure(lowering, message);
    LLVMDisposeMessage(message);
    if (escape)
        abandon();
}

// False if the work, or anything before it, failed.
static bool attempt(Lowering *l, void (*work)(Lowering *l, void *data), void *data) {
    Escape here = {.l = l};
    escape = &here;
    if (!l->has_failed) {
        if (setjmp(here.point) == 0)
            work(l, data);
    }
    escape = NULL;
    return !l->has_failed;
}

void target_initialize(const Target *target) {
    LLVMResetFatalErrorHandler();
    LLVMInstallFatalErrorHandler(on_fatal_error);
    target->ops->initialize();
}

// ---- Modules ----

static LLVMTargetMachineRef create_machine(const Lowering *l, const char *features) {
    static const LLVMCodeGenOptLevel levels[] = {LLVMCodeGenLevelNone, LLVMCodeGenLevelLess, LLVMCodeGenLevelDefault,
                                                 LLVMCodeGenLevelDefault};
    const char *triple = l->target->ops->triple;
    LLVMTargetRef back_end = NULL;
    if (LLVMGetTargetFromTriple(triple, &back_end, NULL))
        abort(); // target_initialize was not called
    return LLVMCreateTargetMachine(back_end, triple, l->generator->chip, features, levels[l->options.opt_level],
                                   LLVMRelocPIC, LLVMCodeModelDefault);
}

static void set_up_types(Lowering *l) {
    l->void_type = LLVMVoidTypeInContext(l->context);
    l->i1 = LLVMInt1TypeInContext(l->context);
    l->i8 = LLVMInt8TypeInContext(l->context);
    l->i16 = LLVMInt16TypeInContext(l->context);
    l->i32 = LLVMInt32TypeInContext(l->context);
    l->i64 = LLVMInt64TypeInContext(l->context);
    l->f32 = LLVMFloatTypeInContext(l->context);
    l->f64 = LLVMDoubleTypeInContext(l->context);
    l->ptr = LLVMPointerTypeInContext(l->context, 0);
}

Lowering *machine_open(const Target *target, const Program *program, const CodeOptions *options, Diags *diags) {
    Lowering *l = NEW(diags->arena, Lowering);
    *l = (Lowering){.arena = diags->arena, .diags = diags, .target = target, .program = program, .options = *options};
    l->generator = target;
    l->context = LLVMContextCreate();
    LLVMContextSetDiagnosticHandler(l->context, on_diagnostic, l);
    LLVMContextSetDiscardValueNames(l->context, true);
    l->module = LLVMModuleCreateWithNameInContext("rudac", l->context);
    l->builder = LLVMCreateBuilderInContext(l->context);
    l->machine = create_machine(l, "");
    set_up_types(l);
    LLVMSetTarget(l->module, target->ops->triple);
    LLVMTargetDataRef layout = LLVMCreateTargetDataLayout(l->machine);
    LLVMSetModuleDataLayout(l->module, layout);
    LLVMDisposeTargetData(layout);
    return l;
}

void machine_close(Lowering *l) {
    if (l->is_abandoned)
        return;
    LLVMDisposeBuilder(l->builder);
    LLVMDisposeModule(l->module);
    LLVMDisposeTargetMachine(l->machine);
    LLVMContextDispose(l->context);
}

// ---- Optimising ----

static void verify(Lowering *l, void *unused) {
    (void)unused;
    char *message = NULL;
    if (LLVMVerifyModule(l->module, LLVMReturnStatusAction, &message))
        report_failure(l, message);
    LLVMDisposeMessage(message);
}

static void run_passes(Lowering *l, void *passes) {
    LLVMPassBuilderOptionsRef options = LLVMCreatePassBuilderOptions();
    LLVMErrorRef error = LLVMRunPasses(l->module, passes, l->machine, options);
    LLVMDisposePassBuilderOptions(options);
    if (error) {
        char *message = LLVMGetErrorMessage(error);
        report_failure(l, message);
        LLVMDisposeErrorMessage(message);
    }
}

CodeStatus machine_transform(Lowering *l, const char *passes) {
    for (char *rest = arena_format(l->arena, "%s", passes); rest && !l->has_failed;) {
        const char *stage = pipeline_own_pass(l, strsep(&rest, "\n"));
        if (stage)
            attempt(l, run_passes, (void *)stage);
    }
    return l->has_failed ? CODE_PROGRAM_ERROR : CODE_OK;
}

static void enable_needed_features(Lowering *l) {
    const char *features = l->target->ops->features ? l->target->ops->features(l) : NULL;
    if (features) {
        LLVMDisposeTargetMachine(l->machine);
        l->machine = create_machine(l, features);
    }
}

CodeStatus machine_verify(Lowering *l) {
    return attempt(l, verify, NULL) ? CODE_OK : CODE_PROGRAM_ERROR;
}

CodeStatus machine_complete(Lowering *l) {
    lower_finish_module(l);
    enable_needed_features(l);
    if (machine_verify(l) == CODE_OK && !maths_link(l->module))
        report_failure(l, "the maths library did not link");
    return l->has_failed ? CODE_PROGRAM_ERROR : CODE_OK;
}

CodeStatus machine_conclude(Lowering *l) {
    if (checks_finish(l) && machine_transform(l, INLINE_REPORTS) != CODE_OK)
        return CODE_PROGRAM_ERROR;
    if (l->target->ops->last_passes && machine_transform(l, l->target->ops->last_passes) != CODE_OK)
        return CODE_PROGRAM_ERROR;
    lower_move_fences(l);
    enable_needed_features(l); // optimised code may need more
    return CODE_OK;
}

CodeStatus machine_optimize(Lowering *l, const char *passes) {
    machine_complete(l);
    CodeStatus status = machine_transform(l, passes ? passes : pipeline_for_level(l->options.opt_level));
    return status == CODE_OK ? machine_conclude(l) : status;
}

// ---- Emitting ----

typedef struct {
    LLVMCodeGenFileType type;
    Bytes *out;
} Emission;

static Bytes keep(Lowering *l, const char *data, size_t size) {
    return (Bytes){memcpy(arena_alloc(l->arena, size + 1), data, size), size};
}

Bytes machine_bitcode(Lowering *l) {
    LLVMMemoryBufferRef buffer = LLVMWriteBitcodeToMemoryBuffer(l->module);
    Bytes bytes = keep(l, LLVMGetBufferStart(buffer), LLVMGetBufferSize(buffer));
    LLVMDisposeMemoryBuffer(buffer);
    return bytes;
}

LLVMModuleRef machine_read_bitcode(Lowering *l, Bytes bitcode) {
    LLVMMemoryBufferRef buffer = LLVMCreateMemoryBufferWithMemoryRange(bitcode.data, bitcode.size, "", false);
    LLVMModuleRef module;
    if (LLVMParseBitcodeInContext2(l->context, buffer, &module))
        abort(); // this process has just written it
    LLVMDisposeMemoryBuffer(buffer);
    return module;
}

static void generate(Lowering *l, void *data) {
    const Emission *emission = data;
    if (l->target->ops->before_emission)
        l->target->ops->before_emission(l);
    LLVMMemoryBufferRef buffer = NULL;
    char *message = NULL;
    if (LLVMTargetMachineEmitToMemoryBuffer(l->machine, l->module, emission->type, &message, &buffer))
        report_failure(l, message);
    else
        *emission->out = keep(l, LLVMGetBufferStart(buffer), LLVMGetBufferSize(buffer));
    LLVMDisposeMessage(message);
    LLVMDisposeMemoryBuffer(buffer);
}

static CodeStatus link_image(Lowering *l, Bytes *image) {
    const char *problem = tool_link(l->arena, "--no-undefined", *image, image);
    if (problem)
        diag_error(l->diags, (Span){0}, "%s", problem);
    return problem ? CODE_TOOL_ERROR : CODE_OK;
}

CodeStatus machine_emit(Lowering *l, CodeFormat format, Bytes *out) {
    if (format == CODE_LLVM) {
        char *text = LLVMPrintModuleToString(l->module);
        *out = keep(l, text, strlen(text));
        LLVMDisposeMessage(text);
        return CODE_OK;
    }
    bool is_text = format == CODE_ASM || l->target->facts.vendor == VENDOR_NVIDIA;
    if (!attempt(l, generate, &(Emission){is_text ? LLVMAssemblyFile : LLVMObjectFile, out}))
        return CODE_PROGRAM_ERROR;
    if (l->target->ops->edit_text) {
        const char *text = l->target->ops->edit_text(l, out->data);
        *out = (Bytes){text, strlen(text)};
    }
    return !is_text && l->target->ops->needs_linking ? link_image(l, out) : CODE_OK;
}

CodeStatus machine_finish(Lowering *l, CodeFormat format, Bytes *out) {
    CodeStatus status = machine_optimize(l, NULL);
    if (status == CODE_OK)
        status = machine_emit(l, format, out);
    machine_close(l);
    return status;
}

Lowering *image_lower(const ImageRequest *request, const CodeOptions *options, Diags *diags) {
    const Program *program = request->program;
    Lowering *l = machine_open(target_of(program), program, options, diags);
    for (uint32_t i = 0; i < request->kernel_count; i++) {
        const Function *kernel = request->kernels[i];
        KernelInfo info = lower_gpu_kernel(l, kernel, kernel_symbol(l->arena, program, request->prefix, kernel));
        if (request->infos)
            request->infos[i] = info;
    }
    if (l->target->ops->generator)
        l->generator = l->target->ops->generator(l);
    return l;
}

Bytes image_finish(Arena *arena, const Target *target, Bytes code) {
    return target->ops->finish_text ? target->ops->finish_text(arena, target, code) : code;
}

CodeStatus compile_image(const ImageRequest *request, const CodeOptions *options, CodeFormat format, Diags *diags,
                         Bytes *out) {
    CodeStatus status = machine_finish(image_lower(request, options, diags), format, out);
    if (status == CODE_OK && format != CODE_LLVM)
        *out = image_finish(diags->arena, target_of(request->program), *out);
    return status;
}
