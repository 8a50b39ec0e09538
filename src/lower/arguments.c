// The checks on what C gives a stub, and on what a host fn gives a kernel or another host fn.
//
// The parameters' types are walked twice: first to list the *buffers*, which are the references at any depth, and then
// to check each, with the enums' tags deciding at run time which of them exist.
#include "lower/arguments.h"
#include "lower/host.h"
#include "lower/internal.h"

#include <ruda/module.h>

const char STUB_BAD_TAG[] = "`%s` holds an enum whose tag is %u, but that enum has only %u variants";

enum { IN_PLACE_BITS = 64 };

typedef struct {
    const char *name;
    const Type *type;
    uint32_t param;
} Buffer;

typedef struct {
    Lowering *l;
    const Function *function;
    LLVMValueRef call;
    bool is_from_c;
    LIST(Buffer) buffers;
    uint32_t checked;    // how many of them
    LLVMValueRef table;  // a `ruda_buffer` for each, or NULL if no overlap could matter
    LLVMValueRef status; // a slot
    LLVMBasicBlockRef done;
    uint32_t param;      // the one being walked
    LLVMValueRef tensor; // as in its StubArgument
} Checks;

const char *stub_param_name(Arena *arena, const Function *function, uint32_t index) {
    Name name = function->locals.items[index]->name;
    return name ? name : arena_format(arena, "argument %u", index + 1);
}

// ---- Buffers

static void list_buffers(Checks *checks, const Type *type, const char *name) {
    Arena *arena = checks->l->arena;
    if (type->kind == TYPE_REF) {
        list_push(arena, &checks->buffers, (Buffer){name, type, checks->param});
    } else if (type->kind == TYPE_ARRAY && type->has_reference) {
        for (uint32_t i = 0; i < type->length; i++)
            list_buffers(checks, type->element, arena_format(arena, "%s[%u]", name, i));
    } else if (type->has_reference) {
        FOR_EACH (variant, type->variants)
            FOR_EACH (field, *variant) {
                bool is_payload = type->kind == TYPE_ENUM && variant->count == 1;
                list_buffers(checks, field->type, is_payload ? name : arena_format(arena, "%s.%s", name, field->name));
            }
    }
}

static uint32_t flags_of(const Buffer *buffer) {
    return (buffer->type->is_mutable ? RUDA_PARAM_MUTABLE : 0) |
           (type_referent(buffer->type)->has_atomic ? RUDA_PARAM_ATOMIC : 0);
}

static uint64_t in_place_bits(const Checks *checks, const Buffer *buffer) {
    uint64_t bits = 0;
    for (uint32_t i = 0; i < checks->buffers.count && i < IN_PLACE_BITS; i++) {
        uint32_t other = checks->buffers.items[i].param;
        FOR_EACH (pair, checks->function->in_place)
            if ((pair->first == buffer->param && pair->second == other) ||
                (pair->first == other && pair->second == buffer->param))
                bits |= UINT64_C(1) << i;
    }
    return bits;
}

static LLVMValueRef describe_param(const Checks *checks, const Buffer *buffer) {
    Lowering *l = checks->l;
    const Type *element = type_referent(buffer->type);
    LLVMValueRef record =
        ir_record(l, VALUES(ir_text(l, buffer->name), ir_i32(l, (uint32_t)element->size),
                            ir_i32(l, (uint32_t)element->align), ir_i32(l, (uint32_t)type_dtype(element)),
                            ir_i32(l, flags_of(buffer)), ir_i64(l, in_place_bits(checks, buffer))));
    return ir_constant(l, record);
}

static bool overlaps_matter(const Checks *checks) {
    FOR_EACH (buffer, checks->buffers)
        if (flags_of(buffer) == RUDA_PARAM_MUTABLE && (checks->buffers.count > 1 || type_is_tensor(buffer->type)))
            return true;
    return false;
}

static void set_entry(const Checks *checks, uint32_t index, size_t offset, LLVMValueRef value) {
    Lowering *l = checks->l;
    if (checks->table)
        ir_store(l, value, ir_offset(l, checks->table, (index * sizeof(ruda_buffer)) + offset), sizeof(void *));
}

// Each entry starts as an empty slice, which one in an absent variant stays.
static void start_table(Checks *checks) {
    Lowering *l = checks->l;
    uint64_t size = checks->buffers.count * sizeof(ruda_buffer);
    checks->table = ir_begin_temporary(l, size, _Alignof(ruda_buffer));
    ir_clear(l, checks->table, size, _Alignof(ruda_buffer));
    for (uint32_t i = 0; i < checks->buffers.count; i++)
        set_entry(checks, i, offsetof(ruda_buffer, param), describe_param(checks, &checks->buffers.items[i]));
}

// ---- Checks

static void require(const Checks *checks, LLVMValueRef status) {
    Lowering *l = checks->l;
    ir_store(l, status, checks->status, sizeof(ruda_status));
    LLVMBasicBlockRef passed = ir_block(l, "passed");
    ir_branch_likely(l, ir_compare(l, LLVMIntEQ, status, ir_i32(l, RUDA_OK)), passed, checks->done);
    ir_enter(l, passed);
}

// A plain reference is checked as a slice of one element.
static void check_reference(Checks *checks, const Type *type, LLVMValueRef address) {
    Lowering *l = checks->l;
    uint32_t index = checks->checked++;
    LLVMValueRef param = checks->is_from_c ? describe_param(checks, &checks->buffers.items[index]) : NULL;
    if (type_is_tensor(type)) {
        LLVMValueRef tensor = checks->tensor ? checks->tensor : address;
        if (checks->is_from_c)
            require(checks, ir_call(l, "ruda_call_tensor", l->i32, VALUES(checks->call, param, tensor, address)));
        set_entry(checks, index, offsetof(ruda_buffer, tensor), address);
        return;
    }
    LLVMValueRef data = ir_load(l, l->ptr, address, sizeof(void *));
    LLVMValueRef length =
        type_is_slice(type) ? ir_load(l, l->i64, ir_offset(l, address, sizeof(void *)), sizeof(size_t)) : ir_i64(l, 1);
    if (checks->is_from_c)
        require(checks, ir_call(l, "ruda_call_slice", l->i32, VALUES(checks->call, param, data, length)));
    set_entry(checks, index, offsetof(ruda_buffer, data), data);
    set_entry(checks, index, offsetof(ruda_buffer, length), length);
}

static void check_value(Checks *checks, const Type *type, LLVMValueRef address);

static void check_fields(Checks *checks, const Fields *fields, LLVMValueRef address) {
    FOR_EACH (field, *fields)
        check_value(checks, field->type, ir_offset(checks->l, address, field->offset));
}

static void check_enum(Checks *checks, const Type *type, LLVMValueRef address) {
    Lowering *l = checks->l;
    LLVMValueRef tag = ir_resize(l, ir_load(l, l->i32, address, TYPE_TAG_BYTES), l->i64);
    LLVMBasicBlockRef bad = ir_block(l, "bad_tag");
    LLVMBasicBlockRef next = ir_block(l, "next");
    LLVMValueRef choice = LLVMBuildSwitch(l->builder, tag, bad, type->variants.count);
    for (uint32_t i = 0; i < type->variants.count; i++) {
        LLVMBasicBlockRef variant = ir_block(l, "variant");
        LLVMAddCase(choice, ir_i64(l, i), variant);
        ir_enter(l, variant);
        check_fields(checks, &type->variants.items[i], address);
        ir_jump(l, next);
    }
    ir_enter(l, bad);
    LLVMValueRef name = ir_i64(l, text_id(stub_param_name(l->arena, checks->function, checks->param)));
    if (checks->is_from_c)
        require(checks, host_fail(l, checks->call, STUB_BAD_TAG, VALUES(name, tag, ir_i64(l, type->variants.count))));
    ir_jump(l, next);
    ir_enter(l, next);
}

static bool holds_enum(const Type *type) {
    if (type->kind == TYPE_ARRAY)
        return holds_enum(type->element);
    FOR_EACH (variant, type->variants)
        FOR_EACH (field, *variant)
            if (holds_enum(field->type))
                return true;
    return type->kind == TYPE_ENUM;
}

static void check_array(Checks *checks, const Type *type, LLVMValueRef address) {
    if (type->has_reference) {
        for (uint64_t i = 0; i < type->length; i++)
            check_value(checks, type->element, ir_offset(checks->l, address, i * type->element->size));
    } else if (type->length && holds_enum(type)) {
        LLVMValueRef index = ir_count_begin(checks->l);
        check_value(checks, type->element, ir_item(checks->l, address, index, type->element->size));
        ir_count_end(checks->l, index, type->length);
    }
}

static void check_value(Checks *checks, const Type *type, LLVMValueRef address) {
    if (!checks->is_from_c && !type->has_reference)
        return;
    if (type->kind == TYPE_REF)
        check_reference(checks, type, address);
    else if (type->kind == TYPE_ARRAY)
        check_array(checks, type, address);
    else if (type->kind == TYPE_ENUM)
        check_enum(checks, type, address);
    else if (type->kind == TYPE_STRUCT || type->kind == TYPE_TUPLE)
        check_fields(checks, &type->variants.items[0], address);
}

static void list_all_buffers(Checks *checks) {
    const Function *function = checks->function;
    for (checks->param = 0; checks->param < function->param_count; checks->param++)
        list_buffers(checks, function->locals.items[checks->param]->type,
                     stub_param_name(checks->l->arena, function, checks->param));
}

LLVMValueRef arguments_check_from_c(Lowering *l, LLVMValueRef call, const Function *function,
                                    const StubArgument *arguments) {
    Checks checks = {.l = l, .function = function, .call = call, .is_from_c = true, .done = ir_block(l, "checked")};
    checks.status = ir_alloca(l, sizeof(ruda_status), sizeof(ruda_status));
    ir_store(l, ir_i32(l, RUDA_OK), checks.status, sizeof(ruda_status));
    list_all_buffers(&checks);
    if (overlaps_matter(&checks))
        start_table(&checks);
    for (checks.param = 0; checks.param < function->param_count; checks.param++) {
        checks.tensor = arguments[checks.param].tensor;
        check_value(&checks, function->locals.items[checks.param]->type, arguments[checks.param].address);
    }
    if (checks.table)
        require(&checks,
                ir_call(l, "ruda_call_disjoint", l->i32, VALUES(call, checks.table, ir_i64(l, checks.buffers.count))));
    ir_jump(l, checks.done);
    ir_enter(l, checks.done);
    return ir_load(l, l->i32, checks.status, sizeof(ruda_status));
}

static LLVMValueRef describe_site(Lowering *l, const Expr *use) {
    SourcePosition at = source_position(l->program->sources, blamed_span(l, use->span));
    return ir_text(l, arena_format(l->arena, "%s:%u: in this %s of `%s`", at.file ? at.file->stable_path : "", at.line,
                                   use->kind == EXPR_LAUNCH ? "launch" : "call", use->callee->item->name));
}

LLVMValueRef arguments_check_passed(Lowering *l, LLVMValueRef call, const Expr *use, LLVMValueRef buffer) {
    const Function *callee = use->callee;
    Checks checks = {.l = l, .function = callee, .call = call};
    list_all_buffers(&checks);
    bool is_launch = use->kind == EXPR_LAUNCH;
    if (is_launch ? checks.buffers.count == 0 : !overlaps_matter(&checks))
        return NULL;
    start_table(&checks);
    uint64_t *offsets = NEW_ARRAY(l->arena, uint64_t, callee->param_count + 1);
    kernel_arg_offsets(callee, offsets);
    for (checks.param = 0; checks.param < callee->param_count; checks.param++)
        check_value(&checks, callee->locals.items[checks.param]->type, ir_offset(l, buffer, offsets[checks.param]));
    LLVMValueRef status = ir_call(
        l, "ruda_call_pass", l->i32,
        VALUES(call, describe_site(l, use), ir_i32(l, is_launch), checks.table, ir_i64(l, checks.buffers.count)));
    ir_end_temporary(l, checks.table);
    return status;
}
