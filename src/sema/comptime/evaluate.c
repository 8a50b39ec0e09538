// Runs expressions: one function for each kind.
//
// False unwinds the C stack, after an error or towards the BLOCK that an EXIT leaves.
#include "sema/comptime/machine.h"
#include "sema/comptime/number.h"

enum { BYTES_PER_STEP = 64 };

uint8_t *evaluate_operand(Comptime *machine, const Expr *expr) {
    uint8_t *value = machine_push(machine, expr->type->size, expr->span);
    return value && evaluate(machine, expr, value) ? value : NULL;
}

static bool evaluate_and_drop(Comptime *machine, const Expr *expr) {
    Address operands_start = machine->operands_start;
    bool finished = evaluate_operand(machine, expr) != NULL;
    machine->operands_start = operands_start;
    return finished;
}

// `part` gives its value to `whole`, unless `whole` drops it or `part` never ends.
static bool evaluate_part(Comptime *machine, const Expr *whole, const Expr *part, uint8_t *result) {
    return part->type->size == whole->type->size ? evaluate(machine, part, result) : evaluate_and_drop(machine, part);
}

// ---- Values

static bool evaluate_error(Comptime *machine, const Expr *expr, uint8_t *result) {
    (void)expr;
    (void)result;
    machine->leaving = NULL;
    return false;
}

static bool evaluate_read(Comptime *machine, const Expr *expr, uint8_t *result) {
    const uint8_t *value = locate(machine, expr, PLACE_READ);
    if (value)
        memmove(result, value, expr->type->size);
    return value != NULL;
}

static bool evaluate_borrow(Comptime *machine, const Expr *expr, uint8_t *result) {
    const uint8_t *place = locate(machine, expr->operands.items[0], PLACE_WRITE);
    if (!place)
        return false;
    Address address = (Address)(place - machine->memory);
    memcpy(result, &address, sizeof address);
    return true;
}

static bool evaluate_aggregate(Comptime *machine, const Expr *expr, uint8_t *result) {
    const Type *type = expr->type;
    bool has_fields = type->kind != TYPE_ARRAY && type->kind != TYPE_VECTOR;
    memset(result, 0, type->size);
    if (type->kind == TYPE_ENUM)
        memcpy(result, &expr->variant, TYPE_TAG_BYTES);
    for (uint32_t i = 0; i < expr->operands.count; i++) {
        uint64_t offset = has_fields ? type->variants.items[expr->variant].items[i].offset : i * type->element->size;
        if (!evaluate(machine, expr->operands.items[i], result + offset))
            return false;
    }
    return true;
}

static bool evaluate_repeat(Comptime *machine, const Expr *expr, uint8_t *result) {
    const uint8_t *item = evaluate_operand(machine, expr->operands.items[0]);
    uint64_t size = expr->type->size;
    if (!item || size == 0)
        return item != NULL;
    memcpy(result, item, expr->type->element->size);
    for (uint64_t done = expr->type->element->size; done < size; done *= 2)
        memcpy(result + done, result, done < size - done ? done : size - done);
    return true;
}

static bool evaluate_tag(Comptime *machine, const Expr *expr, uint8_t *result) {
    const uint8_t *value = locate(machine, expr->operands.items[0], PLACE_READ);
    if (value)
        memmove(result, value, TYPE_TAG_BYTES);
    return value != NULL;
}

// ---- Operators

static uint64_t lane_count(const Type *type) {
    return type->kind == TYPE_VECTOR ? type->length : 1;
}

static bool evaluate_unary_or_cast(Comptime *machine, const Expr *expr, uint8_t *result) {
    const Expr *operand = expr->operands.items[0];
    if (expr->type->kind == TYPE_REF)
        return evaluate(machine, operand, result);
    const uint8_t *value = evaluate_operand(machine, operand);
    if (!value)
        return false;
    const Type *from = type_lane(operand->type);
    const Type *to = type_lane(expr->type);
    machine_charge(machine, lane_count(expr->type));
    for (uint64_t lane = 0; lane < lane_count(expr->type); lane++) {
        uint64_t bits = number_load(from, value + (lane * from->size));
        bits = expr->kind == EXPR_CAST ? number_cast(from, to, bits) : number_unary(expr->op, from, bits);
        number_store(to, result + (lane * to->size), bits);
    }
    return true;
}

// For a BINARY, or an ASSIGN with an operator.
static bool apply_operator(Comptime *machine, const Expr *expr, const uint8_t *left, const uint8_t *right,
                           uint8_t *result) {
    const Type *type = type_lane(expr->operands.items[0]->type);
    const Type *right_type = type_lane(expr->operands.items[1]->type);
    const Type *result_type = operator_compares(expr->op) ? type_lane(expr->type) : type;
    bool needs_divisor = expr->is_checked && type->kind == TYPE_INT && (expr->op == OP_DIV || expr->op == OP_REM);
    uint64_t lanes = lane_count(expr->operands.items[0]->type);
    machine_charge(machine, lanes * number_cost(type, expr->op == OP_REM));
    for (uint64_t lane = 0; lane < lanes; lane++) {
        uint64_t a = number_load(type, left + (lane * type->size));
        uint64_t b = number_load(right_type, right + (lane * right_type->size));
        if (needs_divisor && b == 0)
            return machine_fail(machine, expr->span, "division by zero");
        number_store(result_type, result + (lane * result_type->size), number_binary(expr->op, type, a, b));
    }
    return true;
}

static bool evaluate_binary(Comptime *machine, const Expr *expr, uint8_t *result) {
    const uint8_t *left = evaluate_operand(machine, expr->operands.items[0]);
    const uint8_t *right = left ? evaluate_operand(machine, expr->operands.items[1]) : NULL;
    return right && apply_operator(machine, expr, left, right, result);
}

// ---- Statements

static bool evaluate_let(Comptime *machine, const Expr *expr, uint8_t *result) {
    (void)result;
    if (expr->local->is_shared) // only a use is an error
        return true;
    uint8_t *storage = local_storage(machine, expr->local, expr->span);
    if (!storage)
        return false;
    if (expr->operands.count > 0)
        return evaluate(machine, expr->operands.items[0], storage);
    machine_charge(machine, expr->local->type->size / BYTES_PER_STEP);
    memset(storage, 0, expr->local->type->size);
    return true;
}

static bool evaluate_assign(Comptime *machine, const Expr *expr, uint8_t *result) {
    (void)result;
    uint8_t *place = locate(machine, expr->operands.items[0], PLACE_WRITE);
    const uint8_t *value = place ? evaluate_operand(machine, expr->operands.items[1]) : NULL;
    if (!value)
        return false;
    if (expr->op != OP_NONE)
        return apply_operator(machine, expr, place, value, place);
    memcpy(place, value, expr->operands.items[0]->type->size);
    return true;
}

static bool evaluate_steps(Comptime *machine, const Expr *block, uint8_t *result) {
    uint32_t count = block->operands.count;
    for (uint32_t i = 0; i + 1 < count; i++)
        if (!evaluate_and_drop(machine, block->operands.items[i]))
            return false;
    return count == 0 || evaluate_part(machine, block, block->operands.items[count - 1], result);
}

static bool evaluate_block(Comptime *machine, const Expr *expr, uint8_t *result) {
    if (!expr->is_exited)
        return evaluate_steps(machine, expr, result);
    Landing landing = {expr, result, machine->frame->landing};
    machine->frame->landing = &landing;
    bool finished = evaluate_steps(machine, expr, result) || machine->leaving == expr;
    machine->frame->landing = landing.outer;
    return finished;
}

static bool evaluate_if(Comptime *machine, const Expr *expr, uint8_t *result) {
    const uint8_t *condition = evaluate_operand(machine, expr->operands.items[0]);
    return condition && evaluate_part(machine, expr, expr->operands.items[*condition ? 1 : 2], result);
}

static bool evaluate_loop(Comptime *machine, const Expr *expr, uint8_t *result) {
    (void)result;
    while (evaluate_and_drop(machine, expr->operands.items[0])) {
        if (machine->steps_left < 0)
            return machine_out_of_steps(machine, expr->span);
    }
    return false;
}

static bool evaluate_exit(Comptime *machine, const Expr *expr, uint8_t *result) {
    (void)result;
    const Landing *landing = machine->frame->landing;
    while (landing && landing->block != expr->target)
        landing = landing->outer;
    if (!landing)
        return machine_fail(machine, expr->span, "code that runs at compile time cannot jump into run-time code");
    const uint8_t *value = evaluate_operand(machine, expr->operands.items[0]);
    if (!value)
        return false;
    memcpy(landing->result, value, landing->block->type->size);
    machine->leaving = expr->target;
    return false;
}

static bool evaluate_launch(Comptime *machine, const Expr *expr, uint8_t *result) {
    (void)result;
    return machine_fail(machine, expr->span, "`launch` is not available at compile time");
}

typedef bool Evaluator(Comptime *machine, const Expr *expr, uint8_t *result);

static Evaluator *const evaluators[] = {
    [EXPR_ERROR] = evaluate_error,
    [EXPR_CONST] = evaluate_read,
    [EXPR_LOCAL] = evaluate_read,
    [EXPR_DEREF] = evaluate_read,
    [EXPR_FIELD] = evaluate_read,
    [EXPR_INDEX] = evaluate_read,
    [EXPR_BORROW] = evaluate_borrow,
    [EXPR_AGGREGATE] = evaluate_aggregate,
    [EXPR_REPEAT] = evaluate_repeat,
    [EXPR_TAG] = evaluate_tag,
    [EXPR_UNARY] = evaluate_unary_or_cast,
    [EXPR_BINARY] = evaluate_binary,
    [EXPR_CAST] = evaluate_unary_or_cast,
    [EXPR_CALL] = evaluate_call,
    [EXPR_BUILTIN] = evaluate_builtin,
    [EXPR_LAUNCH] = evaluate_launch,
    [EXPR_LET] = evaluate_let,
    [EXPR_ASSIGN] = evaluate_assign,
    [EXPR_BLOCK] = evaluate_block,
    [EXPR_IF] = evaluate_if,
    [EXPR_LOOP] = evaluate_loop,
    [EXPR_EXIT] = evaluate_exit,
};

// Steps are counted here, but only loops and calls check the count, so that the error points at one of those.
bool evaluate(Comptime *machine, const Expr *expr, uint8_t *result) {
    if ((uintptr_t)__builtin_frame_address(0) < machine->stack_floor)
        return machine_fail(machine, expr->span, "compile-time evaluation passed the limit on nested expressions");
    machine_charge(machine, 1 + (expr->type->size / BYTES_PER_STEP));
    Address operands_start = machine->operands_start;
    bool finished = evaluators[expr->kind](machine, expr, result);
    machine->operands_start = operands_start;
    return finished;
}
