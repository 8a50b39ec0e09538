// Sizes, alignments and field offsets, which are C's; and the rules that only a concrete type can break.
//
// A type is laid out from those that it holds by value. What it only refers to waits in a list, so that a struct may
// refer to itself.
#include <inttypes.h>

#include "sema/check/checker.h"

enum { POINTER_BYTES = 8, MAX_VECTOR_ALIGN = 16 };

static bool lay_out(Checker *c, const Type *subject, Span span);

static bool hold(Checker *c, Type *type, const Type *part, Span span) {
    if (!lay_out(c, part, span))
        return false;
    type->has_reference |= part->has_reference;
    type->has_atomic |= part->has_atomic;
    type->has_text |= part->has_text;
    type->has_payload |= part->has_payload || type->kind == TYPE_ENUM;
    if (part->align > type->align)
        type->align = part->align;
    return true;
}

static bool lay_out_array(Checker *c, Type *type, Span span) {
    if (!hold(c, type, type->element, span))
        return false;
    bool is_huge = type->length > MAX_TYPE_BYTES;
    type->size = is_huge ? type->length : type->length * type->element->size;
    return true;
}

static bool lay_out_vector(Checker *c, Type *type, Span span) {
    if (!type_is_scalar(type->element))
        return refuse(c, span, "a vector's lanes must be numbers or `bool`, not `%s`", TEXT(c, type->element));
    if (type->length == 0 || type->length > MAX_LANES || (type->length & (type->length - 1)))
        return refuse(c, span, "a vector's length must be a power of two up to %d, not %" PRIu64, MAX_LANES,
                      type->length);
    type->size = type->length * type->element->size;
    type->align = type->size < MAX_VECTOR_ALIGN ? type->size : MAX_VECTOR_ALIGN;
    return true;
}

static bool lay_out_atomic(Checker *c, Type *type, Span span) {
    TypeKind lane = type_lane(type->element)->kind;
    if (lane != TYPE_INT && lane != TYPE_FLOAT)
        return refuse(c, span, "an atomic must hold an integer or a float, not `%s`", TEXT(c, type->element));
    if (!hold(c, type, type->element, span))
        return false;
    type->size = type->element->size;
    type->has_atomic = true;
    return true;
}

static bool lay_out_reference(Checker *c, Type *type) {
    bool is_fat = type_is_slice(type) || type_is_tensor(type);
    type->size = type_is_tensor(type) ? TENSOR_REF_BYTES : is_fat ? 2 * POINTER_BYTES : POINTER_BYTES;
    type->align = POINTER_BYTES;
    type->has_reference = true;
    list_push(c->sema->arena, &c->sema->unlaid, is_fat ? type->element->element : type->element);
    return true;
}

// Places every variant's fields from offset 0, then moves an enum's past its tag.
static void place_fields(Type *type) {
    FOR_EACH (fields, type->variants) {
        uint64_t end = 0;
        FOR_EACH (field, *fields) {
            field->offset = round_up(end, field->type->align);
            end = field->offset + field->type->size;
        }
        if (end > type->size)
            type->size = end;
    }
    if (type->kind == TYPE_ENUM) {
        uint64_t start = round_up(TYPE_TAG_BYTES, type->align);
        FOR_EACH (fields, type->variants)
            FOR_EACH (field, *fields)
                field->offset += start;
        type->size += start;
        type->align = start;
    }
    type->size = round_up(type->size, type->align);
}

static bool lay_out_tuple(Checker *c, Type *type, Span span) {
    Fields fields = {0};
    for (uint32_t i = 0; i < type->args.count; i++) {
        if (!hold(c, type, type->args.items[i], span))
            return false;
        list_push(c->sema->arena, &fields, (Field){arena_format(c->sema->arena, "%u", i), type->args.items[i], 0});
    }
    list_push(c->sema->arena, &type->variants, fields);
    place_fields(type);
    return true;
}

static bool lay_out_callable(Checker *c, Type *type, Span span) {
    Fields fields = {0};
    FOR_EACH (name, callable_of(type)->fields) {
        const Type *held = type->args.items[CALLABLE_REST + fields.count];
        if (!hold(c, type, held, span))
            return false;
        list_push(c->sema->arena, &fields, (Field){*name, held, 0});
    }
    list_push(c->sema->arena, &type->variants, fields);
    place_fields(type);
    return true;
}

static bool lay_out_record(Checker *c, Type *type, Span span) {
    if (!check_bounds(c, env_of_type(type), span))
        return false;
    Checker inner = checker_in(c, env_of_type(type), type->args.count ? span : (Span){0});
    bool is_sound = true;
    FOR_EACH (variant, type->item->variants) {
        Fields fields = {0};
        FOR_EACH (field, variant->fields) {
            const Type *held = concrete(&inner, check_type(&inner, field->type), field->type->span);
            is_sound &= hold(&inner, type, held, field->type->span);
            list_push(c->sema->arena, &fields, (Field){field->name, held, 0});
        }
        list_push(c->sema->arena, &type->variants, fields);
    }
    if (type->variants.count == 0)
        return refuse(c, type->item->span, "an enum needs at least one variant");
    place_fields(type);
    return is_sound;
}

static bool lay_out_parts(Checker *c, Type *type, Span span) {
    if (type->weight > MAX_TYPE_WEIGHT || c->sema->layout_depth > MAX_TYPE_WEIGHT)
        return refuse(c, span, "this type is built from more than %d others, which is the limit", MAX_TYPE_WEIGHT);
    switch (type->kind) {
    case TYPE_VECTOR:
        return lay_out_vector(c, type, span);
    case TYPE_ARRAY:
        return lay_out_array(c, type, span);
    case TYPE_ATOMIC:
        return lay_out_atomic(c, type, span);
    case TYPE_REF:
        return lay_out_reference(c, type);
    case TYPE_TUPLE:
        return lay_out_tuple(c, type, span);
    default:
        return type_is_callable(type) ? lay_out_callable(c, type, span) : lay_out_record(c, type, span);
    }
}

static bool lay_out(Checker *c, const Type *subject, Span span) {
    Type *type = (Type *)subject;
    if (type->layout == LAYOUT_DONE)
        return !type->has_error;
    if (type->kind == TYPE_SLICE || type->kind == TYPE_TENSOR)
        return refuse(c, span, "`%s` has no size of its own; write `&%s`", TEXT(c, type), TEXT(c, type));
    if (type->layout == LAYOUT_RUNNING)
        return refuse(c, span, "`%s` contains itself, so it has no size", TEXT(c, type));
    type->layout = LAYOUT_RUNNING;
    c->sema->layout_depth++;
    type->has_error = !lay_out_parts(c, type, span);
    c->sema->layout_depth--;
    type->layout = LAYOUT_DONE;
    if (!type->has_error && type->size > MAX_TYPE_BYTES)
        type->has_error =
            !refuse(c, span, "`%s` is larger than the limit of %" PRIu64 " bytes", TEXT(c, type), MAX_TYPE_BYTES);
    return !type->has_error;
}

bool complete_type(Checker *c, const Type *type, Span span) {
    if (type->layout == LAYOUT_DONE && !type->has_error)
        return true;
    Types *unlaid = &c->sema->unlaid;
    uint32_t first = unlaid->count;
    bool is_sound = lay_out(c, type, span);
    for (uint32_t count = 0; unlaid->count > first;) {
        const Type *referred = unlaid->items[--unlaid->count];
        if (is_sound && referred->layout != LAYOUT_DONE && ++count > MAX_REFERRED_TYPES)
            is_sound = refuse(c, span, "`%s` refers to more than %d other types, which is the limit", TEXT(c, type),
                              MAX_REFERRED_TYPES);
        is_sound = is_sound && (referred->layout == LAYOUT_RUNNING || lay_out(c, referred, span));
    }
    if (!is_sound)
        c->instance->function.has_errors = true;
    return is_sound;
}

const Type *field_type(Checker *c, const Type *type, uint32_t variant, uint32_t field, Span span) {
    if (type->kind == TYPE_TUPLE)
        return type->args.items[field];
    if (type_is_callable(type))
        return type->args.items[CALLABLE_REST + field];
    if (!type->has_variable)
        return complete_type(c, type, span) ? type->variants.items[variant].items[field].type : c->sema->error;
    Checker inner = checker_in(c, env_of_type(type), span);
    return check_type(&inner, type->item->variants.items[variant].fields.items[field].type);
}
