// A gang's function, block by block.
//
// Masks and phis become variables, which an edge writes and its block reads; LLVM makes values of them again. A block's
// dominator clears them, so that they are not kept alive round a loop.
#include "backend/cpu/lanes/internal.h"

// Fewer cost more in switching. More are more streams through memory, which collide in the cache.
enum { TURNS_PER_YIELD = 4 };

LLVMValueRef gang_variable(Gang *g, LLVMTypeRef type) {
    Lowering *l = g->l;
    LLVMBasicBlockRef block = LLVMGetInsertBlock(l->builder);
    LLVMPositionBuilderBefore(l->builder, l->nulls_possible);
    LLVMValueRef variable = LLVMBuildAlloca(l->builder, type, "");
    LLVMPositionBuilderAtEnd(l->builder, block);
    return variable;
}

LLVMValueRef read_variable(Gang *g, LLVMValueRef variable) {
    return LLVMBuildLoad2(g->l->builder, LLVMGetAllocatedType(variable), variable, "");
}

void write_variable(Gang *g, LLVMValueRef variable, LLVMValueRef value) {
    LLVMBuildStore(g->l->builder, value, variable);
}

// ---- Instructions

static void emit_array(Gang *g, LLVMValueRef array) {
    Lowering *l = g->l;
    Lanes *lanes = lanes_of(g, array);
    uint64_t size = ir_size(l, LLVMGetAllocatedType(array)), stride = (uint64_t)lanes->shape.stride;
    LLVMValueRef all = lasting_buffer(g, (size > stride ? size : stride) * g->width, LLVMGetAlignment(array));
    lanes->linear = (Linear){all, ir_i64(l, stride)};
}

static LLVMValueRef call_gang(Gang *g, LLVMValueRef call, const Gang *callee) {
    unsigned count = operand_count(call);
    LLVMValueRef *args = NEW_ARRAY(g->l->arena, LLVMValueRef, count + 1);
    for (unsigned i = 0; i < count; i++) {
        LLVMValueRef operand = LLVMGetOperand(call, i);
        args[i] = is_uniform(g, operand) ? linear_of(g, operand).base : vector_of(g, operand);
    }
    args[count] = g->mask;
    LLVMTypeRef type = LLVMGlobalGetValueType(callee->function);
    LLVMValueRef result = LLVMBuildCall2(g->l->builder, type, callee->function, args, count + 1, "");
    if (LLVMGetCallSiteEnumAttribute(call, IR_FUNCTION, ir_attribute_kind("noinline")))
        ir_attribute(g->l, result, IR_FUNCTION, "noinline", 0);
    return result;
}

// The call ends its block.
static void stop(Lowering *l, const char *name) {
    LLVMBasicBlockRef after = ir_block(l, "resumed");
    ir_call(l, name, l->void_type, NULL, 0);
    ir_jump(l, after);
    ir_enter(l, after);
}

// Lanes are in step, so `sync_plane` and a pause have nothing to do.
static void emit_meeting(Gang *g, LLVMValueRef call) {
    Lowering *l = g->l;
    if (ir_calls(call, CALL_SHUFFLE)) {
        emit_shuffle(g, call);
    } else if (ir_calls(call, CALL_BALLOT)) {
        lanes_of(g, call)->linear.base = emit_ballot(g, call);
    } else if (ir_calls(call, CALL_ZERO)) {
        lanes_of(g, call)->linear.base = ir_i32(l, 0);
    } else if (ir_calls(call, CALL_BARRIER)) {
        stop(l, CALL_BARRIER);
    }
}

void emit_instruction(Gang *g, LLVMValueRef instruction) {
    Lanes *lanes = lanes_of(g, instruction);
    if (lanes->lazy_size)
        return;
    if (ir_calls(instruction, "lanes."))
        emit_meeting(g, instruction);
    else if (read_access(instruction, &(MemoryAccess){0}))
        emit_access(g, instruction);
    else if (LLVMIsAAllocaInst(instruction))
        emit_array(g, instruction);
    else if (lanes->shape.form == FORM_UNIFORM)
        lanes->linear.base = copy_on_bases(g, instruction);
    else if (lanes->shape.form == FORM_AFFINE)
        lanes->linear = derive_linear(g, instruction);
    else if (can_widen(instruction))
        lanes->vector = widen(g, instruction);
    else if (can_pool_update(g, instruction))
        emit_pooled_update(g, instruction);
    else if (gang_callee(g, instruction))
        lanes->vector = call_gang(g, instruction, gang_callee(g, instruction));
    else
        emit_one_serially(g, instruction);
}

// ---- Phis

static bool is_condition(Gang *g, LLVMValueRef phi) {
    return LLVMTypeOf(phi) == g->l->i1 && !is_linear(g, phi);
}

static LLVMTypeRef stride_type(Gang *g, LLVMTypeRef type) {
    return LLVMGetTypeKind(type) == LLVMPointerTypeKind ? g->l->i64 : type;
}

static void clear_phi(Gang *g, LLVMValueRef phi) {
    Lanes *lanes = lanes_of(g, phi);
    LLVMTypeRef type = LLVMTypeOf(phi);
    if (is_condition(g, phi))
        type = g->mask_type;
    else if (!is_linear(g, phi))
        type = wide_type(g, type);
    lanes->slots[0] = gang_variable(g, type);
    write_variable(g, lanes->slots[0], is_condition(g, phi) ? LLVMConstNull(type) : LLVMGetPoison(type));
    if (lanes->shape.form == FORM_AFFINE && !lanes->shape.has_stride) {
        lanes->slots[1] = gang_variable(g, stride_type(g, type));
        write_variable(g, lanes->slots[1], LLVMGetPoison(stride_type(g, type)));
    }
}

static void read_phi(Gang *g, LLVMValueRef phi) {
    Lanes *lanes = lanes_of(g, phi);
    LLVMValueRef value = read_variable(g, lanes->slots[0]);
    if (is_condition(g, phi))
        lanes->bits = value;
    else if (!is_linear(g, phi))
        lanes->vector = value;
    else
        lanes->linear = (Linear){value, lanes->slots[1] ? read_variable(g, lanes->slots[1]) : NULL};
}

// `mask` is NULL if no other lanes have a value there.
static void write_phi(Gang *g, LLVMValueRef phi, LLVMValueRef value, LLVMValueRef mask) {
    Lowering *l = g->l;
    const LLVMValueRef *slots = lanes_of(g, phi)->slots;
    if (LLVMIsUndef(value))
        return;
    if (is_linear(g, phi)) {
        Linear linear = linear_of(g, value);
        write_variable(g, slots[0], linear.base);
        if (slots[1])
            write_variable(g, slots[1], linear.stride);
    } else if (is_condition(g, phi)) {
        LLVMValueRef bits = bits_of(g, value), old = read_variable(g, slots[0]);
        LLVMValueRef changes = ir_binary(l, LLVMXor, LLVMBuildFreeze(l->builder, bits, ""), old);
        write_variable(g, slots[0], mask ? ir_binary(l, LLVMXor, old, ir_binary(l, LLVMAnd, changes, mask)) : bits);
    } else {
        LLVMValueRef vector = vector_of(g, value);
        write_variable(g, slots[0], mask ? blend(g, mask, vector, read_variable(g, slots[0])) : vector);
    }
}

static LLVMValueRef incoming_from(LLVMValueRef phi, LLVMBasicBlockRef block) {
    unsigned index = 0;
    while (LLVMGetIncomingBlock(phi, index) != block)
        index++;
    return LLVMGetIncomingValue(phi, index);
}

#define FOR_EACH_PHI(phi, node)                                                                                        \
    for (LLVMValueRef phi = LLVMGetFirstInstruction((node)->block); LLVMIsAPHINode(phi);                               \
         (phi) = LLVMGetNextInstruction(phi))

// ---- Blocks

static void take_edge(Gang *g, const Node *from, const Node *to, LLVMValueRef mask) {
    FOR_EACH_PHI (phi, to)
        write_phi(g, phi, incoming_from(phi, from->block), to->is_divergent ? mask : NULL);
    write_variable(g, to->mask_slot,
                   to->is_divergent ? ir_binary(g->l, LLVMOr, read_variable(g, to->mask_slot), mask) : mask);
}

static void go_together(Gang *g, const Node *from, Node *to) {
    take_edge(g, from, to, g->mask);
    ir_jump(g->l, is_back_edge(from, to) ? to->again : route_next(g, from, to, NULL)->start);
}

static void branch_together(Gang *g, const Node *node, LLVMValueRef condition) {
    static const char weights[] = "prof";
    Lowering *l = g->l;
    unsigned kind = LLVMGetMDKindIDInContext(l->context, weights, sizeof weights - 1);
    LLVMBasicBlockRef edges[] = {ir_block(l, "then"), ir_block(l, "else")};
    LLVMValueRef branch = LLVMBuildCondBr(l->builder, linear_of(g, condition).base, edges[0], edges[1]);
    LLVMSetMetadata(branch, kind, LLVMGetMetadata(LLVMGetBasicBlockTerminator(node->block), kind));
    for (unsigned i = 0; i < COUNT_OF(edges); i++) {
        ir_enter(l, edges[i]);
        go_together(g, node, node->successors.items[i]);
    }
}

static void part(Gang *g, const Node *node, LLVMValueRef condition) {
    Lowering *l = g->l;
    Node **next = node->successors.items;
    LLVMValueRef bits = bits_of(g, condition);
    LLVMValueRef masks[] = {ir_binary(l, LLVMAnd, g->mask, bits),
                            ir_binary(l, LLVMAnd, g->mask, LLVMBuildNot(l->builder, bits, ""))};
    for (unsigned i = 0; i < COUNT_OF(masks); i++)
        take_edge(g, node, next[i], masks[i]);
    unsigned back = is_back_edge(node, next[1]);
    if (is_back_edge(node, next[back]))
        LLVMBuildCondBr(l->builder, LLVMBuildIsNotNull(l->builder, masks[back], ""), next[back]->again,
                        route_next(g, node, next[!back], NULL)->start);
    else
        LLVMBuildBr(l->builder, route_next(g, node, next[0], next[1])->start);
}

static void emit_ending(Gang *g, const Node *node) {
    LLVMValueRef end = LLVMGetBasicBlockTerminator(node->block), condition = branch_condition(node);
    if (condition && is_uniform(g, condition))
        branch_together(g, node, condition);
    else if (condition)
        part(g, node, condition);
    else if (node->successors.count)
        go_together(g, node, node->successors.items[0]);
    else if (LLVMGetNumOperands(end))
        LLVMBuildRet(g->l->builder, vector_of(g, LLVMGetOperand(end, 0)));
    else
        LLVMBuildRet(g->l->builder, ir_i32(g->l, STATE_RETURNED));
}

static void find_mask(Gang *g, Node *node) {
    Lowering *l = g->l;
    if (has_all_lanes(g, node) || node->is_reunion) {
        node->mask = (node->is_reunion ? node->dominator : g->order.items[0])->mask;
        return;
    }
    node->mask = read_variable(g, node->mask_slot);
    if (!node->may_be_empty)
        return;
    LLVMBasicBlockRef body = ir_block(l, "body");
    LLVMBuildCondBr(l->builder, LLVMBuildIsNotNull(l->builder, node->mask, ""), body,
                    route_next(g, node, NULL, NULL)->start);
    ir_enter(l, body);
}

// Leads into the loop at `header->start`, and makes `header->again`.
static void give_way_now_and_then(Gang *g, Node *header) {
    Lowering *l = g->l;
    LLVMValueRef left = gang_variable(g, l->i32);
    LLVMBasicBlockRef turn = ir_block(l, "turn"), yield = ir_block(l, "yield");
    header->again = ir_block(l, "again");
    write_variable(g, left, ir_i32(l, TURNS_PER_YIELD));
    ir_jump(l, turn);
    ir_enter(l, header->again);
    write_variable(g, left, ir_with_constant(l, LLVMSub, read_variable(g, left), 1));
    LLVMBuildCondBr(l->builder, LLVMBuildIsNull(l->builder, read_variable(g, left), ""), yield, turn);
    ir_enter(l, yield);
    stop(l, CALL_YIELD);
    ir_jump(l, header->start);
    ir_enter(l, turn);
}

static void emit_node(Gang *g, Node *node) {
    ir_enter(g->l, node->start);
    node->again = node->start;
    if (node->gives_way)
        give_way_now_and_then(g, node);
    find_mask(g, node);
    g->mask = node->mask;
    FOR_EACH (child, node->children) {
        (*child)->mask_slot = gang_variable(g, g->mask_type);
        write_variable(g, (*child)->mask_slot, LLVMConstNull(g->mask_type));
        FOR_EACH_PHI (phi, *child)
            clear_phi(g, phi);
    }
    LLVMValueRef first = LLVMGetFirstInstruction(node->block);
    for (; LLVMIsAPHINode(first); first = LLVMGetNextInstruction(first))
        read_phi(g, first);
    for (LLVMValueRef each = first;; each = LLVMGetNextInstruction(each)) {
        each = suits_parts(g, each) ? emit_in_parts(g, each) : emit_stretch(g, each);
        if (LLVMIsATerminatorInst(each))
            break;
        emit_instruction(g, each);
    }
    emit_ending(g, node);
}

static LLVMTypeRef signature_of(Gang *g) {
    Lowering *l = g->l;
    unsigned count = LLVMCountParams(g->source);
    LLVMTypeRef *params = NEW_ARRAY(l->arena, LLVMTypeRef, count + 3);
    for (unsigned i = 0; i < count; i++) {
        LLVMValueRef param = LLVMGetParam(g->source, i);
        params[i] = is_linear(g, param) ? LLVMTypeOf(param) : wide_type(g, LLVMTypeOf(param));
    }
    params[count] = g->mask_type;
    params[count + 1] = l->ptr;
    params[count + 2] = l->i32;
    LLVMTypeRef result = LLVMGetReturnType(LLVMGlobalGetValueType(g->source));
    return LLVMFunctionType(result == l->void_type ? l->i32 : wide_type(g, result), params,
                            count + (g->is_resumable ? 3 : 1), false);
}

void gang_emit(Gang *g) {
    Lowering *l = g->l;
    const char *name = arena_format(l->arena, "%s.gang", LLVMGetValueName2(g->source, &(size_t){0}));
    g->function = LLVMAddFunction(l->module, name, signature_of(g));
    LLVMSetLinkage(g->function, LLVMInternalLinkage);
    lower_begin(l, g->function, NULL);
    unsigned count = LLVMCountParams(g->source);
    for (unsigned i = 0; i < count; i++) {
        Lanes *lanes = lanes_of(g, LLVMGetParam(g->source, i));
        *(lanes->shape.form == FORM_VARYING ? &lanes->vector : &lanes->linear.base) = LLVMGetParam(g->function, i);
    }
    FOR_EACH (node, g->order)
        (*node)->start = ir_block(l, "node");
    g->order.items[0]->mask = g->starts_full ? g->all_lanes : LLVMGetParam(g->function, count);
    ir_jump(l, g->order.items[0]->start);
    FOR_EACH (node, g->order)
        emit_node(g, *node);
    lower_end(l);
}
