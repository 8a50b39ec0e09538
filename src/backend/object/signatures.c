// The table of an object's exports and their types, and the ELF note that leads to it: see ruda/module.h.
#include "backend/object/object.h"
#include "lower/ir.h"
#include "support/map.h"

#include <ruda/module.h>

typedef struct {
    Lowering *l;
    Map types; // Type -> its global
} Table;

typedef LIST(LLVMValueRef) Records;

static LLVMValueRef describe_type(Table *table, const Type *type);

static LLVMValueRef array_or_null(Lowering *l, Records records) {
    if (!records.count)
        return LLVMConstNull(l->ptr);
    return ir_constant(l, LLVMConstArray2(LLVMTypeOf(records.items[0]), records.items, records.count));
}

static void add_member(Lowering *l, Records *members, const char *name, LLVMValueRef type, uint64_t offset) {
    list_push(l->arena, members, ir_record(l, VALUES(ir_text(l, name), type, ir_i64(l, offset))));
}

static Records describe_fields(Table *table, Fields fields) {
    Records members = {0};
    FOR_EACH (field, fields)
        add_member(table->l, &members, field->name, describe_type(table, field->type), field->offset);
    return members;
}

static uint32_t kind_of(const Type *type) {
    if (type->kind == TYPE_REF && type_is_tensor(type))
        return RUDA_TYPE_TENSOR;
    if (type->kind == TYPE_REF)
        return type_is_slice(type) ? RUDA_TYPE_SLICE : RUDA_TYPE_POINTER;
    if (type->kind == TYPE_VECTOR || type->kind == TYPE_ARRAY)
        return RUDA_TYPE_ARRAY;
    if (type->kind == TYPE_ENUM)
        return RUDA_TYPE_ENUM;
    return type_is_scalar(type) ? RUDA_TYPE_SCALAR : RUDA_TYPE_STRUCT;
}

static LLVMValueRef type_record(Lowering *l, const Type *type, uint32_t kind, LLVMValueRef element, Records members) {
    bool is_written = type->kind == TYPE_REF && (type->is_mutable || type_referent(type)->has_atomic);
    return ir_record(l, VALUES(ir_text(l, type_text(l->arena, type)), ir_i32(l, kind), ir_i32(l, type_dtype(type)),
                               ir_i64(l, type->size), ir_i64(l, kind == RUDA_TYPE_ARRAY ? type->length : members.count),
                               element, array_or_null(l, members), ir_i64(l, is_written)));
}

static Records describe_variants(Table *table, const Type *type) {
    Lowering *l = table->l;
    Records variants = {0};
    for (uint32_t i = 0; i < type->variants.count; i++) {
        Records fields = describe_fields(table, type->variants.items[i]);
        LLVMValueRef record = type_record(l, type, RUDA_TYPE_STRUCT, LLVMConstNull(l->ptr), fields);
        add_member(l, &variants, type->item->variants.items[i].name, ir_constant(l, record), 0);
    }
    return variants;
}

// The global comes before its contents, since a struct may refer to its own kind.
static LLVMValueRef describe_type(Table *table, const Type *type) {
    if (type->kind == TYPE_ATOMIC)
        return describe_type(table, type->element);
    Lowering *l = table->l;
    void **slot = map_slot_at(l->arena, &table->types, type);
    if (*slot)
        return *slot;
    uint32_t kind = kind_of(type);
    LLVMValueRef element = LLVMConstNull(l->ptr);
    Records members = {0};
    LLVMValueRef global = *slot = ir_constant(l, type_record(l, type, kind, element, members));
    if (kind == RUDA_TYPE_ENUM)
        members = describe_variants(table, type);
    else if (kind == RUDA_TYPE_STRUCT && type->variants.count)
        members = describe_fields(table, type->variants.items[0]);
    else if (kind != RUDA_TYPE_STRUCT && kind != RUDA_TYPE_SCALAR)
        element = describe_type(table, type->kind == TYPE_REF ? type_referent(type) : type->element);
    LLVMSetInitializer(global, type_record(l, type, kind, element, members));
    return global;
}

static LLVMValueRef describe_export(Table *table, const Export *export, LLVMValueRef stub) {
    Lowering *l = table->l;
    const Function *function = export->function;
    uint64_t *offsets = NEW_ARRAY(l->arena, uint64_t, function->param_count + 1);
    uint64_t size = kernel_arg_offsets(function, offsets);
    Records params = {0};
    for (uint32_t i = 0; i < function->param_count; i++) {
        const Local *param = function->locals.items[i];
        const char *name = param->name ? param->name : arena_format(l->arena, "_%u", i);
        add_member(l, &params, name, describe_type(table, param->type), offsets[i]);
    }
    return ir_record(l, VALUES(ir_text(l, export->name), ir_text(l, export->doc ? export->doc : ""), stub,
                               array_or_null(l, params), ir_i64(l, params.count), ir_i64(l, size),
                               ir_i32(l, function->kind == FUNCTION_KERNEL), ir_i32(l, function->units)));
}

// A note is not relocated, so it holds a distance. LLVM knows its section's type by the name.
static void add_note(Lowering *l, LLVMValueRef table) {
    LLVMValueRef name = LLVMConstStringInContext2(l->context, RUDA_NOTE_NAME "\0\0\0", sizeof RUDA_NOTE_NAME + 3, true);
    LLVMValueRef fields[] = {ir_i32(l, sizeof RUDA_NOTE_NAME), ir_i32(l, sizeof(int32_t)),
                             ir_i32(l, RUDA_MODULE_VERSION), name, ir_i32(l, 0)};
    LLVMValueRef note = add_variable(l, ir_record(l, fields, COUNT_OF(fields)), "ruda.note");
    LLVMValueRef distance = LLVMConstSub(LLVMConstPtrToInt(table, l->i64), LLVMConstPtrToInt(note, l->i64));
    fields[COUNT_OF(fields) - 1] = LLVMConstTrunc(distance, l->i32);
    LLVMSetInitializer(note, ir_record(l, fields, COUNT_OF(fields)));
    LLVMSetGlobalConstant(note, true);
    LLVMSetSection(note, ".note.ruda");
    LLVMSetAlignment(note, sizeof(int32_t));
}

void describe_exports(Lowering *l, const ObjectRequest *request, const LLVMValueRef *packed_stubs) {
    const Program *program = request->programs[0];
    Table table = {.l = l};
    Records exports = {0};
    for (uint32_t i = 0; i < program->exports.count; i++)
        list_push(l->arena, &exports, describe_export(&table, &program->exports.items[i], packed_stubs[i]));
    LLVMValueRef record =
        ir_record(l, VALUES(ir_text(l, request->options->prefix), array_or_null(l, exports), ir_i64(l, exports.count)));
    LLVMValueRef global = add_variable(l, record, "ruda.exports");
    LLVMSetLinkage(global, LLVMInternalLinkage);
    add_note(l, global);
}
