// Faults and `print`: what a kernel writes to its stream's report block, as the runtime's module.h lays down.
//
// A check is a call to one function that the module's kernels share, which LLVM is told touches none of the program's
// memory. It stands behind a branch from the start, or once the back end has grouped it: see guarded.h.
#include "lower/guarded.h"
#include "lower/internal.h"
#include "sema/wording.h"

#include <ruda/module.h>

enum {
    WORD = 8,
    // A site is one word: the line, then whether the index is signed, then the kind.
    SITE_LINE_SHIFT = 32,
    SITE_SIGNED_SHIFT = 8,
    SITE_KIND_MASK = 0xff,
};

static const char reporter_name[] = "__ruda_fault", printer_name[] = "__ruda_print_";
static const Type u32_type = {.kind = TYPE_INT, .size = 4, .align = 4};
static const Type u64_type = {.kind = TYPE_INT, .size = WORD, .align = WORD};

// The reporter's parameters. A fault has an end or a message, never both.
enum { ARG_OK, ARG_REPORT, ARG_FILE, ARG_SITE, ARG_INDEX, ARG_END_OR_MESSAGE, ARG_LENGTH, ARG_COUNT };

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

static void call_reporter(Lowering *l, LLVMValueRef ok, const Fault *fault) {
    LLVMValueRef args[ARG_COUNT] = {[ARG_OK] = ok};
    fault_args(l, fault, args);
    LLVMValueRef call = ir_call(l, reporter_name, l->void_type, args, ARG_COUNT);
    ir_attribute(l, call, IR_FUNCTION, "memory", MEMORY_INACCESSIBLE_ONLY);
    ir_attribute(l, call, IR_FUNCTION, "willreturn", 0);
}

bool is_check(LLVMValueRef instruction) {
    return ir_calls(instruction, reporter_name);
}

// A site whose kind is decided at run time is an `or` with the rest, or a choice between two.
static uint32_t site_line(LLVMValueRef site) {
    if (LLVMIsAConstantInt(site))
        return (uint32_t)(LLVMConstIntGetZExtValue(site) >> SITE_LINE_SHIFT);
    return LLVMIsASelectInst(site) || LLVMIsABinaryOperator(site) ? site_line(LLVMGetOperand(site, 1)) : 0;
}

CheckSite check_site(LLVMValueRef check) {
    LLVMValueRef file = LLVMGetOperand(check, ARG_FILE);
    return (CheckSite){LLVMIsAConstantInt(file) ? LLVMConstIntGetZExtValue(file) : 0,
                       site_line(LLVMGetOperand(check, ARG_SITE))};
}

void check_absorb(Lowering *l, LLVMValueRef earlier, LLVMValueRef later) {
    LLVMPositionBuilderBefore(l->builder, later);
    LLVMValueRef has_passed = LLVMGetOperand(earlier, ARG_OK);
    for (unsigned i = 0; i < ARG_COUNT; i++)
        LLVMSetOperand(later, i,
                       i == ARG_OK ? ir_binary(l, LLVMAnd, has_passed, LLVMGetOperand(later, i))
                                   : ir_select(l, has_passed, LLVMGetOperand(later, i), LLVMGetOperand(earlier, i)));
    LLVMInstructionEraseFromParent(earlier);
}

LLVMValueRef lower_check(Lowering *l, LLVMValueRef ok, const Fault *fault) {
    if (!defers_branches(l) || LLVMIsAConstantInt(ok))
        return lower_check_now(l, ok, fault);
    debug_locate(l, fault->span);
    call_reporter(l, ok, fault);
    return ok;
}

LLVMValueRef lower_check_now(Lowering *l, LLVMValueRef ok, const Fault *fault) {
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
        call_reporter(l, ir_int(l->i1, false), fault);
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
    LLVMValueRef args[ARG_COUNT];
    LLVMGetParams(function, args);
    lower_begin_helper(l, function);
    l->report = args[ARG_REPORT];
    // Without it, a pass that finds that this touches no inaccessible memory would take the calls for dead.
    ir_intrinsic(l, "llvm.sideeffect", NULL, NULL, 0);
    Guard has_report = guard_begin(
        l, ir_both(l, LLVMBuildNot(l->builder, args[ARG_OK], ""), LLVMBuildIsNotNull(l->builder, l->report, "")));
    LLVMValueRef claimed = update_report(l, BUILTIN_ATOMIC_SWAP, offsetof(ruda_report, claimed), ir_i32(l, 1));
    Guard is_first = guard_begin(l, LLVMBuildIsNull(l->builder, claimed, ""));
    make_atomic(l, fill_record(l, report_pointer(l, offsetof(ruda_report, fault)), args), ORDER_RELEASE, SCOPE_SYSTEM);
    guard_end(l, is_first, val_nothing(NULL));
    guard_end(l, has_report, val_nothing(NULL));
    LLVMBuildRetVoid(l->builder);
    lower_end(l);
}

LLVMValueRef lower_format_word(Lowering *l, Val word) {
    return word.type->kind == TYPE_FLOAT ? ir_bitcast(l, word.value, l->i64) : val_index(l, word);
}

// There is one printer for each number of words. It takes the report, and then the format and its arguments.
void lower_print(Lowering *l, const Expr *expr, const Val *args) {
    uint32_t count = expr->operands.count;
    LLVMValueRef *words = NEW_ARRAY(l->arena, LLVMValueRef, count + 2);
    words[0] = l->report;
    words[1] = ir_i64(l, text_id(expr->builtin->text));
    for (uint32_t i = 0; i < count; i++)
        words[2 + i] = lower_format_word(l, args[i]);
    ir_call(l, arena_format(l->arena, "%s%u", printer_name, count), l->void_type, words, count + 2);
}

static void define_printer(Lowering *l, LLVMValueRef function) {
    uint32_t count = LLVMCountParams(function) - 1;
    lower_begin_helper(l, function);
    l->report = LLVMGetParam(function, 0);
    Guard has_report = guard_begin(l, LLVMBuildIsNotNull(l->builder, l->report, ""));
    LLVMValueRef size = ir_i64(l, count);
    LLVMValueRef at = update_report(l, BUILTIN_ATOMIC_ADD, offsetof(ruda_report, print_used), size);
    LLVMValueRef capacity = ir_load(l, l->i64, ir_offset(l, l->report, offsetof(ruda_report, print_capacity)), WORD);
    LLVMBasicBlockRef fits = ir_block(l, "print");
    LLVMBasicBlockRef lost = ir_block(l, "lost");
    ir_branch_likely(l, ir_compare(l, LLVMIntULE, ir_binary(l, LLVMAdd, at, size), capacity), fits, lost);

    Join join = {0};
    ir_enter(l, fits);
    LLVMValueRef words = ir_item(l, report_pointer(l, offsetof(ruda_report, print_words)), at, WORD);
    for (uint32_t i = 0; i < count; i++)
        store_at(l, words, (uint64_t)i * WORD, LLVMGetParam(function, 1 + i));
    join_add(l, &join, val_nothing(NULL));
    ir_enter(l, lost);
    update_report(l, BUILTIN_ATOMIC_ADD, offsetof(ruda_report, print_lost), ir_i32(l, 1));
    join_add(l, &join, val_nothing(NULL));
    guard_end(l, has_report, join_end(l, &join));
    LLVMBuildRetVoid(l->builder);
    lower_end(l);
}

void lower_finish_module(Lowering *l) {
    const Function *last_kernel = l->kernel; // where errors are reported
    define_called_functions(l);
    for (LLVMValueRef each = LLVMGetFirstFunction(l->module); each; each = LLVMGetNextFunction(each)) {
        if (LLVMIsDeclaration(each) && ir_is_named(each, reporter_name))
            define_reporter(l, each);
        else if (LLVMIsDeclaration(each) && ir_is_named(each, printer_name))
            define_printer(l, each);
    }
    l->kernel = last_kernel;
    debug_finish(l);
}
