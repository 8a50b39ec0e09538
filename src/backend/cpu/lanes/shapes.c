// The shape of each value: how it differs between lanes.
//
// Shapes start as unknown and only ever get more general, so going over the function until none changes must end.
// Only indices and pointers are affine. An affine value is *tidy* if its lanes share all but a field of low bits.
#include "backend/cpu/lanes/internal.h"

enum { MAX_ZEROS = 64, MAX_LAZY_SIZE = 64, MAX_CHECK_DEPTH = 10, MAX_STRIDE = 1 << 20 };

static const Shape VARYING = {.form = FORM_VARYING};

static unsigned least(unsigned a, unsigned b) {
    return a < b ? a : b;
}

static uint8_t zeros_of(uint64_t number) {
    return number ? (uint8_t)__builtin_ctzll(number) : MAX_ZEROS;
}

static Shape uniform(unsigned zeros) {
    return (Shape){.form = FORM_UNIFORM, .has_stride = true, .zeros = (uint8_t)least(zeros, MAX_ZEROS)};
}

static bool is_number(LLVMValueRef value) {
    return LLVMIsAConstantInt(value) && LLVMGetIntTypeWidth(LLVMTypeOf(value)) <= 64;
}

Lanes *lanes_of(Gang *g, LLVMValueRef value) {
    Lanes **slot = (Lanes **)map_slot_at(g->l->arena, &g->values, value);
    if (*slot)
        return *slot;
    *slot = NEW(g->l->arena, Lanes);
    if (!LLVMIsAInstruction(value) && !LLVMIsAArgument(value)) {
        (*slot)->shape = uniform(is_number(value) ? zeros_of(LLVMConstIntGetZExtValue(value)) : 0);
        (*slot)->linear.base = value;
    } else if (g->whole) {
        const Lanes *all = lanes_of(g->whole, value);
        **slot = (Lanes){all->shape, .lazy_size = all->lazy_size};
    }
    return *slot;
}

Shape shape_of(Gang *g, LLVMValueRef value) {
    return lanes_of(g, value)->shape;
}

bool is_uniform(Gang *g, LLVMValueRef value) {
    return shape_of(g, value).form == FORM_UNIFORM;
}

bool is_linear(Gang *g, LLVMValueRef value) {
    return shape_of(g, value).form != FORM_VARYING;
}

bool has_stride(Shape shape, int64_t stride) {
    return shape.form != FORM_VARYING && shape.has_stride && shape.stride == stride;
}

unsigned operand_count(LLVMValueRef instruction) {
    return LLVMIsACallInst(instruction) ? LLVMGetNumArgOperands(instruction)
                                        : (unsigned)LLVMGetNumOperands(instruction);
}

static Shape operand_shape(Gang *g, LLVMValueRef instruction, unsigned index) {
    return shape_of(g, LLVMGetOperand(instruction, index));
}

static Form widest_operand(Gang *g, LLVMValueRef instruction) {
    Form form = FORM_UNIFORM;
    for (unsigned i = 0; i < operand_count(instruction); i++) {
        Form own = operand_shape(g, instruction, i).form;
        form = own > form ? own : form;
    }
    return form;
}

static bool is_index_type(LLVMTypeRef type) {
    LLVMTypeKind kind = LLVMGetTypeKind(type);
    return kind == LLVMPointerTypeKind ||
           (kind == LLVMIntegerTypeKind && (LLVMGetIntTypeWidth(type) == 32 || LLVMGetIntTypeWidth(type) == 64));
}

// ---- Linear values

static Shape linear(Form form, bool is_known, __int128 stride, unsigned zeros) {
    is_known = is_known && stride > -MAX_STRIDE && stride < MAX_STRIDE;
    return (Shape){.form = form,
                   .has_stride = is_known,
                   .stride = is_known ? (int64_t)stride : 0,
                   .zeros = (uint8_t)(form == FORM_LIKELY ? 0 : least(zeros, MAX_ZEROS))};
}

static Form wider(Shape a, Shape b) {
    return a.form > b.form ? a.form : b.form;
}

// What covers both.
static Shape either(Shape a, Shape b) {
    if (a.form == FORM_UNKNOWN || b.form == FORM_UNKNOWN)
        return a.form == FORM_UNKNOWN ? b : a;
    if (wider(a, b) == FORM_VARYING)
        return VARYING;
    return linear(wider(a, b), a.has_stride && has_stride(b, a.stride), a.stride, least(a.zeros, b.zeros));
}

static Shape sum(Shape a, Shape b, int64_t factor) {
    return linear(wider(a, b), a.has_stride && b.has_stride, a.stride + ((__int128)b.stride * factor),
                  least(a.zeros, b.zeros));
}

// `factor` has no stride, and `constant` is its value if that is known.
static Shape product(Shape shape, Shape factor, const int64_t *constant) {
    if (!has_stride(factor, 0))
        return VARYING;
    return linear(wider(shape, factor), shape.has_stride && constant, constant ? (__int128)shape.stride * *constant : 0,
                  shape.zeros + factor.zeros);
}

// How many low bits the lanes of a tidy value span; else -1.
static int tidy_bits(const Gang *g, Shape shape) {
    if (shape.form != FORM_AFFINE || !shape.has_stride || shape.stride <= 0 || (shape.stride & (shape.stride - 1)))
        return -1;
    int bits = zeros_of((uint64_t)shape.stride * g->width);
    return shape.zeros >= bits ? bits : -1;
}

static Shape likely(Shape shape, int64_t stride) {
    return has_stride(shape, 1) ? linear(FORM_LIKELY, true, stride, 0) : VARYING;
}

// A gang seldom lies across the edge of a block this long.
static bool is_long(const Gang *g, uint64_t length) {
    return length >= g->width;
}

static Shape shifted_down(const Gang *g, Shape shape, LLVMValueRef count) {
    uint64_t bits = is_number(count) ? LLVMConstIntGetZExtValue(count) : 0;
    if (tidy_bits(g, shape) >= 0 && bits >= (uint64_t)tidy_bits(g, shape))
        return uniform(0);
    return bits < 64 && is_long(g, UINT64_C(1) << bits) ? likely(shape, 0) : VARYING;
}

static Shape masked(const Gang *g, Shape shape, LLVMValueRef mask) {
    if (!is_number(mask))
        return VARYING;
    uint64_t kept = (uint64_t)LLVMConstIntGetSExtValue(mask);
    uint64_t field = tidy_bits(g, shape) >= 0 ? (uint64_t)shape.stride * (g->width - 1) : 0;
    unsigned zeros = shape.zeros > zeros_of(kept) ? shape.zeros : zeros_of(kept);
    if (field && (kept & field) == field)
        return linear(FORM_AFFINE, true, shape.stride, (kept & ~field) ? zeros : MAX_ZEROS);
    if (field && !(kept & field))
        return uniform(zeros);
    if (!(kept & (kept + 1)) && is_long(g, kept + 1))
        return likely(shape, 1);
    return zeros_of(kept) < 64 && is_long(g, UINT64_C(1) << zeros_of(kept)) ? likely(shape, 0) : VARYING;
}

static Shape divided(Gang *g, LLVMValueRef instruction, int64_t stride) {
    LLVMValueRef divisor = LLVMGetOperand(instruction, 1);
    bool is_short = is_number(divisor) && !is_long(g, LLVMConstIntGetZExtValue(divisor));
    return is_uniform(g, divisor) && !is_short ? likely(operand_shape(g, instruction, 0), stride) : VARYING;
}

static Shape extended(const Gang *g, Shape shape) {
    bool is_exact = shape.never_wraps || tidy_bits(g, shape) >= 0;
    return linear(is_exact ? shape.form : FORM_LIKELY, shape.has_stride, shape.stride, least(shape.zeros, 32));
}

static Shape offset_pointer(Gang *g, LLVMValueRef instruction) {
    if (LLVMGetNumOperands(instruction) != 2 || LLVMTypeOf(LLVMGetOperand(instruction, 1)) != g->l->i64)
        return VARYING;
    Shape shape = sum(operand_shape(g, instruction, 0), operand_shape(g, instruction, 1),
                      (int64_t)ir_size(g->l, LLVMGetGEPSourceElementType(instruction)));
    shape.zeros = 0;
    return shape;
}

// A clamp that keeps an index within bounds seldom has anything to do.
static Shape clamped(Gang *g, LLVMValueRef call) {
    bool is_clamp = ir_calls(call, "llvm.umin.") || ir_calls(call, "llvm.umax.") || ir_calls(call, "llvm.smin.") ||
                    ir_calls(call, "llvm.smax.") || ir_calls(call, "llvm.usub.sat.");
    if (!is_clamp)
        return VARYING;
    Shape a = operand_shape(g, call, 0), b = operand_shape(g, call, 1);
    if (has_stride(a, 0) && !ir_calls(call, "llvm.usub.sat."))
        return likely(b, 1);
    return has_stride(b, 0) ? likely(a, 1) : VARYING;
}

static Shape linear_binary(Gang *g, LLVMValueRef instruction) {
    LLVMValueRef right = LLVMGetOperand(instruction, 1);
    Shape a = operand_shape(g, instruction, 0), b = shape_of(g, right);
    int64_t number = is_number(right) ? LLVMConstIntGetSExtValue(right) : 0;
    switch (LLVMGetInstructionOpcode(instruction)) {
    case LLVMOr:
        return LLVMGetIsDisjoint(instruction) ? sum(a, b, 1) : VARYING;
    case LLVMAdd:
        return sum(a, b, 1);
    case LLVMSub:
        return sum(a, b, -1);
    case LLVMXor:
        return number == -1 ? sum(b, a, -1) : VARYING;
    case LLVMMul:
        return has_stride(a, 0) ? product(b, a, NULL) : product(a, b, is_number(right) ? &number : NULL);
    case LLVMShl:
        b.zeros = (uint8_t)number;
        return product(a, b, is_number(right) && number >= 0 && number < 63 ? &(int64_t){INT64_C(1) << number} : NULL);
    case LLVMLShr:
    case LLVMAShr:
        return shifted_down(g, a, right);
    case LLVMAnd:
        return masked(g, a, right);
    case LLVMUDiv:
        return divided(g, instruction, 0);
    case LLVMURem:
        return divided(g, instruction, 1);
    default:
        return VARYING;
    }
}

// All its operands are linear, and some have a stride.
static Shape linear_shape(Gang *g, LLVMValueRef instruction) {
    Shape first = operand_shape(g, instruction, 0);
    switch (LLVMGetInstructionOpcode(instruction)) {
    case LLVMZExt:
    case LLVMSExt:
        return extended(g, first);
    case LLVMTrunc:
    case LLVMFreeze:
    case LLVMPtrToInt:
    case LLVMIntToPtr:
        if (LLVMIsAPtrToIntInst(instruction) || LLVMIsAIntToPtrInst(instruction))
            if (ir_size(g->l, LLVMTypeOf(instruction)) != ir_size(g->l, LLVMTypeOf(LLVMGetOperand(instruction, 0))))
                return VARYING;
        return linear(first.form, first.has_stride, first.stride, first.zeros);
    case LLVMGetElementPtr:
        return offset_pointer(g, instruction);
    case LLVMSelect:
        return first.form == FORM_UNIFORM ? either(operand_shape(g, instruction, 1), operand_shape(g, instruction, 2))
                                          : VARYING;
    case LLVMCall:
        return clamped(g, instruction);
    default:
        return LLVMIsABinaryOperator(instruction) ? linear_binary(g, instruction) : VARYING;
    }
}

// Whether a tidy value is compared with a bound that no gang lies across.
static bool compares_evenly(Gang *g, LLVMValueRef comparison) {
    LLVMValueRef bound = LLVMGetOperand(comparison, 1);
    int bits = tidy_bits(g, operand_shape(g, comparison, 0));
    LLVMIntPredicate predicate = LLVMGetICmpPredicate(comparison);
    if (bits < 0 || !is_uniform(g, bound))
        return false;
    if (predicate == LLVMIntULT || predicate == LLVMIntUGE)
        return shape_of(g, bound).zeros >= bits;
    return predicate == LLVMIntUGT && is_number(bound) && zeros_of(LLVMConstIntGetZExtValue(bound) + 1) >= bits;
}

// ---- Instructions

static unsigned uniform_zeros(Gang *g, LLVMValueRef instruction) {
    LLVMOpcode opcode = LLVMGetInstructionOpcode(instruction);
    if (opcode == LLVMZExt || opcode == LLVMSExt || opcode == LLVMTrunc)
        return operand_shape(g, instruction, 0).zeros;
    if (!LLVMIsABinaryOperator(instruction))
        return 0;
    LLVMValueRef right = LLVMGetOperand(instruction, 1);
    unsigned a = operand_shape(g, instruction, 0).zeros, b = shape_of(g, right).zeros;
    if (opcode == LLVMAdd || opcode == LLVMSub || opcode == LLVMOr || opcode == LLVMXor)
        return least(a, b);
    if (opcode == LLVMShl)
        return a + (is_number(right) ? least((unsigned)LLVMConstIntGetZExtValue(right), MAX_ZEROS) : 0);
    if (opcode == LLVMAnd)
        return a > b ? a : b;
    return opcode == LLVMMul ? a + b : 0;
}

static Shape phi_shape(Gang *g, const Node *node, LLVMValueRef phi) {
    Shape shape = {0};
    for (unsigned i = 0; i < LLVMCountIncoming(phi); i++)
        shape = either(shape, operand_shape(g, phi, i));
    return node->is_divergent || shape.form == FORM_LIKELY ? VARYING : shape;
}

static Shape shuffle_shape(Gang *g, const Node *node, LLVMValueRef call) {
    LLVMValueRef source = LLVMGetOperand(call, SHUFFLE_OPERAND);
    bool is_there = !LLVMIsNull(LLVMGetOperand(call, SHUFFLE_IS_WHOLE)) || (g->starts_full && has_all_lanes(g, node));
    bool is_broadcast = LLVMConstIntGetZExtValue(LLVMGetOperand(call, SHUFFLE_KIND)) == BUILTIN_PLANE_SHUFFLE &&
                        is_number(source) && LLVMConstIntGetZExtValue(source) < g->width && is_there;
    return is_broadcast || is_uniform(g, LLVMGetOperand(call, SHUFFLE_VALUE)) ? uniform(0) : VARYING;
}

static Shape array_shape(Gang *g, LLVMValueRef array) {
    LLVMTypeRef item = map_get_at(g->strides, array);
    uint64_t size = ir_size(g->l, item ? item : LLVMGetAllocatedType(array));
    uint64_t align = item ? size : LLVMGetAlignment(array);
    return linear(FORM_AFFINE, true, (size + align - 1) / align * align, 0);
}

// Whether doing it once serves all lanes that have the same operands.
static bool can_be_shared(LLVMValueRef instruction) {
    if (!LLVMIsACallInst(instruction))
        return !LLVMIsAAtomicRMWInst(instruction) && !LLVMIsAAtomicCmpXchgInst(instruction);
    return can_widen(instruction) || is_guarded(instruction) || ir_calls(instruction, "maths.") ||
           ir_calls(instruction, "llvm.mem");
}

bool has_no_strides(Gang *g, LLVMValueRef instruction) {
    for (unsigned i = 0; i < operand_count(instruction); i++)
        if (!has_stride(operand_shape(g, instruction, i), 0))
            return false;
    return true;
}

// Whether it is a fault if the condition is false.
static bool is_checked(LLVMValueRef condition, int depth) {
    if (!LLVMIsAInstruction(condition) || depth == 0)
        return false;
    for (LLVMUseRef use = LLVMGetFirstUse(condition); use; use = LLVMGetNextUse(use))
        if (is_guarded(LLVMGetUser(use)) && LLVMGetOperand(LLVMGetUser(use), 0) == condition)
            return true;
    return is_conjunction(condition) && is_checked(LLVMGetOperand(condition, 0), depth - 1) &&
           is_checked(LLVMGetOperand(condition, 1), depth - 1);
}

// A tensor's offset is one that no access accepts if a coordinate was out of range.
static bool picks_if_checked(Gang *g, LLVMValueRef instruction) {
    return LLVMIsASelectInst(instruction) && is_index_type(LLVMTypeOf(instruction)) &&
           is_linear(g, LLVMGetOperand(instruction, 1)) && !is_uniform(g, LLVMGetOperand(instruction, 1)) &&
           is_checked(LLVMGetOperand(instruction, 0), MAX_CHECK_DEPTH);
}

static Shape instruction_shape(Gang *g, const Node *node, LLVMValueRef instruction) {
    if (LLVMIsAPHINode(instruction))
        return phi_shape(g, node, instruction);
    if (LLVMIsAAllocaInst(instruction))
        return array_shape(g, instruction);
    if (ir_calls(instruction, "lanes."))
        return ir_calls(instruction, CALL_SHUFFLE) ? shuffle_shape(g, node, instruction) : uniform(0);
    Form operands = widest_operand(g, instruction);
    if (operands == FORM_UNIFORM && can_be_shared(instruction))
        return uniform(uniform_zeros(g, instruction));
    if (LLVMIsAICmpInst(instruction) && compares_evenly(g, instruction))
        return uniform(0);
    if (picks_if_checked(g, instruction)) {
        Shape picked = operand_shape(g, instruction, 1);
        return linear(FORM_LIKELY, picked.has_stride, picked.stride, 0);
    }
    if (operands == FORM_VARYING || !can_widen(instruction) || !is_index_type(LLVMTypeOf(instruction)))
        return VARYING;
    return has_no_strides(g, instruction) ? linear(operands, true, 0, 0) : linear_shape(g, instruction);
}

bool is_speculative(Gang *g, LLVMValueRef instruction) {
    LLVMOpcode opcode = LLVMGetInstructionOpcode(instruction);
    return picks_if_checked(g, instruction) ||
           (!has_no_strides(g, instruction) &&
            (opcode == LLVMZExt || opcode == LLVMSExt || opcode == LLVMLShr || opcode == LLVMAShr ||
             opcode == LLVMAnd || opcode == LLVMUDiv || opcode == LLVMURem || opcode == LLVMCall));
}

// Conditions and addresses are of most use where they are tested or followed, and most never need their vectors.
static bool is_best_left(Gang *g, LLVMValueRef instruction) {
    LLVMOpcode opcode = LLVMGetInstructionOpcode(instruction);
    LLVMTypeRef type = LLVMTypeOf(instruction);
    return LLVMIsACmpInst(instruction) || opcode == LLVMGetElementPtr ||
           ((opcode == LLVMZExt || opcode == LLVMSExt) && type == g->l->i64) ||
           ((opcode == LLVMSelect || LLVMIsABinaryOperator(instruction)) && type == g->l->i1);
}

static uint32_t lazy_size(Gang *g, LLVMValueRef instruction) {
    uint32_t size = 1;
    for (unsigned i = 0; i < operand_count(instruction); i++)
        size += lanes_of(g, LLVMGetOperand(instruction, i))->lazy_size;
    return size <= MAX_LAZY_SIZE ? size : 0;
}

static bool update(Gang *g, const Node *node, LLVMValueRef instruction) {
    Lanes *lanes = lanes_of(g, instruction);
    Shape old = lanes->shape, shape = instruction_shape(g, node, instruction);
    if (old.form == FORM_VARYING || (shape.form == FORM_LIKELY && !lazy_size(g, instruction)))
        shape = VARYING;
    else if (LLVMIsAPHINode(instruction))
        shape = either(old, shape);
    bool is_lazy = shape.form == FORM_LIKELY || (shape.form == FORM_VARYING && is_best_left(g, instruction));
    lanes->lazy_size = is_lazy ? lazy_size(g, instruction) : 0;
    lanes->shape = shape;
    return shape.form != old.form || shape.has_stride != old.has_stride || shape.stride != old.stride ||
           shape.zeros != old.zeros;
}

void find_shapes(Gang *g) {
    for (bool has_changed = true; has_changed;) {
        has_changed = false;
        FOR_EACH (node, g->order) {
            FOR_EACH_INSTRUCTION (each, (*node)->block)
                has_changed |= !LLVMIsATerminatorInst(each) && update(g, *node, each);
            has_changed |= route_from(g, *node);
        }
    }
}
