// Starts and ends evaluations, hands out memory, and reports errors with their call trace.
#include "sema/comptime/machine.h"
#include "sema/wording.h"

#include <inttypes.h>
#include <mpfr.h>
#include <stdlib.h>
#include <string.h>

enum {
    MEMORY_BYTES = COMPTIME_MEMORY_MIB << 20,
    LOCAL_ALIGN = 16,
    STACK_BYTES = 4 << 20,
    TRACE_END = 4, // a long trace keeps this many calls at each end
    STEPS_AFTER_RUNNING_OUT = 10000,
};

Comptime *comptime_new(const ComptimeHost *host) {
    Comptime *machine = NEW(host->diags->arena, Comptime);
    machine->host = *host;
    if (host->max_steps == 0)
        machine->host.max_steps = COMPTIME_DEFAULT_STEPS;
    if (host->max_steps > INT64_MAX)
        machine->host.max_steps = INT64_MAX;
    machine->memory = calloc(1, MEMORY_BYTES); // the system gives pages only as they are touched
    if (!machine->memory)
        out_of_memory();
    machine->locals_end = LOCAL_ALIGN;
    machine->operands_start = MEMORY_BYTES;
    return machine;
}

void comptime_free(Comptime *comptime) {
    free(comptime->memory);
    arena_release(&comptime->arena);
    mpfr_free_cache2(MPFR_FREE_LOCAL_CACHE);
}

// ---- Errors

static void add_trace(Diags *diags, const Frame *innermost) {
    uint32_t count = 0;
    for (const Frame *frame = innermost; frame->function; frame = frame->caller)
        count++;
    uint32_t depth = 0;
    for (const Frame *frame = innermost; frame->function; frame = frame->caller, depth++) {
        if (depth < TRACE_END || count - depth <= TRACE_END)
            diag_note(diags, frame->call, "in this call of `%s` at compile time", frame->function->name);
        else if (depth == TRACE_END)
            diag_note(diags, frame->call, "and in %" PRIu32 " more, from here", count - (2 * TRACE_END));
    }
}

// An error deep in the stdlib is shown at the user's own call, if there is one.
bool machine_fail(Comptime *machine, Span span, const char *format, ...) {
    va_list args;
    va_start(args, format);
    const char *message = arena_vformat(&machine->arena, format, args);
    va_end(args);

    Span own = span;
    const Frame *frame = machine->frame;
    for (; frame->function && span_is_in_stdlib(machine->host.program->sources, own); frame = frame->caller)
        own = frame->call;
    diag_error(machine->host.diags, own, "%s", message);
    if (frame != machine->frame)
        diag_note(machine->host.diags, span, "it happens here, in `%s`", machine->frame->function->name);
    add_trace(machine->host.diags, frame);
    machine->leaving = NULL;
    return false;
}

bool machine_out_of_steps(Comptime *machine, Span span) {
    machine->leaving = NULL;
    if (machine->ran_out_of_steps)
        return false;
    machine->ran_out_of_steps = true;
    return machine_fail(machine, span,
                        "compile-time evaluation passed the limit of %" PRIu64 " steps; `--comptime-steps N` raises it",
                        machine->host.max_steps);
}

bool machine_out_of_memory(Comptime *machine, Span span) {
    return machine_fail(machine, span, "compile-time evaluation passed the limit of %d MiB of memory",
                        COMPTIME_MEMORY_MIB);
}

// ---- Memory

uint8_t *machine_allocate(Comptime *machine, uint64_t size, Span span) {
    uint64_t room = (machine->operands_start - machine->locals_end) / LOCAL_ALIGN * LOCAL_ALIGN;
    if (size > room) {
        machine_out_of_memory(machine, span);
        return NULL;
    }
    uint8_t *storage = machine->memory + machine->locals_end;
    machine->locals_end += (size + LOCAL_ALIGN - 1) / LOCAL_ALIGN * LOCAL_ALIGN;
    return storage;
}

uint8_t *machine_find_slot(Comptime *machine, const void *owner) {
    uint32_t i = machine->slots.count;
    while (i > machine->frame->first_slot && machine->slots.items[i - 1].owner != owner)
        i--;
    machine_charge(machine, (machine->slots.count - i) / 16);
    return i > machine->frame->first_slot ? machine->memory + machine->slots.items[i - 1].address : NULL;
}

uint8_t *machine_slot(Comptime *machine, const void *owner, uint64_t size, Span span) {
    uint8_t *storage = machine_find_slot(machine, owner);
    if (storage)
        return storage;
    storage = machine_allocate(machine, size, span);
    if (storage)
        list_push(&machine->arena, &machine->slots, (Slot){owner, (Address)(storage - machine->memory)});
    return storage;
}

uint8_t *machine_reach(Comptime *machine, Address address, const Type *type, Span span) {
    if (address == 0 && type->size != 0) {
        machine_fail(machine, span, "this reference was never set");
        return NULL;
    }
    if (address > machine->locals_end || type->size > machine->locals_end - address) {
        machine_fail(machine, span, "this reference has outlived the local that it refers to");
        return NULL;
    }
    if (type->size != 0 && address % type->align != 0) {
        machine_fail(machine, span, "this element is not aligned to the %" PRIu64 " bytes that `%s` needs", type->align,
                     type_text(&machine->arena, type));
        return NULL;
    }
    return machine->memory + address;
}

// ---- Evaluations

static bool copy_constant(const Type *type, const uint8_t *from, uint8_t *to);

static bool copy_fields(const Type *type, const uint8_t *from, uint8_t *to) {
    uint32_t tag = 0;
    if (type->kind == TYPE_ENUM) {
        memcpy(&tag, from, TYPE_TAG_BYTES);
        memcpy(to, from, TYPE_TAG_BYTES);
    }
    if (tag >= type->variants.count)
        return false;
    FOR_EACH (field, type->variants.items[tag]) {
        if (!copy_constant(field->type, from + field->offset, to + field->offset))
            return false;
    }
    return true;
}

// Copies all but the padding. False if reinterpreting has made a bool or an enum that has no such value.
static bool copy_constant(const Type *type, const uint8_t *from, uint8_t *to) {
    if (type->size == 0)
        return true;
    if (type->kind == TYPE_TUPLE || type->kind == TYPE_STRUCT || type->kind == TYPE_ENUM)
        return copy_fields(type, from, to);
    if (type->kind == TYPE_ARRAY || type->kind == TYPE_VECTOR) {
        for (uint64_t at = 0; at < type->length * type->element->size; at += type->element->size)
            if (!copy_constant(type->element, from + at, to + at))
                return false;
        return true;
    }
    memcpy(to, from, type->size);
    return type->kind != TYPE_BOOL || *from <= 1;
}

static bool evaluate_constant(Comptime *machine, const Expr *expr, uint8_t *result) {
    if (expr->type->kind == TYPE_INT || expr->type->kind == TYPE_FLOAT)
        return evaluate(machine, expr, result);
    const uint8_t *value = evaluate_operand(machine, expr);
    if (!value)
        return false;
    memset(result, 0, expr->type->size);
    return copy_constant(expr->type, value, result) ||
           machine_fail(machine, expr->span, "these bytes are not a valid `%s`",
                        type_text(&machine->arena, expr->type));
}

// Once one evaluation has run out of steps the program is in error, and others like it need not take as long.
bool comptime_evaluate(Comptime *comptime, const Expr *expr, uint8_t *result) {
    Frame *outer = comptime->frame;
    Frame frame = {.base = comptime->locals_end, .first_slot = comptime->slots.count};
    Address operands_start = comptime->operands_start;
    int64_t steps_left = comptime->steps_left;
    if (!outer)
        comptime->stack_floor = (uintptr_t)__builtin_frame_address(0) - STACK_BYTES;
    comptime->frame = &frame;
    comptime->steps_left = comptime->ran_out_of_steps ? STEPS_AFTER_RUNNING_OUT : (int64_t)comptime->host.max_steps;

    bool has_value = evaluate_constant(comptime, expr, result);

    comptime->frame = outer;
    comptime->locals_end = frame.base;
    comptime->slots.count = frame.first_slot;
    comptime->operands_start = operands_start;
    comptime->steps_left = steps_left;
    return has_value;
}
