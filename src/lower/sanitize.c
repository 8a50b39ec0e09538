// The sanitizer's calls, and the constants that name source lines for them.
#include "lower/sanitize.h"
#include "lower/internal.h"

#include <ruda/module.h>
#include <string.h>

static LLVMValueRef add_constant(Lowering *l, LLVMValueRef value, const char *name) {
    LLVMValueRef global = LLVMAddGlobal(l->module, LLVMTypeOf(value), name);
    LLVMSetInitializer(global, value);
    LLVMSetGlobalConstant(global, true);
    LLVMSetLinkage(global, LLVMPrivateLinkage);
    return global;
}

static LLVMValueRef file_name(Lowering *l, const char *path) {
    const char *name = arena_format(l->arena, "file.%s", path);
    LLVMValueRef known = LLVMGetNamedGlobal(l->module, name);
    return known ? known : add_constant(l, LLVMConstStringInContext2(l->context, path, strlen(path), false), name);
}

// One `ruda_site` for each line, so that the runtime can compare them by address.
static LLVMValueRef site_at(Lowering *l, Span span) {
    SourcePosition at = source_position(l->program->sources, blamed_span(l, span));
    const char *path = at.file ? at.file->stable_path : "", *name = arena_format(l->arena, "site.%u.%s", at.line, path);
    LLVMValueRef known = LLVMGetNamedGlobal(l->module, name);
    return known ? known : add_constant(l, ir_record(l, VALUES(file_name(l, path), ir_i32(l, at.line))), name);
}

static void tell_access(Lowering *l, LLVMValueRef address, uint64_t size, unsigned how) {
    ir_call(l, "ruda_sanitize_access", l->void_type,
            VALUES(l->watched.context, l->watched.unit, site_at(l, l->span), address, ir_i64(l, size), ir_i32(l, how)));
}

static bool is_variable(LLVMValueRef address) {
    while (LLVMIsAGetElementPtrInst(address))
        address = LLVMGetOperand(address, 0);
    return LLVMIsAAllocaInst(address);
}

static bool has_padding(const Type *type) {
    if (type->kind == TYPE_ARRAY)
        return has_padding(type->element);
    if (type->kind != TYPE_TUPLE && type->kind != TYPE_STRUCT)
        return type->kind == TYPE_ENUM;
    uint64_t filled = 0;
    FOR_EACH (field, type->variants.items[0])
        filled += has_padding(field->type) ? 0 : field->type->size;
    return filled < type->size;
}

void sanitize_access(Lowering *l, Place place, unsigned how) {
    if (l->watched.unit && place.address && !(place.facts & (FACT_FROZEN | FACT_INVARIANT)) &&
        !is_variable(place.address))
        tell_access(l, place.address, place.type->size, how | (has_padding(place.type) ? RUDA_ACCESS_PADDED : 0));
}

static unsigned ordering_bits(MemoryOrder order, MemoryScope scope) {
    bool acquires = order != ORDER_RELAXED && order != ORDER_RELEASE;
    bool releases = order != ORDER_RELAXED && order != ORDER_ACQUIRE;
    return (acquires ? RUDA_ACCESS_ACQUIRE : 0) | (releases ? RUDA_ACCESS_RELEASE : 0) |
           (scope == SCOPE_RUDA ? RUDA_ACCESS_IN_RUDA : 0);
}

void sanitize_atomic(Lowering *l, const AtomicUpdate *update) {
    unsigned how = RUDA_ACCESS_ATOMIC | ordering_bits(update->order, update->scope);
    how |= update->kind == BUILTIN_ATOMIC_STORE ? 0 : RUDA_ACCESS_READ;
    how |= update->kind == BUILTIN_ATOMIC_LOAD ? 0 : RUDA_ACCESS_WRITE;
    if (l->watched.unit)
        tell_access(l, update->pointer, update->type->size, how);
}

void sanitize_fence(Lowering *l, MemoryOrder order, MemoryScope scope) {
    if (l->watched.unit)
        ir_call(l, "ruda_sanitize_fence", l->void_type,
                VALUES(l->watched.context, l->watched.unit, ir_i32(l, ordering_bits(order, scope))));
}

void sanitize_alignment(Lowering *l, Place place) {
    if (l->watched.unit && place.type->align > 1 && !(place.facts & FACT_ALIGNED))
        ir_call(l, "ruda_sanitize_alignment", l->void_type,
                VALUES(l->watched.context, l->watched.unit, site_at(l, l->span), place.address,
                       ir_i64(l, place.type->align)));
}

void sanitize_shared(Lowering *l, const SharedSlot *slot, bool is_declaration) {
    if (l->watched.unit && !slot->is_lasting)
        ir_call(l, is_declaration ? "ruda_sanitize_declare" : "ruda_sanitize_name", l->void_type,
                VALUES(l->watched.context, ir_i32(l, slot->index)));
}

bool sanitize_is_checked(const Lowering *l, const Expr *expr) {
    return expr->is_checked || l->watched.unit;
}

static void tell_place(Lowering *l, const char *function, Span span) {
    if (l->watched.unit && !l->is_dead)
        ir_call(l, function, l->void_type, VALUES(l->watched.context, l->watched.unit, site_at(l, span)));
}

void sanitize_wait(Lowering *l) {
    tell_place(l, "ruda_sanitize_wait", l->span);
}

void sanitize_return(Lowering *l, Span span) {
    tell_place(l, "ruda_sanitize_return", span);
}

LLVMValueRef sanitize_describe(Lowering *l, LLVMValueRef start) {
    uint32_t count = l->shared->slots.count;
    LLVMValueRef *rows = NEW_ARRAY(l->arena, LLVMValueRef, count);
    for (uint32_t i = 0; i < count; i++) {
        const SharedSlot *slot = l->shared->slots.items[i];
        rows[i] = ir_record(
            l, VALUES(ir_i64(l, slot->offset), ir_i64(l, slot->local->type->size), site_at(l, slot->local->span)));
    }
    LLVMValueRef table = add_constant(l, ir_record(l, rows, count), "");
    return add_constant(l, ir_record(l, VALUES(start, ir_i32(l, l->target->facts.plane_dim), ir_i32(l, count), table)),
                        "");
}
