// Faults and `print`: what a kernel writes to its stream's report block, as the runtime's module.h lays down.
//
// A check costs one comparison and a branch. Behind the branch is a call to one function that the module's kernels
// share, which LLVM is told touches none of the program's memory.
#include "lower/internal.h"
#include "sema/wording.h"

#include <ruda/module.h>

enum {
    WORD = 8,
    // A site is one word: the line, then whether the index is signed, then the kind.
    SITE_LINE_SHIFT = 32,
    SITE_SIGNED_SHIFT = 8,
    SITE_KIND_MASK = 0xff,
    MEMORY_INACCESSIBLE_ONLY = 3 << 2, // LLVM's encoding of memory(inaccessiblemem: readwrite)
};

static const char reporter_name[] = "__ruda_fault";
static const Type u32_type = {.kind = TYPE_INT, .size = 4, .align = 4};
static const Type u64_type = {.kind = TYPE_INT, .size = WORD, .align = WORD};

// The reporter's parameters. A fault has an end or a message, never both.
typedef enum { ARG_REPORT, ARG_FILE, ARG_SITE, ARG_INDEX, ARG_END_OR_MESSAGE, ARG_LENGTH, ARG_COUNT } ReporterArg;

Fault fault_at(Lowering *l, uint32_t kind, Span span) {
    LLVMValueRef zero = ir_i64(l, 0);
    return (Fault){ir_i32(l, kind), zero, zero, zero, zero, false, span};
}

Span blamed_span(const Lowering *l, Span fault) {
    Span span = fault;
    for (const Frame *frame = l->frame; span_is_in_stdlib(l->program->sources, span); frame = frame->caller) {
        if (!frame || !frame->caller)
            return fault;
        span = frame->use;
    }
    return span;
}

static void fault_args(Lowering *l, const Fault *fault, LLVMValueRef *args) {
    SourcePosition at = source_position(l->program->sources, blamed_span(l, fault->span));
    uint64_t site = (uint64_t)at.line << SITE_LINE_SHIFT | (uint64_t)fault->is_signed << SITE_SIGNED_SHIFT;
    args[ARG_REPORT] = l->report;
    args[ARG_FILE] = ir_i64(l, at.file ? text_id(at.file->stable_path) : 0);
    args[ARG_SITE] = ir_binary(l, LLVMOr, ir_resize(l, fault->kind, l->i64), ir_i64(l, site));
    args[ARG_INDEX] = fault->index;
    args[ARG_END_OR_MESSAGE] = LLVMIsNull(fault->message) ? fault->end : fault->message;
    args[ARG_LENGTH] = fault->length;
}

static LLVMValueRef site_bits(Lowering *l, LLVMValueRef site, unsigned shift, uint64_t mask) {
    return ir_binary(l, LLVMAnd, ir_binary(l, LLVMLShr, site, ir_i64(l, shift)), ir_i64(l, mask));
}

static LLVMValueRef store_at(Lowering *l, LLVMValueRef record, uint64_t offset, LLVMValueRef value) {
    return ir_store(l, value, ir_offset(l, record, offset), ir_size(l, LLVMTypeOf(value)));
}

// Gives the last store, which is of the kind.
static LLVMValueRef fill_record(Lowering *l, LLVMValueRef record, LLVMValueRef *args) {
    LLVMValueRef site = args[ARG_SITE];
    store_at(l, record, offsetof(ruda_fault, line), ir_resize(l, site_bits(l, site, SITE_LINE_SHIFT, ~0U), l->i32));
    store_at(l, record, offsetof(ruda_fault, file), args[ARG_FILE]);
    store_at(l, record, offsetof(ruda_fault, index), args[ARG_INDEX]);
    store_at(l, record, offsetof(ruda_fault, end), args[ARG_END_OR_MESSAGE]);
    store_at(l, record, offsetof(ruda_fault, length), args[ARG_LENGTH]);
    store_at(l, record, offsetof(ruda_fault, message), args[ARG_END_OR_MESSAGE]);
    store_at(l, record, offsetof(ruda_fault, is_signed), site_bits(l, site, SITE_SIGNED_SHIFT, 1));
    return store_at(l, record, offsetof(ruda_fault, kind), ir_resize(l, site_bits(l, site, 0, SITE_KIND_MASK), l->i32));
}

LLVMValueRef lower_fault_record(Lowering *l, const Fault *fault) {
    LLVMValueRef args[ARG_COUNT];
    fault_args(l, fault, args);
    LLVMValueRef record = ir_alloca(l, sizeof(ruda_fault), WORD);
    fill_record(l, record, args);
    return record;
}

static void call_reporter(Lowering *l, const Fault *fault) {
    LLVMValueRef args[ARG_COUNT];
    fault_args(l, fault, args);
    LLVMValueRef call = ir_call(l, reporter_name, l->void_type, args, ARG_COUNT);
    ir_attribute(l, call, IR_FUNCTION, "memory", MEMORY_INACCESSIBLE_ONLY);
    ir_attribute(l, call, IR_FUNCTION, "willreturn", 0);
}

LLVMValueRef lower_check(Lowering *l, LLVMValueRef ok, const Fault *fault) {
    if (LLVMIsAConstantInt(ok) && !LLVMIsNull(ok))
        return NULL;
    LLVMBasicBlockRef failed = ir_block(l, "fault");
    LLVMBasicBlockRef after = ir_block(l, "checked");
    debug_locate(l, fault->span);
    ir_branch_likely(l, ok, after, failed);
    ir_enter(l, failed);
    if (l->host)
        l->host->fault(l, fault);
    else
        call_reporter(l, fault);
    bool runs_on = !l->is_dead;
    ir_jump(l, after);
    ir_enter(l, after);
    return runs_on ? ok : NULL;
}

static LLVMValueRef update_report(Lowering *l, Builtin kind, uint64_t offset, LLVMValueRef operand) {
    const Type *type = LLVMTypeOf(operand) == l->i32 ? &u32_type : &u64_type;
    AtomicUpdate update = {kind, type, ir_offset(l, l->report, offset), operand, ORDER_RELAXED, SCOPE_DEVICE, NULL};
    return target_atomic_update(l, &update);
}

static LLVMValueRef report_pointer(Lowering *l, uint64_t offset) {
    return ir_load(l, LLVMTypeOf(l->report), ir_offset(l, l->report, offset), WORD);
}

static void define_reporter(Lowering *l, LLVMValueRef function) {
    LLVMSetLinkage(function, LLVMInternalLinkage);
    ir_attribute(l, function, IR_FUNCTION, "noinline", 0);
    ir_attribute(l, function, IR_FUNCTION, "cold", 0);
    LLVMValueRef args[ARG_COUNT];
    LLVMGetParams(function, args);
    lower_begin(l, function, NULL);
    l->report = args[ARG_REPORT];
    // Without it, a pass that finds that this touches no inaccessible memory would take the calls for dead.
    ir_intrinsic(l, "llvm.sideeffect", NULL, NULL, 0);
    Guard has_report = guard_begin(l, LLVMBuildIsNotNull(l->builder, l->report, ""));
    LLVMValueRef claimed = update_report(l, BUILTIN_ATOMIC_SWAP, offsetof(ruda_report, claimed), ir_i32(l, 1));
    Guard is_first = guard_begin(l, LLVMBuildIsNull(l->builder, claimed, ""));
    make_atomic(l, fill_record(l, report_pointer(l, offsetof(ruda_report, fault)), args), ORDER_RELEASE, SCOPE_SYSTEM);
    guard_end(l, is_first, val_nothing(NULL));
    guard_end(l, has_report, val_nothing(NULL));
    LLVMBuildRetVoid(l->builder);
    lower_end(l);
}

void lower_finish_module(Lowering *l) {
    LLVMValueRef reporter = LLVMGetNamedFunction(l->module, reporter_name);
    const Function *last_kernel = l->kernel; // where errors are reported
    if (reporter && LLVMIsDeclaration(reporter))
        define_reporter(l, reporter);
    l->kernel = last_kernel;
    debug_finish(l);
}

LLVMValueRef lower_format_word(Lowering *l, Val word) {
    return word.type->kind == TYPE_FLOAT ? ir_bitcast(l, word.value, l->i64) : val_index(l, word);
}

void lower_print(Lowering *l, const Expr *expr, const Val *args) {
    uint32_t count = expr->operands.count;
    Guard has_report = guard_begin(l, LLVMBuildIsNotNull(l->builder, l->report, ""));
    LLVMValueRef size = ir_i64(l, 1 + (uint64_t)count);
    LLVMValueRef at = update_report(l, BUILTIN_ATOMIC_ADD, offsetof(ruda_report, print_used), size);
    LLVMValueRef capacity = ir_load(l, l->i64, ir_offset(l, l->report, offsetof(ruda_report, print_capacity)), WORD);
    LLVMBasicBlockRef fits = ir_block(l, "print");
    LLVMBasicBlockRef lost = ir_block(l, "lost");
    ir_branch_likely(l, ir_compare(l, LLVMIntULE, ir_binary(l, LLVMAdd, at, size), capacity), fits, lost);

    Join join = {0};
    ir_enter(l, fits);
    LLVMValueRef words = ir_item(l, report_pointer(l, offsetof(ruda_report, print_words)), at, WORD);
    store_at(l, words, 0, ir_i64(l, text_id(expr->builtin->text)));
    for (uint32_t i = 0; i < count; i++)
        store_at(l, words, (1 + (uint64_t)i) * WORD, lower_format_word(l, args[i]));
    join_add(l, &join, val_nothing(NULL));
    ir_enter(l, lost);
    update_report(l, BUILTIN_ATOMIC_ADD, offsetof(ruda_report, print_lost), ir_i32(l, 1));
    join_add(l, &join, val_nothing(NULL));
    guard_end(l, has_report, join_end(l, &join));
}
