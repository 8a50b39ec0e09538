// Whether a function can run in lanes, and what that would cost.
#include "backend/cpu/lanes/internal.h"

enum {
    MAX_INTEGER_BITS = 128,
    MAX_ARRAY_BYTES = 16 << 10, // of one unit
    TURNS_OF_LOOP = 16,         // a guess
    SERIAL_COST = 6,            // of going round the loop over lanes, and fetching operands
    MAX_PARAMS = 64,
};

static bool fits_lanes(LLVMTypeRef type) {
    switch (LLVMGetTypeKind(type)) {
    case LLVMIntegerTypeKind:
        return LLVMGetIntTypeWidth(type) <= MAX_INTEGER_BITS;
    case LLVMStructTypeKind:
        for (unsigned i = 0; i < LLVMCountStructElementTypes(type); i++) {
            LLVMTypeRef field = LLVMStructGetTypeAtIndex(type, i);
            if (LLVMGetTypeKind(field) == LLVMStructTypeKind || !fits_lanes(field))
                return false;
        }
        return true;
    case LLVMVectorTypeKind:
    case LLVMArrayTypeKind:
        return false;
    default:
        return true;
    }
}

static bool has_only_scalars(LLVMValueRef instruction) {
    for (unsigned i = 0; i < operand_count(instruction); i++)
        if (!fits_lanes(LLVMTypeOf(LLVMGetOperand(instruction, i))))
            return false;
    return fits_lanes(LLVMTypeOf(instruction));
}

// A gang meets a barrier as one, which is right only if its other lanes have nothing left to do.
static bool holds_up_others(const Gang *g, const Node *node) {
    FOR_EACH (other, g->order)
        if (is_waiting(node, *other) && (*other)->leads_to_effect)
            return true;
    return false;
}

static const char *objection(Gang *g, const Node *node, LLVMValueRef instruction) {
    if ((ir_calls(instruction, CALL_BARRIER) || ir_calls(instruction, CALL_SYNC_PLANE)) && holds_up_others(g, node))
        return "some units may skip a barrier, and go on";
    if (ir_calls(instruction, CALL_PAUSE) && may_wait_for_others(g, node))
        return "a unit may wait for another in a loop";
    if (LLVMIsAAllocaInst(instruction) && ir_size(g->l, LLVMGetAllocatedType(instruction)) > MAX_ARRAY_BYTES)
        return "its local arrays are too large";
    if (!is_uniform(g, instruction) && !has_only_scalars(instruction))
        return "a vector of each unit must stay whole";
    return NULL;
}

static bool is_for_call(Gang *callee, Gang *g, LLVMValueRef call) {
    for (unsigned i = 0; callee->source == LLVMGetCalledValue(call) && i < operand_count(call); i++)
        if (is_uniform(callee, LLVMGetParam(callee->source, i)) != is_uniform(g, LLVMGetOperand(call, i)))
            return false;
    return callee->source == LLVMGetCalledValue(call);
}

// Those with no result only report and print.
Gang *gang_callee(Gang *g, LLVMValueRef call) {
    LLVMValueRef function = LLVMIsACallInst(call) ? LLVMIsAFunction(LLVMGetCalledValue(call)) : NULL;
    if (!function || LLVMIsDeclaration(function) || LLVMTypeOf(call) == g->l->void_type ||
        operand_count(call) > MAX_PARAMS)
        return NULL;
    FOR_EACH (known, *g->callees)
        if (is_for_call(*known, g, call))
            return (*known)->refusal ? NULL : *known;
    Shape shapes[MAX_PARAMS];
    for (unsigned i = 0; i < operand_count(call); i++)
        shapes[i] = is_uniform(g, LLVMGetOperand(call, i)) ? (Shape){.form = FORM_UNIFORM, .has_stride = true}
                                                           : (Shape){.form = FORM_VARYING};
    Gang *callee = gang_survey(g, function, shapes, false);
    list_push(g->l->arena, g->callees, callee);
    return callee->refusal ? NULL : callee;
}

static double registers_for(Gang *g, LLVMValueRef value) {
    LLVMTypeRef type = LLVMTypeOf(value);
    double bytes = LLVMTypeIsSized(type) ? (double)ir_size(g->l, type) * g->width : 0;
    return bytes > REGISTER_BYTES ? bytes / REGISTER_BYTES : 1;
}

static double gang_cost(Gang *g, LLVMValueRef instruction) {
    MemoryAccess access;
    if (is_linear(g, instruction) || LLVMIsATerminatorInst(instruction))
        return 1;
    if (read_access(instruction, &access))
        return access_cost(g, &access);
    if (can_widen(instruction) || LLVMIsAPHINode(instruction) || ir_calls(instruction, CALL_SHUFFLE))
        return registers_for(g, LLVMIsACmpInst(instruction) ? LLVMGetOperand(instruction, 0) : instruction);
    return can_pool_update(g, instruction) ? SERIAL_COST : SERIAL_COST * g->width;
}

static void add_costs(Gang *g, LLVMValueRef instruction, double turns) {
    const Gang *callee = is_uniform(g, instruction) ? NULL : gang_callee(g, instruction);
    g->unit_cost += turns * (callee ? callee->unit_cost : 1);
    g->gang_cost += turns * (callee ? callee->gang_cost * g->width / callee->width : gang_cost(g, instruction));
    uint64_t registers = is_linear(g, instruction) ? 0 : (uint64_t)registers_for(g, instruction);
    g->size += registers ? registers : 1;
    g->vector_size += callee ? callee->vector_size : lanes_of(g, instruction)->lazy_size ? 0 : registers;
}

static void survey_node(Gang *g, Node *node) {
    node->gives_way = g->is_kernel && node->loop == node && should_give_way(g, node);
    double turns = 1;
    for (const Node *loop = node->loop; loop; loop = loop->outer)
        turns *= TURNS_OF_LOOP;
    FOR_EACH_INSTRUCTION (each, node->block) {
        g->refusal = g->refusal ? g->refusal : objection(g, node, each);
        g->has_barrier |= ir_calls(each, CALL_BARRIER);
        g->has_shared_memory |= LLVMTypeOf(each) == g->l->ptr && is_in_shared_memory(each);
        if (!g->refusal)
            add_costs(g, each, turns);
    }
    g->is_resumable |= g->has_barrier || node->gives_way;
}

Gang *gang_survey(const Gang *like, LLVMValueRef source, const Shape *shapes, bool starts_full) {
    Gang *g = NEW(like->l->arena, Gang);
    *g = (Gang){.l = like->l,
                .source = source,
                .is_kernel = LLVMGetLinkage(source) == LLVMExternalLinkage,
                .starts_full = starts_full,
                .callees = like->callees,
                .strides = like->strides};
    set_width(g, !g->is_kernel && like->width > WIDE ? NARROW : like->width);
    for (unsigned i = 0; i < LLVMCountParams(source); i++)
        lanes_of(g, LLVMGetParam(source, i))->shape = shapes[i];
    flow_order(g);
    if (g->refusal)
        return g;
    find_shapes(g);
    FOR_EACH (node, g->order)
        survey_node(g, *node);
    return g;
}
