// Functions that are called, not expanded: heavy ones that a kernel would hold many copies of, as it does of an
// operator inside the library's unrolled loops.
//
// Only arithmetic is called: a function with no effects, whose parameters and result are a few numbers, which travel in
// registers. Never one of the stdlib's, whose faults are blamed on the line that called it.
#include "lower/internal.h"
#include "sema/wording.h"

// Weights count operations. A call costs some tens of them.
enum {
    MIN_CALLED_WEIGHT = 100,
    MAX_COPIED_WEIGHT = 2000, // in a kernel, over all the copies of one function after the first
    MATHS_WEIGHT_PER_BYTE = 12,
    LOOP_FACTOR = 4, // for the optimiser's unrolling
    MAX_WEIGHT = 1 << 24,
    MAX_NUMBERS = 32,
};

struct Called {
    const Function *function;
    uint64_t weight, copies;
    bool is_called;
    LLVMValueRef code;
};

typedef LIST(Called *) Callees;
typedef LIST(LLVMValueRef) Numbers;
typedef LIST(LLVMTypeRef) NumberTypes;

// ---- Choosing

static uint64_t limited(uint64_t weight) {
    return weight < MAX_WEIGHT ? weight : MAX_WEIGHT;
}

static Called *weigh_function(Lowering *l, const Function *function, Callees *order);

static uint64_t own_weight(Lowering *l, const Expr *expr, Callees *order) {
    if (expr->kind == EXPR_CALL)
        return weigh_function(l, expr->callee, order)->weight;
    if (expr->kind == EXPR_BUILTIN && builtin_table[expr->builtin->id].library)
        return l->kernel->is_fast_math ? expr->type->size : MATHS_WEIGHT_PER_BYTE * expr->type->size;
    return expr->kind == EXPR_BINARY || expr->kind == EXPR_UNARY || expr->kind == EXPR_BUILTIN ||
           (expr->kind == EXPR_ASSIGN && expr->op != OP_NONE);
}

static uint64_t weigh(Lowering *l, const Expr *expr, Callees *order) {
    uint64_t weight = own_weight(l, expr, order);
    FOR_EACH (operand, expr->operands)
        weight += weigh(l, *operand, order);
    return limited(expr->kind == EXPR_LOOP && !expr->stays_rolled ? weight * LOOP_FACTOR : weight);
}

// `order` gets each function after all that it calls.
static Called *weigh_function(Lowering *l, const Function *function, Callees *order) {
    Called **slot = (Called **)map_slot_at(l->arena, &l->callees, function);
    if (!*slot) {
        *slot = NEW(l->arena, Called);
        (*slot)->function = function;
        (*slot)->weight = weigh(l, function->body, order);
        list_push(l->arena, order, *slot);
    }
    return *slot;
}

// False if the type holds anything else, or too many.
static bool add_number_types(Lowering *l, const Type *type, NumberTypes *types) {
    if (type->size == 0)
        return true;
    if (type->has_reference || type->has_atomic || type->kind == TYPE_ENUM || type->size > MAX_NUMBERS * sizeof(double))
        return false;
    if (type_in_register(type))
        list_push(l->arena, types, memory_type(l, type));
    for (uint64_t i = 0; type->kind == TYPE_ARRAY && i < type->length; i++)
        if (!add_number_types(l, type->element, types))
            return false;
    FOR_EACH (fields, type->variants)
        FOR_EACH (field, *fields)
            if (!add_number_types(l, field->type, types))
                return false;
    return types->count <= MAX_NUMBERS;
}

// What a read-only reference refers to is passed in its place.
static const Type *passed_type(const Function *function, uint32_t index) {
    const Type *type = function->locals.items[index]->type;
    return type->kind == TYPE_REF && type_in_register(type) && !type->is_mutable ? type->element : type;
}

// The report comes first. NULL if the function cannot be called.
static LLVMTypeRef signature_of(Lowering *l, const Function *function) {
    NumberTypes params = {0}, results = {0};
    list_push(l->arena, &params, LLVMPointerTypeInContext(l->context, l->target->ops->global_space));
    for (uint32_t i = 0; i < function->param_count; i++)
        if (!add_number_types(l, passed_type(function, i), &params))
            return NULL;
    if (!add_number_types(l, function->result, &results) || results.count == 0)
        return NULL;
    return LLVMFunctionType(LLVMStructTypeInContext(l->context, results.items, results.count, false), params.items,
                            params.count, false);
}

static bool is_worth_calling(Lowering *l, const Called *callee) {
    const Function *function = callee->function;
    return callee->weight >= MIN_CALLED_WEIGHT && callee->copies > 1 &&
           (callee->copies - 1) * callee->weight > MAX_COPIED_WEIGHT && !function->effects &&
           !function->inherits_fast_math && !span_is_in_stdlib(l->program->sources, function->body->span) &&
           signature_of(l, function);
}

void choose_called_functions(Lowering *l) {
    Callees order = {0};
    l->callees = (Map){0};
    if (l->options.debug_info || l->options.sanitize)
        return;
    weigh_function(l, l->kernel, &order)->copies = 1;
    while (order.count > 0) {
        Called *caller = order.items[--order.count];
        caller->is_called = is_worth_calling(l, caller);
        FOR_EACH (operation, caller->function->operations) {
            Called *callee = (*operation)->kind == EXPR_CALL ? map_get_at(&l->callees, (*operation)->callee) : NULL;
            if (callee)
                callee->copies = limited(callee->copies + (caller->is_called ? 1 : caller->copies));
        }
    }
}

// A reference that has become a pointer may be unset, which is a fault only where it is used.
bool is_called(const Lowering *l, const Expr *call, const Val *args) {
    const Called *callee = map_get_at(&l->callees, call->callee);
    for (uint32_t i = 0; i < call->operands.count; i++)
        if (call->operands.items[i]->type->kind == TYPE_REF && args[i].kind != VAL_BORROW)
            return false;
    return callee && callee->is_called;
}

// ---- Calling

static Val element_of(Lowering *l, Val array, uint64_t index) {
    const Type *type = array.type->element;
    return val_load_known(l, type, ir_offset(l, array.value, index * type->size), array.facts);
}

static void add_numbers(Lowering *l, Val value, Numbers *numbers) {
    const Type *type = value.type;
    if (value.kind == VAL_NOTHING || type->size == 0)
        return;
    if (type_in_register(type))
        list_push(l->arena, numbers, to_memory_form(l, value));
    for (uint64_t i = 0; type->kind == TYPE_ARRAY && i < type->length; i++)
        add_numbers(l, element_of(l, value, i), numbers);
    for (uint32_t i = 0; type->variants.count && i < type->variants.items[0].count; i++)
        add_numbers(l, val_field(l, value, 0, i), numbers);
}

// Moves `next` past the numbers that it takes.
static Val from_numbers(Lowering *l, const Type *type, LLVMValueRef **next) {
    if (type->size == 0)
        return val_nothing(type);
    if (type_in_register(type))
        return from_memory_form(l, type, *(*next)++);
    if (type->kind == TYPE_ARRAY) {
        LLVMValueRef slot = lower_slot(l, type);
        for (uint64_t i = 0; i < type->length; i++)
            val_store(l, from_numbers(l, type->element, next), ir_offset(l, slot, i * type->element->size));
        return val_memory(type, slot, 0);
    }
    Fields fields = type->variants.items[0];
    Val *parts = NEW_ARRAY(l->arena, Val, fields.count);
    for (uint32_t i = 0; i < fields.count; i++)
        parts[i] = from_numbers(l, fields.items[i].type, next);
    return val_parts(type, 0, parts);
}

static LLVMValueRef code_of(Lowering *l, const Function *function) {
    FOR_EACH (each, l->called)
        if ((*each)->function == function)
            return (*each)->code;
    Called *callee = map_get_at(&l->callees, function);
    const char *name = arena_format(l->arena, "__ruda_called_%u", l->called.count);
    callee->code = LLVMAddFunction(l->module, name, signature_of(l, function));
    list_push(l->arena, &l->called, callee);
    return callee->code;
}

Val call_function_code(Lowering *l, const Expr *call, const Val *args) {
    Numbers numbers = {0};
    list_push(l->arena, &numbers, l->report);
    for (uint32_t i = 0; i < call->operands.count; i++)
        add_numbers(l, args[i].kind == VAL_BORROW ? place_load(l, *args[i].place) : args[i], &numbers);
    LLVMValueRef code = code_of(l, call->callee);
    LLVMValueRef all = LLVMBuildCall2(l->builder, LLVMGlobalGetValueType(code), code, numbers.items, numbers.count, "");
    // At most it reports a fault or prints.
    ir_attribute(l, all, IR_FUNCTION, "memory", MEMORY_INACCESSIBLE_ONLY);
    LLVMValueRef results[MAX_NUMBERS], *next = results;
    for (unsigned i = 0; i < LLVMCountStructElementTypes(LLVMTypeOf(all)); i++)
        results[i] = LLVMBuildExtractValue(l->builder, all, i, "");
    return from_numbers(l, call->callee->result, &next);
}

static Val receive(Lowering *l, const Function *function, uint32_t index, LLVMValueRef **next) {
    const Type *type = function->locals.items[index]->type;
    Val value = from_numbers(l, passed_type(function, index), next);
    if (type->kind != TYPE_REF)
        return value;
    Place place = place_holding(l, value);
    return (Val){.kind = VAL_BORROW, .type = type, .place = arena_copy(l->arena, &place, sizeof place)};
}

static void define(Lowering *l, const Function *function, LLVMValueRef code) {
    LLVMValueRef params[MAX_NUMBERS], *next = params;
    LLVMGetParams(code, params);
    lower_begin_helper(l, code);
    l->report = *next++;
    Val *args = NEW_ARRAY(l->arena, Val, function->param_count);
    for (uint32_t i = 0; i < function->param_count; i++)
        args[i] = receive(l, function, i, &next);
    Val result = lower_call(l, function, args, (Span){0});
    if (!l->is_dead) {
        Numbers numbers = {0};
        add_numbers(l, result, &numbers);
        LLVMBuildAggregateRet(l->builder, numbers.items, numbers.count);
    }
    lower_end(l);
}

// The list grows, as one calls another.
void define_called_functions(Lowering *l) {
    for (uint32_t i = 0; i < l->called.count; i++)
        if (LLVMIsDeclaration(l->called.items[i]->code))
            define(l, l->called.items[i]->function, l->called.items[i]->code);
}
