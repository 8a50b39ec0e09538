// Calls at compile time. A callee is checked when it is first called, and its frame is laid out then.
#include "sema/comptime/machine.h"

#include <string.h>

static const uint64_t *lay_out_frame(Comptime *machine, const Function *function) {
    uint64_t *offsets = NEW_ARRAY(&machine->arena, uint64_t, function->locals.count + 1);
    for (uint32_t i = 0; i < function->locals.count; i++) {
        const Local *local = function->locals.items[i];
        uint64_t size = local->is_shared ? 0 : local->type->size;
        offsets[i + 1] = offsets[i] + ((size + 15) / 16 * 16);
    }
    return offsets;
}

// NULL if the callee has errors, which were reported.
static const uint64_t *prepare(Comptime *machine, Function *callee, Span call) {
    while (machine->layouts.count <= callee->id)
        list_push(&machine->arena, &machine->layouts, NULL);
    if (machine->layouts.items[callee->id])
        return machine->layouts.items[callee->id];
    if (!machine->host.complete(machine->host.context, callee, call) || callee->has_errors || !callee->body) {
        machine->leaving = NULL;
        return NULL;
    }
    machine->layouts.items[callee->id] = lay_out_frame(machine, callee);
    return machine->layouts.items[callee->id];
}

// The arguments lie one after another among the operands, the first one highest.
static bool run_callee(Comptime *machine, const Expr *call, Frame *frame, Address args, uint8_t *result) {
    const Function *callee = frame->function;
    uint8_t *locals = machine_allocate(machine, frame->offsets[callee->locals.count], call->span);
    if (!locals)
        return false;
    for (uint32_t i = 0; i < call->operands.count; i++) {
        uint64_t size = call->operands.items[i]->type->size;
        args -= size;
        memcpy(locals + frame->offsets[i], machine->memory + args, size);
    }
    Frame *caller = machine->frame;
    machine->frame = frame;
    machine->call_depth++;
    bool finished = evaluate(machine, callee->body, result);
    machine->call_depth--;
    machine->frame = caller;
    machine->locals_end = frame->base;
    machine->slots.count = frame->first_slot;
    return finished;
}

bool evaluate_call(Comptime *machine, const Expr *call, uint8_t *result) {
    if (call->callee->kind != FUNCTION_PLAIN)
        return machine_fail(machine, call->span, "host fn `%s` is not available at compile time", call->callee->name);
    if (machine->call_depth == COMPTIME_MAX_CALLS)
        return machine_fail(machine, call->span, "compile-time evaluation passed the limit of %d nested calls",
                            COMPTIME_MAX_CALLS);
    if (machine->steps_left < 0)
        return machine_out_of_steps(machine, call->span);
    Address args = machine->operands_start;
    FOR_EACH (arg, call->operands) {
        if (!evaluate_operand(machine, *arg))
            return false;
    }
    Frame frame = {.function = call->callee,
                   .call = call->span,
                   .caller = machine->frame,
                   .base = machine->locals_end,
                   .offsets = prepare(machine, call->callee, call->span),
                   .first_slot = machine->slots.count};
    return frame.offsets && run_callee(machine, call, &frame, args, result);
}
