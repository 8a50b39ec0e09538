// Loops. Each becomes a LOOP in a block that `break` leaves, around a block that `continue` leaves. An unrolled one
// becomes a copy of its body for each item.
#include <string.h>

#include "sema/check/checker.h"

// `start..end`, `.rev()` and `.step_by(step)`.
typedef struct {
    const AstExpr *ast, *step_ast;
    bool is_reversed;
    Expr *start, *end, *step;
} Range;

static void begin_loop(Checker *c, Loop *loop, const AstExpr *ast, const Type *type) {
    *loop = (Loop){.ast = ast, .exit = new_block(c, ast->span), .type = type, .outer = c->loop};
}

// Adds one run of the body to `block`. False if nothing after it can run.
static bool add_body(Checker *c, Loop *loop, Expr *block) {
    loop->next = new_block(c, loop->ast->loop.body->span);
    c->loop = loop;
    Expr *body = check_expr(c, loop->ast->loop.body, c->sema->unit);
    c->loop = loop->outer;
    add_operand(c, loop->next, body);
    add_operand(c, block, loop->next);
    return loop->next->is_exited || body->type->kind != TYPE_NEVER;
}

static void leave_unless(Checker *c, Loop *loop, Expr *block, Expr *condition) {
    Span span = condition->span;
    add_operand(c, block,
                new_if(c, span, c->sema->unit, condition, implied_unit(c), new_exit(c, span, loop->exit, NULL)));
}

static Expr *end_loop(Checker *c, Loop *loop, Expr *round) {
    Expr *repeat = new_unary(c, EXPR_LOOP, loop->ast->span, c->sema->never, round);
    repeat->stays_rolled = ast_attribute(loop->ast->loop.attributes, ATTRIBUTE_NO_UNROLL);
    add_operand(c, loop->exit, repeat);
    loop->exit->type = loop->exit->is_exited && loop->type ? loop->type : c->sema->never;
    return loop->exit;
}

Expr *check_loop(Checker *c, const AstExpr *ast, const Type *expected) {
    Loop loop;
    Expr *round = new_block(c, ast->span);
    bool has_hint = expected && expected->kind != TYPE_VARIABLE;
    begin_loop(c, &loop, ast, ast->kind == AST_WHILE ? c->sema->unit : has_hint ? expected : NULL);
    if (ast->kind == AST_WHILE)
        leave_unless(c, &loop, round, check_as(c, ast->loop.head, PRIMITIVE(c, BOOL)));
    add_body(c, &loop, round);
    return end_loop(c, &loop, round);
}

// ---- Ranges

static bool is_method(const AstExpr *ast, const char *name, uint32_t arg_count) {
    return ast->kind == AST_METHOD && strcmp(ast->call.member->name, name) == 0 && ast->call.args.count == arg_count;
}

// False if `ast` is no range at all.
static bool read_range(const AstExpr *ast, Range *range) {
    *range = (Range){0};
    if (is_method(ast, "step_by", 1)) {
        range->step_ast = ast->call.args.items[0];
        ast = ast->call.callee;
    }
    range->is_reversed = is_method(ast, "rev", 0);
    range->ast = range->is_reversed ? ast->call.callee : ast;
    return range->ast->kind == AST_RANGE;
}

static bool check_range(Checker *c, Range *range) {
    const AstExpr *ast = range->ast;
    if (!ast->left || !ast->right)
        return refuse(c, ast->span, "a loop's range needs a start and an end");
    range->start = check_integer(c, ast->left, "the start of a range");
    range->end = check_integer(c, ast->right, "the end of a range");
    range->start = widen_like(c, range->start, range->end);
    range->end = coerce(c, range->end, range->start->type);
    range->step =
        range->step_ast ? check_integer(c, range->step_ast, "a step") : untyped_integer(c, ast->span, 1, NULL);
    if (is_error(range->start) || is_error(range->end) || is_error(range->step))
        return false;
    unify(c, range->step->type, range->start->type); // if both are known, they may differ
    __int128 step = 1;
    if (range->step_ast && range->step->is_comptime && comptime_integer(c, range->step, &step) && step < 1)
        return refuse(c, range->step->span, "a step must be positive; count down with `.rev()`");
    return true;
}

static Expr *compare(Checker *c, Operator op, Expr *left, Expr *right) {
    return new_binary(c, op, left->span, PRIMITIVE(c, BOOL), left, right);
}

static Expr *literal_like(Checker *c, Span span, int integer, const Type *type) {
    return coerce(c, untyped_integer(c, span, integer, type), type);
}

// What to add to a counter of `type`. A step that is too wide for it becomes 0, which ends the loop after one round.
static Expr *counter_step(Checker *c, Expr *block, Expr *step, const Type *type) {
    Span span = step->span;
    if (!step->is_comptime && c->is_checked)
        add_operand(c, block,
                    new_builtin(c, (BuiltinUse){.id = BUILTIN_ASSERT, .text = "a loop's step must be positive"}, span,
                                c->sema->unit, compare(c, OP_GT, step, literal_like(c, span, 0, step->type))));
    type = resolved(c, type);
    if (type_of(c, step) == type)
        return step;
    Expr *narrowed = new_cast(c, span, type, step);
    if (step->type->size > type->size) {
        Expr *fits = compare(c, OP_LT, step, integer_constant(c, span, step->type, (__int128)1 << type->size * 8));
        narrowed = new_if(c, span, type, fits, narrowed, integer_constant(c, span, type, 0));
    }
    return spill(c, block, narrowed);
}

// Through `&mut`, a reference to the element; otherwise its value.
static Expr *element_at(Checker *c, Expr *items, Expr *index) {
    bool is_mutable = type_of(c, items)->kind == TYPE_REF && items->type->is_mutable;
    Expr *base = look_through(c, items);
    const Type *sequence = type_is_slice(base->type) ? base->type->element : base->type;
    Expr *element = new_index(c, items->span, sequence->element, base, index);
    return is_mutable || sequence->element->kind == TYPE_ATOMIC ? new_borrow(c, element, is_mutable) : element;
}

// Of an iterator, what its `for.at` gives.
static Expr *item_at(Checker *c, Expr *items, Expr *index) {
    Env function;
    if (type_of(c, items)->item && find_operator(c, "for.at", items->type, NULL, items->span, &function))
        return call_operator(c, function, items->span, items, index);
    return element_at(c, items, index);
}

// Runs the body for each index of the range; with `items`, for that element of it. The counter is tested before it is
// stored, so that it never wraps round into the range again.
static Expr *count_through(Checker *c, Loop *loop, const Range *range, Expr *items) {
    Span span = loop->ast->loop.head->span;
    const Type *type = range->start->type;
    bool is_inclusive = range->ast->is_inclusive, is_reversed = range->is_reversed;
    Expr *start = spill(c, loop->exit, range->start), *end = spill(c, loop->exit, range->end);
    Expr *step = counter_step(c, loop->exit, spill(c, loop->exit, range->step), type);
    Expr *round = new_block(c, loop->ast->span);
    leave_unless(c, loop, loop->exit, compare(c, is_inclusive ? OP_LE : OP_LT, start, end));
    Expr *first = !is_reversed   ? start
                  : is_inclusive ? end
                                 : new_binary(c, OP_SUB, span, type, end, literal_like(c, span, 1, type));
    Expr *counter = read_local(c, declare(c, loop->exit, NULL, first, true), span);
    Expr *index = spill(c, round, counter);
    bind_pattern(c, round, loop->ast->loop.pattern, items ? item_at(c, items, index) : index);
    add_body(c, loop, round);
    Expr *next = spill(c, round, new_binary(c, is_reversed ? OP_SUB : OP_ADD, span, type, index, step));
    if (is_reversed || is_inclusive || range->step_ast)
        leave_unless(c, loop, round, compare(c, is_reversed ? OP_LT : OP_GT, next, index));
    leave_unless(c, loop, round,
                 is_reversed ? compare(c, OP_GE, next, start) : compare(c, is_inclusive ? OP_LE : OP_LT, next, end));
    add_operand(c, round, new_assign(c, OP_NONE, span, counter, next));
    return end_loop(c, loop, round);
}

static bool may_unroll(Checker *c, const Loop *loop) {
    if (c->instance->unrolled++ == MAX_UNROLLED)
        report(c, loop->ast->loop.head->span, "one function can unroll at most %d iterations", MAX_UNROLLED);
    return c->instance->unrolled <= MAX_UNROLLED;
}

// An item that is a bare literal stays untyped. False if no later iteration can run, or is worth checking.
static bool unroll_once(Checker *c, Loop *loop, Expr *item) {
    const AstPattern *pattern = loop->ast->loop.pattern;
    uint32_t errors = c->sema->diags->error_count;
    if (!may_unroll(c, loop))
        return false;
    bool is_untyped =
        item->kind == EXPR_CONST && !item->value && item->pending->is_exact && type_is_literal(item->type);
    if (is_untyped && pattern->kind == AST_PATTERN_BINDING && !pattern->is_mutable)
        *binding_of(c, pattern->symbol) = (Binding){.is_untyped = true, .integer = item->pending->exact};
    else
        bind_pattern(c, loop->exit, pattern, item);
    return add_body(c, loop, loop->exit) && c->sema->diags->error_count == errors;
}

static Expr *unroll_range(Checker *c, Loop *loop, const Range *range) {
    __int128 start, end, step;
    if (!comptime_integer(c, range->start, &start) || !comptime_integer(c, range->end, &end) ||
        !comptime_integer(c, range->step, &step))
        return poison(c, loop->ast->span);
    __int128 last = end - !range->ast->is_inclusive;
    const Type *type = type_of(c, range->start);
    for (__int128 i = range->is_reversed ? last : start; i >= start && i <= last;
         i += range->is_reversed ? -step : step)
        if (!unroll_once(c, loop, untyped_integer(c, range->ast->span, i, type)))
            break;
    return loop->exit;
}

// ---- Arrays, vectors and slices

// An iteration may settle the items, and find an error in them only then.
static Expr *unroll_items(Checker *c, Loop *loop, Expr *items, uint64_t count) {
    bool is_listed = items->kind == EXPR_AGGREGATE;
    for (uint64_t i = 0; i < count && !is_error(items); i++) {
        Expr *index = integer_constant(c, items->span, PRIMITIVE(c, USIZE), i);
        if (!unroll_once(c, loop, is_listed ? items->operands.items[i] : fold(c, element_at(c, items, index))))
            break;
    }
    return loop->exit;
}

static Expr *count_items(Checker *c, Loop *loop, Expr *items, Expr *count) {
    Span span = loop->ast->loop.head->span;
    const Type *usize = PRIMITIVE(c, USIZE);
    Range indices = {.ast = &(AstExpr){0},
                     .start = integer_constant(c, span, usize, 0),
                     .end = coerce(c, count, usize),
                     .step = integer_constant(c, span, usize, 1)};
    return is_error(indices.end) ? indices.end : count_through(c, loop, &indices, items);
}

// NULL if `items` is no iterator.
static Expr *loop_over_iterator(Checker *c, Loop *loop, Expr *items, bool unrolls) {
    Span span = loop->ast->loop.head->span;
    const Type *type = known(c, items->type, span);
    Env length, item;
    if (!type->item || !find_operator(c, "for.len", type, NULL, span, &length) ||
        !find_operator(c, "for.at", type, NULL, span, &item))
        return NULL;
    if (unrolls)
        return report(c, span, "a loop over an iterator cannot be unrolled; count through its indices instead");
    items = spill(c, loop->exit, items);
    return count_items(c, loop, items, call_operator(c, length, span, items, NULL));
}

static Expr *loop_over_items(Checker *c, Loop *loop, bool unrolls) {
    const AstExpr *head = loop->ast->loop.head;
    Expr *items = check_expr(c, head, NULL);
    Env function;
    if (known(c, items->type, head->span)->item &&
        find_operator(c, "for", type_of(c, items), NULL, head->span, &function)) {
        items = call_operator(c, function, head->span, items, NULL);
        unrolls |= known(c, items->type, head->span)->kind == TYPE_ARRAY;
    }
    const Type *type = type_of(c, items), *sequence = type->kind == TYPE_REF ? type->element : type;
    Expr *done = is_error(items) ? items : loop_over_iterator(c, loop, items, unrolls);
    if (done)
        return done;
    if (sequence->kind != TYPE_ARRAY && sequence->kind != TYPE_VECTOR && sequence->kind != TYPE_SLICE)
        return report(c, head->span, "`for` needs a range, an array, a vector or a slice, not `%s`", TEXT(c, type));
    if (sequence->kind == TYPE_SLICE && unrolls)
        return report(c, head->span, "a loop over a slice cannot be unrolled: its length is not known while compiling");
    const Type *usize = PRIMITIVE(c, USIZE);
    const Type *length = sequence->kind == TYPE_SLICE ? NULL : known(c, sequence->args.items[1], head->span);
    if (length && length->kind == TYPE_ERROR)
        return poison(c, head->span);
    items = spill(c, loop->exit, items);
    if (length && unrolls)
        return unroll_items(c, loop, items, (uint64_t)value_integer(length->value));
    return count_items(c, loop, items,
                       length ? integer_constant(c, head->span, usize, value_integer(length->value))
                              : new_builtin(c, (BuiltinUse){.id = BUILTIN_SLICE_LEN}, head->span, usize, items));
}

Expr *check_for(Checker *c, const AstExpr *ast) {
    const AstExpr *head = ast->loop.head;
    const AstAttribute *unroll = ast_attribute(ast->loop.attributes, ATTRIBUTE_UNROLL);
    bool has_condition = unroll && unroll->args.count > 0;
    __int128 unrolls = unroll != NULL;
    Loop loop;
    Range range;
    if (has_condition && !comptime_integer(c, check_as(c, unroll->args.items[0], PRIMITIVE(c, BOOL)), &unrolls))
        return poison(c, ast->span);
    begin_loop(c, &loop, ast, c->sema->unit);
    if (is_method(head, "rev", 0) && is_method(head->call.callee, "step_by", 1))
        return report(c, head->span, "write `.rev()` before `.step_by()`");
    if (unroll && !has_condition && ast_attribute(ast->loop.attributes, ATTRIBUTE_NO_UNROLL))
        return report(c, head->span, "a loop cannot be both `#[unroll]` and `#[no_unroll]`");
    if (!read_range(head, &range))
        return loop_over_items(c, &loop, unrolls);
    if (!check_range(c, &range))
        return poison(c, ast->span);
    return unrolls ? unroll_range(c, &loop, &range) : count_through(c, &loop, &range, NULL);
}
