// Calls to a target's own instructions: functions declared with #[asm] or #[intrinsic].
//
// LLVM aborts on much that such a declaration can get wrong, so whatever can be checked is checked here first.
#include "lower/internal.h"

#include <ctype.h>
#include <fnmatch.h>
#include <stdlib.h>
#include <string.h>

enum { MAX_ARRAY_OPERAND = 256 };

typedef struct {
    Lowering *l;
    const Expr *expr;
    LLVMValueRef *args;
    unsigned arg_count;
    LLVMTypeRef *results;
    unsigned result_count;
} Foreign;

// Always NULL. A declaration is reported once, however often it is used.
__attribute__((format(printf, 2, 3))) static LLVMValueRef refuse(const Foreign *call, const char *format, ...) {
    Lowering *l = call->l;
    l->has_failed = true;
    FOR_EACH (earlier, l->foreign) {
        if (strcmp((*earlier)->builtin->text, call->expr->builtin->text) == 0)
            return NULL;
    }
    va_list args;
    va_start(args, format);
    diag_error(l->diags, call->expr->span, "%s", arena_vformat(l->arena, format, args));
    va_end(args);
    return NULL;
}

static bool is_kind(LLVMTypeRef type, LLVMTypeKind kind) {
    return LLVMGetTypeKind(type) == kind;
}

static LLVMTypeRef result_type(const Foreign *call) {
    if (call->result_count <= 1)
        return call->result_count ? call->results[0] : call->l->void_type;
    return LLVMStructTypeInContext(call->l->context, call->results, call->result_count, false);
}

// ---- Assembly ----

static LLVMValueRef check_operand_numbers(const Foreign *call, const char *text) {
    unsigned count = call->result_count + call->arg_count;
    for (const char *at = strchr(text, '$'); at; at = strchr(at + 1, '$')) {
        at += at[1] == '{' ? 2 : 1;
        if (isdigit((unsigned char)*at) && strtoul(at, NULL, 10) >= count)
            return refuse(call, "this asm names operand $%lu, but has %u", strtoul(at, NULL, 10), count);
        if (!isdigit((unsigned char)*at) && *at != '$' && *at != ':')
            return refuse(call, "a `$` in asm needs an operand's number after it; write `$$` for the sign itself");
    }
    return ir_i32(call->l, 0);
}

static bool matches(const char *pattern, const char *text) {
    return fnmatch(pattern, text, FNM_EXTMATCH) == 0;
}

// An input that is a number shares that output's register, which no other input may.
static bool is_input(const char *constraint, unsigned outputs, bool *is_tied) {
    if (!matches("+([0-9])", constraint))
        return matches("@(+([a-zA-Z])|{+([!{}])})", constraint);
    unsigned long output = strtoul(constraint, NULL, 10);
    if (output >= outputs || is_tied[output])
        return false;
    is_tied[output] = true;
    return true;
}

// Outputs come first, then inputs, then clobbers.
static bool is_well_formed(const Foreign *call, const char *constraints) {
    bool *is_tied = NEW_ARRAY(call->l->arena, bool, call->result_count);
    char *rest = *constraints ? arena_format(call->l->arena, "%s", constraints) : NULL;
    bool is_good = true;
    for (unsigned i = 0; rest && is_good; i++) {
        const char *constraint = strsep(&rest, ",");
        if (i < call->result_count)
            is_good = matches("=?(&)@(+([a-zA-Z])|{+([!{}])})", constraint);
        else if (i < call->result_count + call->arg_count)
            is_good = is_input(constraint, call->result_count, is_tied);
        else
            is_good = matches("~{+([!{}])}", constraint);
    }
    return is_good;
}

// ---- Arrays, each of whose elements is an operand to LLVM

static unsigned width_of(LLVMTypeRef type) {
    return is_kind(type, LLVMArrayTypeKind) ? (unsigned)LLVMGetArrayLength2(type) : 1;
}

// As declared: results, then arguments.
static LLVMTypeRef operand_type(const Foreign *call, unsigned operand) {
    return operand < call->result_count ? call->results[operand] : LLVMTypeOf(call->args[operand - call->result_count]);
}

static unsigned first_register(const Foreign *call, unsigned operand) {
    unsigned first = 0;
    for (unsigned i = 0; i < operand; i++)
        first += width_of(operand_type(call, i));
    return first;
}

// `$n` becomes a list of its registers.
static const char *spread_text(const Foreign *call, const char *text) {
    Arena *arena = call->l->arena;
    const char *spread = "";
    for (const char *at; (at = strchr(text, '$'));) {
        char *rest = (char *)at + (at[1] == '{' ? 2 : 1);
        bool is_operand = isdigit((unsigned char)*rest);
        spread = arena_format(arena, "%s%.*s", spread, (int)(rest + !is_operand - text), text);
        unsigned operand = is_operand ? (unsigned)strtoul(rest, &rest, 10) : 0;
        for (unsigned i = 0; is_operand && i < width_of(operand_type(call, operand)); i++)
            spread = arena_format(arena, "%s%s%u", spread, i ? ", $" : "", first_register(call, operand) + i);
        text = rest + !is_operand;
    }
    return arena_format(arena, "%s%s", spread, text);
}

// NULL if an input is tied to an output of another length.
static const char *spread_constraints(const Foreign *call, const char *constraints) {
    Arena *arena = call->l->arena;
    char *rest = *constraints ? arena_format(arena, "%s", constraints) : NULL;
    const char *spread = "";
    for (unsigned operand = 0; rest; operand++) {
        const char *one = strsep(&rest, ",");
        unsigned width = *one == '~' ? 1 : width_of(operand_type(call, operand));
        bool is_tied = isdigit((unsigned char)*one);
        unsigned output = (unsigned)strtoul(one, NULL, 10);
        if (is_tied && width != width_of(call->results[output]))
            return NULL;
        for (unsigned i = 0; i < width; i++)
            spread = arena_format(arena, "%s%s%s", spread, *spread ? "," : "",
                                  is_tied ? arena_format(arena, "%u", first_register(call, output) + i) : one);
    }
    return spread;
}

static Foreign spread_operands(const Foreign *call) {
    Lowering *l = call->l;
    LIST(LLVMTypeRef) results = {0};
    LIST(LLVMValueRef) args = {0};
    for (unsigned operand = 0; operand < call->result_count + call->arg_count; operand++) {
        LLVMTypeRef type = operand_type(call, operand);
        bool is_array = is_kind(type, LLVMArrayTypeKind);
        LLVMValueRef arg = operand < call->result_count ? NULL : call->args[operand - call->result_count];
        for (unsigned i = 0; i < width_of(type); i++) {
            if (arg)
                list_push(l->arena, &args, is_array ? LLVMBuildExtractValue(l->builder, arg, i, "") : arg);
            else
                list_push(l->arena, &results, is_array ? LLVMGetElementType(type) : type);
        }
    }
    return (Foreign){l, call->expr, args.items, args.count, results.items, results.count};
}

// Result `index` as declared, from what the call gave.
static LLVMValueRef gather_result(const Foreign *call, LLVMValueRef packed, unsigned index) {
    LLVMBuilderRef builder = call->l->builder;
    bool is_array = is_kind(call->results[index], LLVMArrayTypeKind);
    LLVMValueRef result = LLVMGetPoison(call->results[index]);
    for (unsigned i = 0; i < width_of(call->results[index]); i++) {
        LLVMValueRef item = is_kind(LLVMTypeOf(packed), LLVMStructTypeKind)
                                ? LLVMBuildExtractValue(builder, packed, first_register(call, index) + i, "")
                                : packed;
        result = is_array ? LLVMBuildInsertValue(builder, result, item, i, "") : item;
    }
    return result;
}

static LLVMValueRef call_asm(const Foreign *call) {
    const BuiltinUse *use = call->expr->builtin;
    const char *constraints = use->constraint ? use->constraint : "";
    unsigned outputs = 0;
    unsigned inputs = 0;
    for (const char *at = constraints; *at; at += *at == ',') {
        outputs += *at == '=';
        inputs += *at != '=' && *at != '~';
        at += strcspn(at, ",");
    }
    if (outputs != call->result_count || inputs != call->arg_count) {
        return refuse(call, "the constraints `%s` have %u output%s and %u input%s, but the function has %u and %u",
                      constraints, outputs, plural(outputs), inputs, plural(inputs), call->result_count,
                      call->arg_count);
    }
    if (!is_well_formed(call, constraints))
        return refuse(call, "the constraints `%s` are not of the form `=r,r,~{memory}`", constraints);
    if (!check_operand_numbers(call, use->text))
        return NULL;
    const char *each = spread_constraints(call, constraints);
    if (!each)
        return refuse(call, "the constraints `%s` tie operands of different lengths", constraints);
    Foreign flat = spread_operands(call);
    return ir_asm(call->l, spread_text(call, use->text), each, result_type(&flat), flat.args, flat.arg_count);
}

// ---- Intrinsics ----

// The same bits as another type, where an i64 stands for a generic address. NULL if the sizes differ.
static LLVMValueRef coerce(Lowering *l, LLVMValueRef value, LLVMTypeRef to) {
    LLVMTypeRef from = LLVMTypeOf(value);
    if (from == to)
        return value;
    if (is_kind(to, LLVMPointerTypeKind) && from == l->i64)
        return coerce(l, LLVMBuildIntToPtr(l->builder, value, l->ptr, ""), to);
    if (is_kind(from, LLVMPointerTypeKind) && to == l->i64)
        return LLVMBuildPtrToInt(l->builder, ir_to_space(l, value, 0), to, "");
    if (is_kind(from, LLVMPointerTypeKind) && is_kind(to, LLVMPointerTypeKind))
        return ir_to_space(l, value, LLVMGetPointerAddressSpace(to));
    LLVMTypeRef both[] = {from, to};
    for (unsigned i = 0; i < COUNT_OF(both); i++) {
        if (!LLVMTypeIsSized(both[i]) || is_kind(both[i], LLVMPointerTypeKind) ||
            is_kind(both[i], LLVMStructTypeKind) || both[i] == ir_shaped(both[i], l->i1))
            return NULL;
    }
    return ir_size(l, from) == ir_size(l, to) ? ir_bitcast(l, value, to) : NULL;
}

static unsigned count_results(LLVMTypeRef type) {
    if (is_kind(type, LLVMStructTypeKind))
        return LLVMCountStructElementTypes(type);
    return is_kind(type, LLVMVoidTypeKind) ? 0 : 1;
}

static bool needs_constant(LLVMValueRef function, unsigned param) {
    return LLVMGetEnumAttributeAtIndex(function, param + 1, ir_attribute_kind("immarg"));
}

static LLVMValueRef call_intrinsic(const Foreign *call) {
    Lowering *l = call->l;
    const char *name = call->expr->builtin->text;
    unsigned id = LLVMLookupIntrinsicID(name, strlen(name));
    if (id == 0)
        return refuse(call, "there is no intrinsic called `%s`", name);
    if (LLVMIntrinsicIsOverloaded(id)) // its name spells its types, which the verifier compares with these
        return ir_call(l, name, result_type(call), call->args, call->arg_count);

    LLVMValueRef function = LLVMGetIntrinsicDeclaration(l->module, id, NULL, 0);
    LLVMTypeRef signature = LLVMGlobalGetValueType(function);
    unsigned inputs = LLVMCountParams(function);
    unsigned outputs = count_results(LLVMGetReturnType(signature));
    if (inputs != call->arg_count || outputs != call->result_count) {
        return refuse(call, "`%s` takes %u argument%s and gives %u result%s, but is declared with %u and %u", name,
                      inputs, plural(inputs), outputs, plural(outputs), call->arg_count, call->result_count);
    }
    for (unsigned i = 0; i < inputs; i++) {
        call->args[i] = coerce(l, call->args[i], LLVMTypeOf(LLVMGetParam(function, i)));
        if (!call->args[i])
            return refuse(call, "argument %u of `%s` is declared with the wrong type", i + 1, name);
        if (needs_constant(function, i) && !LLVMIsAConstant(call->args[i]))
            return refuse(call, "argument %u of `%s` must be a constant", i + 1, name);
    }
    return LLVMBuildCall2(l->builder, signature, function, call->args, inputs, "");
}

// ---- Both ----

// NULL unless the type is an array of numbers, and this is asm.
static LLVMTypeRef array_type(const Foreign *call, const Type *type) {
    bool is_numbers =
        type->kind == TYPE_ARRAY && (type->element->kind == TYPE_INT || type->element->kind == TYPE_FLOAT);
    if (!is_numbers || type->length == 0 || type->length > MAX_ARRAY_OPERAND || call->expr->builtin->id != BUILTIN_ASM)
        return NULL;
    return LLVMArrayType2(register_type(call->l, type->element), type->length);
}

static Val result_value(Lowering *l, const Type *type, LLVMValueRef value) {
    if (type->kind != TYPE_ARRAY)
        return val_register(type, value);
    LLVMValueRef slot = lower_slot(l, type);
    ir_store(l, value, slot, type->align);
    return val_memory(type, slot, 0);
}

static bool collect_types(Foreign *call, const Val *args) {
    Lowering *l = call->l;
    const Type *type = call->expr->type;
    bool is_tuple = type->kind == TYPE_TUPLE;
    call->result_count = is_tuple ? type->variants.items[0].count : type->kind != TYPE_NEVER;
    call->results = NEW_ARRAY(l->arena, LLVMTypeRef, call->result_count);
    for (unsigned i = 0; i < call->result_count; i++) {
        const Type *result = is_tuple ? type->variants.items[0].items[i].type : type;
        call->results[i] = type_is_scalar(type_lane(result)) ? register_type(l, result) : array_type(call, result);
        if (!call->results[i])
            return refuse(call, "an instruction cannot give a `%s`", type_text(l->arena, result));
    }
    for (unsigned i = 0; i < call->arg_count; i++) {
        LLVMTypeRef array = array_type(call, args[i].type);
        if (array) {
            call->args[i] = ir_load(l, array, val_address(l, args[i]), args[i].type->align);
            continue;
        }
        if (!type_in_register(args[i].type))
            return refuse(call, "an instruction cannot take a `%s`", type_text(l->arena, args[i].type));
        call->args[i] = args[i].type->kind == TYPE_REF ? val_pointer(l, args[i]) : args[i].value;
    }
    return true;
}

static Val unpack_results(const Foreign *call, LLVMValueRef packed) {
    Lowering *l = call->l;
    const Type *type = call->expr->type;
    Val *parts = NEW_ARRAY(l->arena, Val, call->result_count);
    for (unsigned i = 0; i < call->result_count; i++) {
        LLVMValueRef value = coerce(l, gather_result(call, packed, i), call->results[i]);
        if (!value) {
            refuse(call, "result %u of `%s` is declared with the wrong type", i + 1, call->expr->builtin->text);
            return val_zero(l, type);
        }
        if (type->kind != TYPE_TUPLE)
            return result_value(l, type, value);
        parts[i] = result_value(l, type->variants.items[0].items[i].type, value);
    }
    return val_parts(type, 0, parts);
}

Val lower_foreign(Lowering *l, const Expr *expr, const Val *args) {
    uint32_t count = expr->operands.count;
    Foreign call = {.l = l, .expr = expr, .args = NEW_ARRAY(l->arena, LLVMValueRef, count), .arg_count = count};
    LLVMValueRef packed = NULL;
    if (collect_types(&call, args))
        packed = expr->builtin->id == BUILTIN_ASM ? call_asm(&call) : call_intrinsic(&call);
    Val result = packed ? unpack_results(&call, packed) : val_zero(l, expr->type);
    list_push(l->arena, &l->foreign, expr);
    return result;
}
