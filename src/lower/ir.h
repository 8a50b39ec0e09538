// Small tools over LLVM's builder, which know nothing of the language.
#pragma once

#include "lower/lower.h"

// A list of values and its length, as two arguments.
#define VALUES(...) (LLVMValueRef[]){__VA_ARGS__}, (unsigned)COUNT_OF(((LLVMValueRef[]){__VA_ARGS__}))

#define FOR_EACH_BLOCK(block, function)                                                                                \
    for (LLVMBasicBlockRef block = LLVMGetFirstBasicBlock(function); block; (block) = LLVMGetNextBasicBlock(block))
#define FOR_EACH_INSTRUCTION(each, block)                                                                              \
    for (LLVMValueRef each = LLVMGetFirstInstruction(block); each; (each) = LLVMGetNextInstruction(each))

// An integer or float constant; for a vector type, in every lane.
LLVMValueRef ir_int(LLVMTypeRef type, uint64_t value);
LLVMValueRef ir_float(LLVMTypeRef type, double value);
LLVMValueRef ir_i32(Lowering *l, uint32_t value);
LLVMValueRef ir_i64(Lowering *l, uint64_t value);

// A C struct of constants; and the addresses of a constant and of a C string in the module's data.
LLVMValueRef ir_record(Lowering *l, LLVMValueRef *fields, unsigned count);
LLVMValueRef ir_constant(Lowering *l, LLVMValueRef value);
LLVMValueRef ir_text(Lowering *l, const char *text);

// `lane`, or a vector of it if `shape` is a vector.
LLVMTypeRef ir_shaped(LLVMTypeRef shape, LLVMTypeRef lane);
LLVMTypeRef ir_int_type(Lowering *l, uint64_t bytes);
// A vector of `count` lanes, all the same.
LLVMValueRef ir_splat(Lowering *l, LLVMValueRef lane, unsigned count);

LLVMValueRef ir_binary(Lowering *l, LLVMOpcode opcode, LLVMValueRef a, LLVMValueRef b);
LLVMValueRef ir_with_constant(Lowering *l, LLVMOpcode opcode, LLVMValueRef value, uint64_t constant);
LLVMValueRef ir_lane(Lowering *l, LLVMValueRef vector, unsigned lane);
LLVMValueRef ir_compare(Lowering *l, LLVMIntPredicate predicate, LLVMValueRef a, LLVMValueRef b);
LLVMValueRef ir_select(Lowering *l, LLVMValueRef condition, LLVMValueRef a, LLVMValueRef b);
LLVMValueRef ir_bitcast(Lowering *l, LLVMValueRef value, LLVMTypeRef type);
// Cuts an integer, or extends it with zeros.
LLVMValueRef ir_resize(Lowering *l, LLVMValueRef value, LLVMTypeRef type);
// Either may be NULL, for true.
LLVMValueRef ir_both(Lowering *l, LLVMValueRef a, LLVMValueRef b);

LLVMValueRef ir_alloca(Lowering *l, uint64_t size, uint64_t align);
// A slot whose space others may share outside these two calls.
LLVMValueRef ir_begin_temporary(Lowering *l, uint64_t size, uint64_t align);
void ir_end_temporary(Lowering *l, LLVMValueRef slot);
LLVMValueRef ir_offset(Lowering *l, LLVMValueRef pointer, uint64_t bytes);
// The address of item `index`, an i64, among items of `size` bytes.
LLVMValueRef ir_item(Lowering *l, LLVMValueRef pointer, LLVMValueRef index, uint64_t size);
LLVMValueRef ir_load(Lowering *l, LLVMTypeRef type, LLVMValueRef pointer, uint64_t align);
LLVMValueRef ir_load_invariant(Lowering *l, LLVMTypeRef type, LLVMValueRef pointer, uint64_t align);
bool ir_is_invariant(LLVMValueRef load);
LLVMValueRef ir_store(Lowering *l, LLVMValueRef value, LLVMValueRef pointer, uint64_t align);
void ir_clear(Lowering *l, LLVMValueRef pointer, uint64_t size, uint64_t align);
unsigned ir_space(LLVMValueRef pointer);
LLVMValueRef ir_to_space(Lowering *l, LLVMValueRef pointer, unsigned space);
uint64_t ir_size(Lowering *l, LLVMTypeRef type);

LLVMBasicBlockRef ir_block(Lowering *l, const char *name);
// Continues in `block`, which control can reach, and makes it the function's last: blocks are in source order.
void ir_enter(Lowering *l, LLVMBasicBlockRef block);
// Jumps to `block`, unless control cannot get here.
void ir_jump(Lowering *l, LLVMBasicBlockRef block);
// Says that a branch takes its first side `odds` times for each time that it takes the second.
void ir_branch_weights(Lowering *l, LLVMValueRef branch, uint32_t odds);
// A branch whose `likely` side is nearly always taken.
void ir_branch_likely(Lowering *l, LLVMValueRef condition, LLVMBasicBlockRef likely, LLVMBasicBlockRef rare);

// A loop that runs `count` times, which is above 0. `ir_count_begin` gives the i64 counter.
LLVMValueRef ir_count_begin(Lowering *l);
void ir_count_end(Lowering *l, LLVMValueRef counter, uint64_t count);

// Calls a function by name, declaring it from the arguments' types on first use.
LLVMValueRef ir_call(Lowering *l, const char *name, LLVMTypeRef result, LLVMValueRef *args, unsigned count);
void ir_rename(LLVMValueRef value, const char *name);
// Whether a function's name starts with `prefix`; and whether `value` is a call of such a function.
bool ir_is_named(LLVMValueRef value, const char *prefix);
bool ir_calls(LLVMValueRef value, const char *prefix);
bool ir_callee_has(LLVMValueRef call, const char *attribute);
bool ir_is_pure_call(LLVMValueRef call);
// Calls an intrinsic. `overload` is the one type that completes its name, or NULL.
LLVMValueRef ir_intrinsic(Lowering *l, const char *name, LLVMTypeRef overload, LLVMValueRef *args, unsigned count);
LLVMValueRef ir_overloaded(Lowering *l, const char *name, LLVMTypeRef *overloads, unsigned overload_count,
                           LLVMValueRef *args, unsigned count);
// Assembly that is never dropped, copied or moved across other effects.
LLVMValueRef ir_asm(Lowering *l, const char *text, const char *constraints, LLVMTypeRef result, LLVMValueRef *args,
                    unsigned count);

// Values of the attribute `memory`, as LLVM encodes them.
enum { MEMORY_READS_ARGUMENT = 1, MEMORY_WRITES_ARGUMENT = 2, MEMORY_INACCESSIBLE_ONLY = 3 << 2 };

unsigned ir_attribute_kind(const char *name);
// `index` is LLVMAttributeFunctionIndex, or a parameter's position counted from 1. `holder` is a function or a call.
void ir_attribute(Lowering *l, LLVMValueRef holder, LLVMAttributeIndex index, const char *name, uint64_t value);
void ir_type_attribute(Lowering *l, LLVMAttributeIndex index, const char *name, LLVMTypeRef type);
void ir_text_attribute(Lowering *l, LLVMAttributeIndex index, const char *name, const char *value);
void ir_metadata(Lowering *l, LLVMValueRef instruction, const char *name, LLVMValueRef *items, unsigned count);
// `number` may be NULL.
void ir_loop_hint(Lowering *l, LLVMValueRef back_edge, const char *hint, LLVMValueRef number);

#define IR_FUNCTION ((LLVMAttributeIndex)LLVMAttributeFunctionIndex)
