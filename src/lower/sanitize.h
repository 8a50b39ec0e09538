// --sanitize: calls that tell the runtime what a unit does on the CPU. Each does nothing unless `l->watched` is set.
#pragma once

#include "lower/lower.h"

// `how` is RUDA_ACCESS_READ or _WRITE.
void sanitize_access(Lowering *l, Place place, unsigned how);
void sanitize_atomic(Lowering *l, const AtomicUpdate *update);
void sanitize_fence(Lowering *l, MemoryOrder order, MemoryScope scope);
void sanitize_alignment(Lowering *l, Place place);
// The unit declares the variable, or else names it.
void sanitize_shared(Lowering *l, const SharedSlot *slot, bool is_declaration);

// Whether to check an index, a range or a coordinate: the sanitizer checks those of `#[unchecked]` code too.
bool sanitize_is_checked(const Lowering *l, const Expr *expr);

// The unit is about to wait here; it will return from `span`, unless it is told of another.
void sanitize_wait(Lowering *l);
void sanitize_return(Lowering *l, Span span);

// The `ruda_sanitized` of the kernel that was just lowered into `start`.
LLVMValueRef sanitize_describe(Lowering *l, LLVMValueRef start);
