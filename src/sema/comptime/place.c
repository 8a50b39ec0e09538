// Finds the bytes that a place names. An index out of range is an error here even in unchecked code.
#include "sema/comptime/machine.h"
#include "sema/comptime/number.h"

#include <inttypes.h>

bool evaluate_integer(Comptime *machine, const Expr *expr, __int128 *result) {
    const uint8_t *value = evaluate_operand(machine, expr);
    if (value)
        *result = number_integer(expr->type, number_load(expr->type, value));
    return value != NULL;
}

static uint8_t *find_local(Comptime *machine, const Local *local) {
    const Frame *frame = machine->frame;
    const Function *function = frame->function;
    if (function && local->index < function->locals.count && function->locals.items[local->index] == local)
        return machine->memory + frame->base + frame->offsets[local->index];
    return machine_find_slot(machine, local);
}

uint8_t *local_storage(Comptime *machine, const Local *local, Span span) {
    uint8_t *storage = find_local(machine, local);
    return storage ? storage : machine_slot(machine, local, local->type->size, span);
}

static uint8_t *locate_local(Comptime *machine, const Expr *expr) {
    const Local *local = expr->local;
    const char *name = local->name ? local->name : "this value";
    const char *quote = local->name ? "`" : "";
    if (local->is_shared) {
        machine_fail(machine, expr->span, "shared memory is not available at compile time");
        return NULL;
    }
    uint8_t *storage = find_local(machine, local);
    if (storage)
        return storage;
    if (!local->known_as) {
        machine_fail(machine, expr->span, "%s%s%s is not known at compile time", quote, name, quote);
        return NULL;
    }
    storage = machine_slot(machine, local, local->type->size, expr->span);
    return storage && evaluate(machine, local->known_as, storage) ? storage : NULL;
}

static bool read_operand(Comptime *machine, const Expr *expr, void *copy, size_t size) {
    const uint8_t *value = evaluate_operand(machine, expr);
    if (value)
        memcpy(copy, value, size);
    return value != NULL;
}

static uint8_t *locate_deref(Comptime *machine, const Expr *expr) {
    Address address = 0;
    if (!read_operand(machine, expr->operands.items[0], &address, sizeof address))
        return NULL;
    return machine_reach(machine, address, expr->type, expr->span);
}

static uint8_t *locate_field(Comptime *machine, const Expr *expr, PlaceUse use) {
    const Expr *base = expr->operands.items[0];
    uint8_t *whole = locate(machine, base, use);
    return whole ? whole + base->type->variants.items[expr->variant].items[expr->field].offset : NULL;
}

// Evaluates the index, which must lie in first..first + length, and gives its distance in bytes.
static bool index_offset(Comptime *machine, const Expr *expr, int64_t first, uint64_t length, uint64_t *offset) {
    __int128 index = 0;
    if (!evaluate_integer(machine, expr->operands.items[1], &index))
        return false;
    *offset = (uint64_t)index * expr->type->size;
    if (index >= first && index - first < length)
        return true;
    return machine_fail(machine, expr->span, "index %s is out of range for length %" PRIu64,
                        integer_text(&machine->arena, index), length);
}

static uint8_t *locate_element(Comptime *machine, const Expr *expr, Address data, int64_t first, uint64_t length) {
    uint64_t offset = 0;
    if (!index_offset(machine, expr, first, length, &offset))
        return NULL;
    return machine_reach(machine, data + offset, expr->type, expr->span);
}

static uint8_t *locate_in_slice(Comptime *machine, const Expr *expr) {
    SliceRef slice;
    if (!read_operand(machine, expr->operands.items[0], &slice, sizeof slice))
        return NULL;
    return locate_element(machine, expr, slice.data, 0, slice.length);
}

static uint8_t *locate_in_tensor(Comptime *machine, const Expr *expr) {
    TensorRef tensor;
    if (!read_operand(machine, expr->operands.items[0], &tensor, sizeof tensor))
        return NULL;
    return locate_element(machine, expr, tensor.data, tensor.first, tensor.span);
}

static uint8_t *locate_index(Comptime *machine, const Expr *expr, PlaceUse use) {
    const Expr *base = expr->operands.items[0];
    if (base->type->kind == TYPE_REF)
        return type_is_slice(base->type) ? locate_in_slice(machine, expr) : locate_in_tensor(machine, expr);
    uint8_t *whole = locate(machine, base, use);
    uint64_t offset = 0;
    return whole && index_offset(machine, expr, 0, base->type->length, &offset) ? whole + offset : NULL;
}

static uint8_t *locate_temporary(Comptime *machine, const Expr *expr, PlaceUse use) {
    if (use == PLACE_READ)
        return expr->kind == EXPR_CONST ? (uint8_t *)expr->value->bytes : evaluate_operand(machine, expr);
    uint8_t *storage = machine_slot(machine, expr, expr->type->size, expr->span);
    return storage && evaluate(machine, expr, storage) ? storage : NULL;
}

uint8_t *locate(Comptime *machine, const Expr *place, PlaceUse use) {
    switch (place->kind) {
    case EXPR_LOCAL:
        return locate_local(machine, place);
    case EXPR_DEREF:
        return locate_deref(machine, place);
    case EXPR_FIELD:
        return locate_field(machine, place, use);
    case EXPR_INDEX:
        return locate_index(machine, place, use);
    default:
        return locate_temporary(machine, place, use);
    }
}
