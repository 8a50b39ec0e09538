// Numbers the references that a value of some type holds or leads to.
#include "sema/analysis/flow.h"

static const Slots no_slots = {0}, unfollowed = {.is_partial = true};

// A type can contain itself only through a reference. Where that is met again it gets its own slot and no more.
static void count_reference(Flow *flow, const Type *type, Slots *slots) {
    const Slots *inner = slots->is_started ? &unfollowed : NULL;
    slots->is_started = true;
    if (!inner)
        inner = slots_of(flow, type_referent(type));
    if (slots->is_done)
        return;
    if (inner->count == MAX_SLOTS)
        inner = &unfollowed;
    uint64_t writable = inner->writable | (type->is_mutable ? inner->direct : 0);
    *slots =
        (Slots){.count = 1 + inner->count, .direct = 1, .writable = writable << 1, .is_partial = inner->is_partial};
}

static Slots count_fields(Flow *flow, const Type *type) {
    Slots slots = {0};
    FOR_EACH (variant, type->variants) {
        FOR_EACH (field, *variant) {
            const Slots *inner = slots_of(flow, field->type);
            if (slots.count + inner->count > MAX_SLOTS)
                return unfollowed;
            slots.direct |= inner->direct << slots.count;
            slots.writable |= inner->writable << slots.count;
            slots.is_partial |= inner->is_partial;
            slots.count += inner->count;
        }
    }
    return slots;
}

const Slots *slots_of(Flow *flow, const Type *type) {
    if (!type->has_reference)
        return &no_slots;
    Slots *slots = &flow->slots[type->id];
    if (slots->is_done)
        return slots;
    if (type->kind == TYPE_REF)
        count_reference(flow, type, slots);
    else
        *slots = type->kind == TYPE_ARRAY ? *slots_of(flow, type->element) : count_fields(flow, type);
    slots->is_done = true;
    return slots;
}

NodeId field_slots(Flow *flow, NodeId whole, const Type *type, uint32_t variant, uint32_t field) {
    if (!whole || slots_of(flow, type->variants.items[variant].items[field].type)->count == 0)
        return 0;
    for (uint32_t v = 0; v <= variant; v++) {
        const Fields *fields = &type->variants.items[v];
        for (uint32_t f = 0; f < (v == variant ? field : fields->count); f++)
            whole += slots_of(flow, fields->items[f].type)->count;
    }
    return whole;
}

NodeId referent_slots(Flow *flow, NodeId reference, const Type *type) {
    return reference && slots_of(flow, type)->count > 1 ? reference + 1 : 0;
}
