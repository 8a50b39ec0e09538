// What the files of the NVPTX back end share. The functions are hooks of TargetOps.
#pragma once

#include "lower/ir.h"

enum { SPACE_GLOBAL = 1, SPACE_SHARED = 3 };

LLVMValueRef nvptx_is_global(Lowering *l, LLVMValueRef pointer);
LLVMValueRef nvptx_load_cached(Lowering *l, LLVMTypeRef type, LLVMValueRef pointer, CacheHint hint);
void nvptx_store_cached(Lowering *l, LLVMValueRef value, LLVMValueRef pointer, CacheHint hint);
LLVMValueRef nvptx_atomic_update(Lowering *l, const AtomicUpdate *update);
void nvptx_hoist_loads(Lowering *l, LLVMBasicBlockRef block);
void nvptx_narrow_products(Lowering *l, LLVMBasicBlockRef block);
void nvptx_cast_through_integers(Lowering *l, LLVMBasicBlockRef block);
void nvptx_split_copies(Lowering *l);
const char *nvptx_wrap_negations(Lowering *l, const char *ptx);
LLVMValueRef nvptx_atomic_update_vector(Lowering *l, const AtomicUpdate *update);
LLVMValueRef nvptx_widen_minifloat(Lowering *l, Primitive format, LLVMValueRef bytes);
LLVMValueRef nvptx_round_to_minifloat(Lowering *l, Primitive format, LLVMValueRef reals);
const Target *nvptx_generator(const Lowering *l);
Bytes nvptx_finish_text(Arena *arena, const Target *target, Bytes ptx);
bool nvptx_waits_first(const Target *target);
