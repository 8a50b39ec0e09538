// The built-ins that exist at compile time: arithmetic, and views of memory.
#include "sema/comptime/machine.h"
#include "sema/comptime/number.h"
#include "sema/wording.h"

#include <inttypes.h>

enum { MAX_ARGS = 5 };

// A built-in whose arguments have been evaluated.
typedef struct {
    Comptime *machine;
    const Expr *expr;
    const uint8_t *args[MAX_ARGS];
    uint8_t *result;
} Use;

static const Type *arg_type(const Use *use, uint32_t index) {
    return use->expr->operands.items[index]->type;
}

// A scalar stands for every lane.
static uint64_t arg_lane(const Use *use, uint32_t index, uint64_t lane) {
    const Type *type = arg_type(use, index);
    if (type->kind != TYPE_VECTOR)
        return number_load(type, use->args[index]);
    return number_load(type->element, use->args[index] + (lane * type->element->size));
}

static __int128 arg_integer(const Use *use, uint32_t index) {
    return number_integer(arg_type(use, index), arg_lane(use, index, 0));
}

static SliceRef arg_slice(const Use *use) {
    SliceRef slice;
    memcpy(&slice, use->args[0], sizeof slice);
    return slice;
}

static TensorRef arg_tensor(const Use *use) {
    TensorRef tensor;
    memcpy(&tensor, use->args[0], sizeof tensor);
    return tensor;
}

// Of a slice or tensor reference.
static uint64_t element_size(const Type *reference) {
    return reference->element->element->size;
}

static bool give_integer(const Use *use, uint64_t bits) {
    number_store(use->expr->type, use->result, bits);
    return true;
}

static bool give_slice(const Use *use, Address data, uint64_t length) {
    memcpy(use->result, &(SliceRef){data, length}, sizeof(SliceRef));
    return true;
}

// ---- Values

static bool run_lanewise(const Use *use) {
    Builtin id = use->expr->builtin->id;
    const Type *type = type_lane(arg_type(use, 0));
    const Type *result = type_lane(use->expr->type);
    uint64_t lanes = use->expr->type->size / result->size;
    machine_charge(use->machine, lanes * 4 * number_cost(type, id == BUILTIN_FMOD));
    for (uint64_t lane = 0; lane < lanes; lane++) {
        uint64_t args[3] = {0};
        for (uint32_t i = 0; i < use->expr->operands.count && i < COUNT_OF(args); i++)
            args[i] = arg_lane(use, i, lane);
        number_store(result, use->result + (lane * result->size), number_builtin(id, type, args));
    }
    return true;
}

static bool run_select(const Use *use) {
    uint64_t lanes = arg_type(use, 0)->size;
    uint64_t size = use->expr->type->size / lanes;
    for (uint64_t lane = 0; lane < lanes; lane++)
        memcpy(use->result + (lane * size), use->args[use->args[0][lane] ? 1 : 2] + (lane * size), size);
    return true;
}

static bool run_reinterpret(const Use *use) {
    uint64_t from = arg_type(use, 0)->size;
    uint64_t to = use->expr->type->size;
    memset(use->result, 0, to);
    memcpy(use->result, use->args[0], from < to ? from : to);
    return true;
}

static bool run_assert(const Use *use) {
    const char *text = use->expr->builtin->text;
    bool has_text = text && *text;
    return *use->args[0] || machine_fail(use->machine, use->expr->span, "assertion failed%s%s", has_text ? ": " : "",
                                         has_text ? text : "");
}

// ---- Slices

static bool run_array_as_slice(const Use *use) {
    return give_slice(use, arg_lane(use, 0, 0), arg_type(use, 0)->element->length);
}

static bool run_slice_len(const Use *use) {
    return give_integer(use, arg_slice(use).length);
}

static bool run_slice_range(const Use *use) {
    SliceRef slice = arg_slice(use);
    uint64_t start = arg_lane(use, 1, 0);
    uint64_t end = arg_lane(use, 2, 0);
    if (start > end || end > slice.length)
        return machine_fail(use->machine, use->expr->span,
                            "range %" PRIu64 "..%" PRIu64 " is out of range for length %" PRIu64, start, end,
                            slice.length);
    return give_slice(use, slice.data + (start * element_size(use->expr->type)), end - start);
}

static bool run_slice_cast(const Use *use) {
    SliceRef slice = arg_slice(use);
    return give_slice(use, slice.data, slice.length * element_size(arg_type(use, 0)) / element_size(use->expr->type));
}

// ---- Tensors

static bool run_tensor_rank(const Use *use) {
    return give_integer(use, (uint64_t)arg_tensor(use).rank);
}

static bool run_tensor_axis(const Use *use) {
    TensorRef tensor = arg_tensor(use);
    __int128 axis = arg_integer(use, 1);
    int32_t limit = use->expr->is_checked && tensor.rank < TENSOR_MAX_RANK ? tensor.rank : TENSOR_MAX_RANK;
    if (axis < 0 || axis >= limit)
        return machine_fail(use->machine, use->expr->span, "axis %s is out of range for rank %" PRId32,
                            integer_text(&use->machine->arena, axis), tensor.rank);
    const int64_t *values = use->expr->builtin->id == BUILTIN_TENSOR_SHAPE ? tensor.shape : tensor.strides;
    return give_integer(use, (uint64_t)values[axis]);
}

static bool run_tensor_offset(const Use *use) {
    TensorRef tensor = arg_tensor(use);
    uint64_t count = arg_type(use, 1)->length, offset = 0, coordinates[TENSOR_MAX_RANK];
    if (count != (uint64_t)tensor.rank || count > TENSOR_MAX_RANK)
        return machine_fail(use->machine, use->expr->span,
                            "a tensor of rank %" PRId32 " was given %" PRIu64 " coordinates", tensor.rank, count);
    memcpy(coordinates, use->args[1], count * sizeof *coordinates);
    for (uint64_t axis = 0; axis < count; axis++) {
        if (coordinates[axis] >= (uint64_t)tensor.shape[axis])
            return machine_fail(use->machine, use->expr->span,
                                "coordinate %" PRIu64 " is out of range for axis %" PRIu64 ", of length %" PRId64,
                                coordinates[axis], axis, tensor.shape[axis]);
        offset += coordinates[axis] * (uint64_t)tensor.strides[axis];
    }
    return give_integer(use, offset);
}

static bool run_tensor_storage(const Use *use) {
    TensorRef tensor = arg_tensor(use);
    return give_slice(use, tensor.data + ((uint64_t)tensor.first * element_size(use->expr->type)), tensor.span);
}

static bool run_tensor_origin(const Use *use) {
    return give_integer(use, -(uint64_t)arg_tensor(use).first);
}

static bool run_tensor_new(const Use *use) {
    SliceRef storage = arg_slice(use);
    uint64_t origin = arg_lane(use, 1, 0);
    TensorRef tensor = {.data = storage.data + (origin * element_size(use->expr->type)),
                        .rank = (int32_t)arg_lane(use, 2, 0),
                        .first = (int64_t)-origin,
                        .span = storage.length};
    memcpy(tensor.shape, use->args[3], sizeof tensor.shape);
    memcpy(tensor.strides, use->args[4], sizeof tensor.strides);
    memcpy(use->result, &tensor, sizeof tensor);
    return true;
}

typedef bool Runner(const Use *use);

static Runner *const runners[BUILTIN_COUNT] = {
    [BUILTIN_SELECT] = run_select,
    [BUILTIN_REINTERPRET] = run_reinterpret,
    [BUILTIN_ASSERT] = run_assert,
    [BUILTIN_ARRAY_AS_SLICE] = run_array_as_slice,
    [BUILTIN_SLICE_LEN] = run_slice_len,
    [BUILTIN_SLICE_RANGE] = run_slice_range,
    [BUILTIN_SLICE_CAST] = run_slice_cast,
    [BUILTIN_TENSOR_RANK] = run_tensor_rank,
    [BUILTIN_TENSOR_SHAPE] = run_tensor_axis,
    [BUILTIN_TENSOR_STRIDE] = run_tensor_axis,
    [BUILTIN_TENSOR_OFFSET] = run_tensor_offset,
    [BUILTIN_TENSOR_STORAGE] = run_tensor_storage,
    [BUILTIN_TENSOR_ORIGIN] = run_tensor_origin,
    [BUILTIN_TENSOR_NEW] = run_tensor_new,
};

bool evaluate_builtin(Comptime *machine, const Expr *expr, uint8_t *result) {
    Builtin id = expr->builtin->id;
    Runner *run = builtin_table[id].flags & BUILTIN_IS_LANEWISE ? run_lanewise : runners[id];
    if (!run || expr->operands.count > MAX_ARGS)
        return machine_fail(machine, expr->span, "`%s` is not available at compile time",
                            builtin_use_name(&machine->arena, machine->host.program->sources, expr));
    Use use = {.machine = machine, .expr = expr};
    use.result = result;
    for (uint32_t i = 0; i < expr->operands.count; i++) {
        use.args[i] = evaluate_operand(machine, expr->operands.items[i]);
        if (!use.args[i])
            return false;
    }
    return run(&use);
}
