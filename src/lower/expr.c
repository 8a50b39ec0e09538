// Expressions, control flow, and the expansion of calls.
//
// Once control cannot reach the current point, `is_dead` is set and every expression gives nothing and emits nothing.
#include "lower/internal.h"
#include "lower/sanitize.h"

// Expanding calls can grow code exponentially. These stop that long before memory or the stack runs out.
enum { MAX_STEPS = 1 << 21, MAX_DEPTH = 4000, FEW_OPERANDS = 4 };

void lower_begin(Lowering *l, LLVMValueRef function, const Function *source) {
    l->function = function;
    l->kernel = NULL;
    l->frame = NULL;
    l->absolute_pos = NULL;
    l->has_null = l->host != NULL; // its caller may have passed one
    l->steps = 0;
    l->fast_roots = (Map){0};
    ir_attribute(l, function, IR_FUNCTION, "nounwind", 0);
    ir_enter(l, ir_block(l, "entry"));
    debug_begin_function(l, source);
    l->nulls_possible = LLVMBuildFreeze(l->builder, LLVMGetPoison(l->i1), "");
}

void lower_begin_helper(Lowering *l, LLVMValueRef function) {
    LLVMSetLinkage(function, LLVMInternalLinkage);
    ir_attribute(l, function, IR_FUNCTION, "noinline", 0);
    lower_begin(l, function, NULL);
}

void lower_end(Lowering *l) {
    LLVMReplaceAllUsesWith(l->nulls_possible, ir_int(l->i1, l->has_null));
    LLVMInstructionEraseFromParent(l->nulls_possible);
    l->nulls_possible = NULL;
}

bool lower_is_fast_math(const Lowering *l) {
    const Frame *frame = l->frame;
    while (frame && !frame->function->is_fast_math && frame->function->inherits_fast_math)
        frame = frame->caller;
    return frame && frame->function->is_fast_math;
}

static void make_unreachable(Lowering *l) {
    if (!l->is_dead)
        LLVMBuildUnreachable(l->builder);
    l->is_dead = true;
}

static void bind(Lowering *l, const Local *local, Val value) {
    value.type = local->type;
    Place place = place_holding(l, value);
    bool can_change = local->is_mutable || local->type->has_atomic;
    l->frame->locals[local->index] = can_change ? place_writable(l, place) : place;
}

static Val expand(Lowering *l, const Function *function, const SharedFrame *shared, const Val *args, Span use) {
    Frame frame = {function, NEW_ARRAY(l->arena, Place, function->locals.count), shared, .caller = l->frame,
                   .use = use};
    l->frame = &frame;
    debug_enter_call(l);
    for (uint32_t i = 0; i < function->param_count; i++) {
        bind(l, function->locals.items[i], args[i]);
        debug_declare(l, function->locals.items[i]);
    }
    debug_declare_ambient(l);
    Val result = lower_expr(l, function->body);
    l->frame = frame.caller;
    debug_locate(l, use);
    return result;
}

Val lower_call(Lowering *l, const Function *function, const Val *args, Span use) {
    return expand(l, function, function->shared.frame, args, use);
}

static Val lower_device_call(Lowering *l, const Expr *call, const Val *args) {
    if (is_called(l, call, args))
        return call_function_code(l, call, args);
    const SharedFrame *shared = l->frame->shared;
    return expand(l, call->callee, shared ? map_get_at(&shared->parts, call) : NULL, args, call->span);
}

static void lower_let(Lowering *l, const Expr *expr) {
    const Local *local = expr->local;
    if (expr->operands.count == 0) {
        LLVMValueRef slot = lower_slot(l, local->type);
        ir_clear(l, slot, local->type->size, local->type->align);
        l->has_null |= holds_plain_reference(local->type);
        l->frame->locals[local->index] = (Place){.type = local->type, .address = slot};
        return;
    }
    const Expr *source = expr->operands.items[0];
    Val value = lower_expr(l, source);
    if (l->is_dead)
        return;
    bool is_new_array = value.kind == VAL_MEMORY && (source->kind == EXPR_AGGREGATE || source->kind == EXPR_REPEAT);
    if (is_new_array && local->is_mutable)
        l->frame->locals[local->index] = (Place){.type = local->type, .address = value.value};
    else
        bind(l, local, value);
}

static void lower_declaration(Lowering *l, const Expr *expr) {
    if (expr->local->is_shared) {
        sanitize_shared(l, shared_slot(l, expr->local), true);
        return;
    }
    lower_let(l, expr);
    debug_declare(l, expr->local);
}

static void lower_assign(Lowering *l, const Expr *expr) {
    Place place = lower_place(l, expr->operands.items[0]);
    Val value = lower_expr(l, expr->operands.items[1]);
    if (l->is_dead)
        return;
    debug_locate(l, expr->span);
    place = place_writable(l, place);
    if (expr->op != OP_NONE)
        value = lower_binary(l, expr, place.type, place_load(l, place), value);
    place_store(l, place, value);
}

static Val lower_borrow(Lowering *l, const Expr *expr) {
    Place place = lower_place(l, expr->operands.items[0]);
    if (l->is_dead)
        return val_nothing(expr->type);
    if (expr->type->is_mutable || place.type->has_atomic)
        place = place_writable(l, place);
    return (Val){.kind = VAL_BORROW, .type = expr->type, .place = arena_copy(l->arena, &place, sizeof place)};
}

static Val lower_steps(Lowering *l, const Expr *block) {
    Val last = val_nothing(block->type);
    for (uint32_t i = 0; i < block->operands.count && !l->is_dead; i++)
        last = lower_expr(l, block->operands.items[i]);
    return last;
}

static Val lower_block(Lowering *l, const Expr *expr) {
    if (!expr->is_exited)
        return lower_steps(l, expr);
    Join join = {.type = expr->type, .block = expr, .outer = l->frame->blocks};
    l->frame->blocks = &join;
    join_add(l, &join, lower_steps(l, expr));
    l->frame->blocks = join.outer;
    return join_end(l, &join);
}

static void lower_exit(Lowering *l, const Expr *expr) {
    Val value = expr->operands.count ? lower_expr(l, expr->operands.items[0]) : val_nothing(NULL);
    Join *join = l->frame->blocks;
    if (!l->frame->caller && expr->target == l->frame->function->body)
        sanitize_return(l, expr->span);
    while (join->block != expr->target)
        join = join->outer;
    join_add(l, join, value);
}

static Val lower_if(Lowering *l, const Expr *expr) {
    Val condition = lower_expr(l, expr->operands.items[0]);
    if (l->is_dead)
        return val_nothing(expr->type);
    if (LLVMIsAConstantInt(condition.value))
        return lower_expr(l, expr->operands.items[LLVMIsNull(condition.value) ? 2 : 1]);

    LLVMBasicBlockRef arms[] = {ir_block(l, "then"), ir_block(l, "else")};
    LLVMBuildCondBr(l->builder, condition.value, arms[0], arms[1]);
    Join join = {.type = expr->type};
    for (unsigned i = 0; i < COUNT_OF(arms); i++) {
        ir_enter(l, arms[i]);
        join_add(l, &join, lower_expr(l, expr->operands.items[1 + i]));
    }
    return join_end(l, &join);
}

static void lower_loop(Lowering *l, const Expr *expr) {
    const TargetOps *ops = l->target->ops;
    bool has_hooks = l->kernel && ops->loop_head;
    LLVMValueRef scratch = l->host && expr->frees_scratch ? l->host->mark_scratch(l) : NULL;
    LLVMBasicBlockRef head = ir_block(l, "loop");
    ir_jump(l, head);
    ir_enter(l, head);
    uint32_t mark = has_hooks ? ops->loop_head(l) : 0;
    lower_expr(l, expr->operands.items[0]);
    if (has_hooks && !l->is_dead)
        ops->loop_latch(l, mark);
    if (scratch && !l->is_dead)
        l->host->free_scratch(l, scratch);
    if (expr->stays_rolled && !l->is_dead) {
        ir_loop_hint(l, LLVMBuildBr(l->builder, head), "llvm.loop.unroll.disable", NULL);
        l->is_dead = true;
    }
    ir_jump(l, head);
}

static Val apply(Lowering *l, const Expr *expr, const Val *args) {
    switch (expr->kind) {
    case EXPR_AGGREGATE:
        return lower_aggregate(l, expr, args);
    case EXPR_REPEAT:
        return lower_repeat(l, expr->type, args[0]);
    case EXPR_UNARY:
        return lower_unary(l, expr->op, args[0]);
    case EXPR_BINARY:
        return lower_binary(l, expr, expr->type, args[0], args[1]);
    case EXPR_CAST:
        return lower_cast(l, args[0], expr->type);
    case EXPR_BUILTIN:
        return lower_builtin(l, expr, args);
    default:
        return l->host ? l->host->call(l, expr, args) : lower_device_call(l, expr, args);
    }
}

// An expression that evaluates all its operands, and then acts on them.
static Val lower_operation(Lowering *l, const Expr *expr) {
    Val few[FEW_OPERANDS] = {0};
    uint32_t count = expr->operands.count;
    Val *args = count <= FEW_OPERANDS ? few : NEW_ARRAY(l->arena, Val, count);
    for (uint32_t i = 0; i < count; i++)
        args[i] = lower_expr(l, expr->operands.items[i]);
    if (l->is_dead)
        return val_nothing(expr->type);
    debug_locate(l, expr->span);
    return apply(l, expr, args);
}

// Reads only the tag, instead of copying the enum.
static Val lower_tag_of(Lowering *l, const Expr *expr) {
    Place place = lower_place(l, expr->operands.items[0]);
    if (l->is_dead)
        return val_nothing(expr->type);
    Val tag = val_register(expr->type, ir_i32(l, place.held ? place.held->variant : 0));
    if (place.held)
        place.held = &tag;
    place.type = expr->type;
    return place_load(l, place);
}

static Val dispatch(Lowering *l, const Expr *expr) {
    switch (expr->kind) {
    case EXPR_CONST:
        return lower_constant(l, expr->value);
    case EXPR_LOCAL:
    case EXPR_DEREF:
    case EXPR_FIELD:
    case EXPR_INDEX: {
        Place place = lower_place(l, expr);
        return l->is_dead ? val_nothing(expr->type) : place_load(l, place);
    }
    case EXPR_BORROW:
        return lower_borrow(l, expr);
    case EXPR_TAG:
        return lower_tag_of(l, expr);
    case EXPR_BLOCK:
        return lower_block(l, expr);
    case EXPR_IF:
        return lower_if(l, expr);
    case EXPR_LET:
        lower_declaration(l, expr);
        break;
    case EXPR_ASSIGN:
        lower_assign(l, expr);
        break;
    case EXPR_LOOP:
        lower_loop(l, expr);
        break;
    case EXPR_EXIT:
        lower_exit(l, expr);
        break;
    default:
        return lower_operation(l, expr);
    }
    return val_nothing(expr->type);
}

static void report_too_large(Lowering *l) {
    const Function *function = l->kernel ? l->kernel : l->frame->function;
    if (!l->has_failed) {
        diag_error(l->diags, function->item->span, "`%s` is too large once its calls are expanded", function->name);
        diag_trail(l->diags, function);
    }
    l->has_failed = true;
    l->steps = MAX_STEPS;
    make_unreachable(l);
}

// A pattern's variables outlast the blocks that sema puts around them.
static bool ends_scope(const Expr *expr) {
    return expr->kind == EXPR_LOOP || (expr->kind == EXPR_BLOCK && expr->declared_at);
}

Val lower_expr(Lowering *l, const Expr *expr) {
    if (++l->steps > MAX_STEPS || l->depth > MAX_DEPTH)
        report_too_large(l);
    if (l->is_dead)
        return val_nothing(expr->type);
    debug_locate(l, expr->span);
    l->depth++;
    LLVMMetadataRef scope = l->frame->scope;
    Val value = dispatch(l, expr);
    if (ends_scope(expr))
        l->frame->scope = scope;
    l->depth--;
    if (expr->type->kind == TYPE_NEVER)
        make_unreachable(l);
    if (l->is_dead || expr->type->size == 0)
        return val_nothing(expr->type);
    value.type = expr->type;
    return value;
}
