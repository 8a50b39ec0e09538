// Kernels: their symbols, their parameters as docs/abi.md describes them, and their shared memory.
#include "lower/guarded.h"
#include "lower/internal.h"
#include "lower/sanitize.h"
#include "sema/wording.h"

#include <ctype.h>
#include <inttypes.h>
#include <ruda/module.h>
#include <string.h>

enum { POINTER_BYTES = 8, DYNAMIC_SHARED_ALIGN = 128, MAX_SYMBOL_STEM = 64 };

static uint64_t align_up(uint64_t offset, uint64_t align) {
    return align > 1 ? (offset + align - 1) / align * align : offset;
}

static const Type *param_type(const Function *kernel, uint32_t index) {
    return kernel->locals.items[index]->type;
}

uint64_t kernel_arg_offsets(const Function *kernel, uint64_t *offsets) {
    uint64_t end = 0;
    for (uint32_t i = 0; i < kernel->param_count; i++) {
        const Type *type = param_type(kernel, i);
        offsets[i] = type->size ? align_up(end, type->align) : end;
        end = offsets[i] + type->size;
    }
    offsets[kernel->param_count] = align_up(end, POINTER_BYTES);
    return offsets[kernel->param_count] + POINTER_BYTES;
}

// Each run of other characters becomes one `_`.
static const char *symbol_stem(Arena *arena, const char *name) {
    char *stem = arena_alloc(arena, MAX_SYMBOL_STEM + 1);
    size_t length = 0;
    for (; *name && length < MAX_SYMBOL_STEM; name++) {
        if (isalnum((unsigned char)*name))
            stem[length++] = *name;
        else if (length > 0 && stem[length - 1] != '_')
            stem[length++] = '_';
    }
    if (length > 0 && stem[length - 1] == '_')
        stem[length - 1] = '\0';
    return stem;
}

const char *kernel_symbol(Arena *arena, const Program *program, const char *prefix, const Function *kernel) {
    FOR_EACH (export, program->exports) {
        if (export->function == kernel)
            return arena_format(arena, "%s_%s", prefix, export->name);
    }
    uint64_t namesakes = 0;
    for (uint32_t i = 0; i < program->kernels.count && program->kernels.items[i] != kernel; i++)
        namesakes += strcmp(program->kernels.items[i]->name, kernel->name) == 0;
    return arena_format(arena, "%s_%s_%016" PRIx64, prefix, symbol_stem(arena, kernel->name),
                        text_id(kernel->name) + namesakes);
}

// ---- Shared memory ----

uint64_t lower_extra_shared_bytes(const Lowering *l) {
    uint64_t limit = l->target->ops->max_static_shared;
    return limit && l->shared->bytes > limit ? align_up(l->shared->bytes, DYNAMIC_SHARED_ALIGN) : 0;
}

LLVMValueRef lower_shared_global(Lowering *l, const SharedBlock *block, unsigned space) {
    const char *name = block ? arena_format(l->arena, "__shared_%s", block->name) : "__ruda_dynamic_shared";
    LLVMValueRef global = block ? NULL : LLVMGetNamedGlobal(l->module, name);
    if (global)
        return global;
    uint64_t size = block && block->size == 0 ? 1 : block ? block->size : 0;
    LLVMTypeRef bytes = LLVMArrayType2(l->i8, size);
    global = LLVMAddGlobalInAddressSpace(l->module, bytes, name, space);
    LLVMSetAlignment(global, block ? block->align : DYNAMIC_SHARED_ALIGN);
    if (block) {
        LLVMSetLinkage(global, LLVMInternalLinkage);
        LLVMSetInitializer(global, LLVMGetUndef(bytes));
    }
    return global;
}

const SharedSlot *shared_slot(const Lowering *l, const Local *local) {
    return l->frame->shared ? map_get_at(&l->frame->shared->parts, local) : NULL;
}

LLVMValueRef shared_address(Lowering *l, const SharedSlot *slot) {
    const SharedBlock *block = &l->shared->blocks.items[slot->block];
    LLVMValueRef *known = &l->shared_blocks[slot->block];
    LLVMValueRef start = *known ? *known : l->target->ops->shared(l, block);
    if (LLVMIsAConstant(start))
        *known = start;
    return ir_offset(l, start, slot->offset - block->offset);
}

// ---- Parameters ----

static bool reaches_atomic(const Type *type) {
    if (type->kind == TYPE_ATOMIC)
        return true;
    if (type->kind == TYPE_REF || type->kind == TYPE_SLICE || type->kind == TYPE_TENSOR || type->kind == TYPE_ARRAY)
        return reaches_atomic(type->element);
    if (!type->has_reference)
        return type->has_atomic;
    FOR_EACH (fields, type->variants) {
        FOR_EACH (field, *fields) {
            if (reaches_atomic(field->type))
                return true;
        }
    }
    return false;
}

// Whether only this parameter can write to what it refers to. An atomic one may overlap any other.
static bool is_disjoint(const Function *kernel, uint32_t index) {
    FOR_EACH (pair, kernel->in_place) {
        if (pair->first == index || pair->second == index)
            return false;
    }
    for (uint32_t i = 0; i < kernel->param_count; i++) {
        if (param_type(kernel, i)->has_reference && reaches_atomic(param_type(kernel, i)))
            return false;
    }
    return true;
}

static unsigned param_facts(const Function *kernel, uint32_t index) {
    return FACT_FROZEN | FACT_PARAM | (is_disjoint(kernel, index) ? FACT_INPUTS : 0);
}

static bool is_pointer_param(const Type *type) {
    return type->kind == TYPE_REF && !type_is_tensor(type);
}

static bool is_scalar_param(const Type *type) {
    return type_is_scalar(type) || type->kind == TYPE_STR;
}

static LLVMTypeRef global_pointer(Lowering *l) {
    return LLVMPointerTypeInContext(l->context, l->target->ops->global_space);
}

static LLVMTypeRef gpu_signature(Lowering *l, const Function *kernel) {
    LLVMTypeRef *types = NEW_ARRAY(l->arena, LLVMTypeRef, (2 * (size_t)kernel->param_count) + 1);
    unsigned count = 0;
    for (uint32_t i = 0; i < kernel->param_count; i++) {
        const Type *type = param_type(kernel, i);
        if (is_pointer_param(type))
            types[count++] = global_pointer(l);
        else if (is_scalar_param(type))
            types[count++] = type->size == 2 ? l->i16 : memory_type(l, type);
        else if (type->size > 0)
            types[count++] = LLVMPointerTypeInContext(l->context, l->target->ops->param_space);
        if (type_is_slice(type))
            types[count++] = l->i64;
    }
    types[count++] = global_pointer(l);
    return LLVMFunctionType(l->void_type, types, count, false);
}

// `noalias` lets LLVM move accesses across barriers, so a pointer that is written through gets it only where nothing
// can make another unit's stores visible.
static void mark_pointer_param(Lowering *l, const Function *kernel, uint32_t index, unsigned position) {
    const Type *type = param_type(kernel, index);
    const Type *item = type_referent(type);
    ir_attribute(l, l->function, position + 1, "align", item->align ? item->align : 1);
    if (!is_disjoint(kernel, index) || (type->is_mutable && (kernel->effects & EFFECT_ORDERS)))
        return;
    ir_attribute(l, l->function, position + 1, "noalias", 0);
    if (!type->is_mutable)
        ir_attribute(l, l->function, position + 1, "readonly", 0);
}

// Moves `position` past the LLVM parameters that it takes.
static Val gpu_param(Lowering *l, const Function *kernel, uint32_t index, unsigned *position) {
    const Type *type = param_type(kernel, index);
    if (type->size == 0)
        return val_nothing(type);
    unsigned own = (*position)++;
    LLVMValueRef param = LLVMGetParam(l->function, own);
    unsigned facts = param_facts(kernel, index);
    if (is_scalar_param(type))
        return from_memory_form(l, type, ir_bitcast(l, param, memory_type(l, type)));
    if (!is_pointer_param(type)) {
        l->target->ops->mark_memory_param(l, own + 1, LLVMArrayType2(l->i8, type->size));
        ir_attribute(l, l->function, own + 1, "align", type->align);
        return val_load_known(l, type, param, facts);
    }
    mark_pointer_param(l, kernel, index, own);
    if (type_is_slice(type))
        return val_slice(type, param, LLVMGetParam(l->function, (*position)++), pointee_facts(type, facts));
    return (Val){.kind = VAL_REGISTER, .facts = pointee_facts(type, facts), .type = type, .value = param};
}

// ---- Bodies ----

// Whether a value of this type leads to references that lie in the device's memory, where no launch has checked them.
static bool reaches_stored_reference(const Type *type) {
    if (type->kind == TYPE_REF || !type->has_reference)
        return type->kind == TYPE_REF && type_referent(type)->has_reference;
    if (type->kind == TYPE_ARRAY)
        return reaches_stored_reference(type->element);
    FOR_EACH (fields, type->variants)
        FOR_EACH (field, *fields)
            if (reaches_stored_reference(field->type))
                return true;
    return false;
}

// Shared memory starts unset, but what is left there must never be taken for a reference.
static void clear_shared_references(Lowering *l, const Function *kernel) {
    debug_locate(l, kernel->item->span);
    Guard is_first = guard_begin(l, LLVMBuildIsNull(l->builder, lower_unit_pos(l), ""));
    FOR_EACH (slot, kernel->shared.slots) {
        Place place = {.type = (*slot)->local->type};
        if (!place.type->has_reference)
            continue;
        place.address = shared_address(l, *slot);
        sanitize_access(l, place, RUDA_ACCESS_WRITE);
        ir_clear(l, place.address, place.type->size, place.type->align);
        l->has_null |= holds_plain_reference(place.type);
    }
    guard_end(l, is_first, val_nothing(NULL));
    l->target->ops->sync_ruda(l);
}

static void lower_unit(Lowering *l, const Function *kernel, const Val *args) {
    l->kernel = kernel;
    choose_called_functions(l);
    lower_prepare_positions(l);
    if (!ast_attribute(kernel->item->attributes, ATTRIBUTE_UNCHECKED) &&
        !span_is_in_stdlib(l->program->sources, kernel->item->span))
        ir_text_attribute(l, IR_FUNCTION, UNTUNED_KERNEL, "");
    l->shared = &kernel->shared;
    l->shared_blocks = NEW_ARRAY(l->arena, LLVMValueRef, kernel->shared.blocks.count);
    for (uint32_t i = 0; i < kernel->param_count; i++)
        l->has_null |= reaches_stored_reference(param_type(kernel, i));
    if (kernel->effects & EFFECT_SHARES_REFERENCES)
        clear_shared_references(l, kernel);
    Join end = {0};
    l->unit_end = &end;
    sanitize_return(l, (Span){kernel->body->span.end - 1, kernel->body->span.end});
    join_add(l, &end, lower_call(l, kernel, args, (Span){0}));
    join_end(l, &end);
    l->unit_end = NULL;
}

// Tells a client that has only the image how much dynamic shared memory to add.
static void publish_extra_shared(Lowering *l, const char *symbol, uint32_t bytes) {
    const char *name = arena_format(l->arena, "%s_shared_bytes", symbol);
    LLVMValueRef global = LLVMAddGlobalInAddressSpace(l->module, l->i32, name, l->target->ops->global_space);
    LLVMSetInitializer(global, ir_i32(l, bytes));
    LLVMSetGlobalConstant(global, true);
}

static void measure_params(Lowering *l, const Function *kernel) {
    uint64_t bytes = kernel_arg_offsets(kernel, NEW_ARRAY(l->arena, uint64_t, kernel->param_count + 1));
    uint64_t limit = l->target->ops->max_param_bytes;
    if (limit && bytes > limit) {
        diag_error(l->diags, kernel->item->span,
                   "the parameters of `%s` take %" PRIu64 " bytes, but %s allows %" PRIu64 "; pass a slice instead",
                   kernel->name, bytes, l->target->facts.name, limit);
        l->has_failed = true;
    }
    l->most_param_bytes = bytes > l->most_param_bytes ? bytes : l->most_param_bytes;
}

KernelInfo lower_gpu_kernel(Lowering *l, const Function *kernel, const char *symbol) {
    measure_params(l, kernel);
    lower_begin(l, LLVMAddFunction(l->module, symbol, gpu_signature(l, kernel)), kernel);
    ir_attribute(l, l->function, IR_FUNCTION, "convergent", 0);
    l->target->ops->mark_kernel(l, kernel);
    Val *args = NEW_ARRAY(l->arena, Val, kernel->param_count);
    unsigned position = 0;
    for (uint32_t i = 0; i < kernel->param_count; i++)
        args[i] = gpu_param(l, kernel, i, &position);
    l->report = LLVMGetParam(l->function, position);
    lower_unit(l, kernel, args);
    if (!l->is_dead)
        LLVMBuildRetVoid(l->builder);
    lower_end(l);
    uint32_t extra = (uint32_t)lower_extra_shared_bytes(l);
    if (extra)
        publish_extra_shared(l, symbol, extra);
    return (KernelInfo){symbol, extra ? 0 : (uint32_t)kernel->shared.bytes, extra, 0};
}

void lower_kernel_body(Lowering *l, const Function *kernel, LLVMValueRef args) {
    uint64_t *offsets = NEW_ARRAY(l->arena, uint64_t, kernel->param_count + 1);
    kernel_arg_offsets(kernel, offsets);
    Val *values = NEW_ARRAY(l->arena, Val, kernel->param_count);
    for (uint32_t i = 0; i < kernel->param_count; i++)
        values[i] = val_load_known(l, param_type(kernel, i), ir_offset(l, args, offsets[i]), param_facts(kernel, i));
    l->report = ir_load(l, global_pointer(l), ir_offset(l, args, offsets[kernel->param_count]), POINTER_BYTES);
    lower_unit(l, kernel, values);
}
