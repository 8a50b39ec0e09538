// The line between host and device: what a host fn may not reach, and what a kernel may not do.
#include "sema/analysis/facts.h"
#include "sema/wording.h"

// ---- Device-only operations in host fns

static void report_device_only(Analysis *analysis, const Cause *cause, const char *thing) {
    const char *message = arena_format(&analysis->scratch, "%s exists only on the device, but host fn `%s` %s it",
                                       thing, cause->function->name, cause->next ? "reaches" : "uses");
    report_cause(analysis, cause, message, arena_format(&analysis->scratch, "uses %s", thing));
}

// A host fn that this one calls answers for itself.
static void check_host_fn(Analysis *analysis, const Function *function) {
    const Facts *facts = facts_of(analysis, function);
    FOR_EACH (local, facts->shared) {
        report_device_only(analysis, &(Cause){function, (*local)->span, NULL}, "shared memory");
    }
    FOR_EACH (use, facts->device_uses) {
        const char *name = builtin_use_name(&analysis->scratch, analysis->program->sources, *use);
        report_device_only(analysis, &(Cause){function, (*use)->span, NULL},
                           arena_format(&analysis->scratch, "`%s`", name));
    }
    FOR_EACH (call, facts->calls) {
        const Facts *callee = facts_of(analysis, (*call)->callee);
        if ((*call)->callee->kind == FUNCTION_PLAIN && callee->device_cause)
            report_device_only(analysis, &(Cause){function, (*call)->span, callee->device_cause}, callee->device_thing);
    }
}

// ---- Recursion

// A function that a kernel reaches, and the kernel's own call that leads to it.
typedef struct {
    const Function *function, *kernel;
    Span call;
} Reached;

static void report_recursion(Analysis *analysis, const Reached *reached) {
    const Function *function = reached->function;
    const Facts *facts = facts_of(analysis, function);
    Expr *const *call = facts->calls.items;
    while (facts_of(analysis, (*call)->callee)->component != facts->component)
        call++;
    const char *through =
        (*call)->callee == function ? "" : arena_format(&analysis->scratch, " through `%s`", (*call)->callee->name);
    report_error(analysis, function, (*call)->span, "recursion is not allowed in device code, but `%s` calls itself%s",
                 function->name, through);
    diag_note(analysis->diags, reached->call, "kernel `%s` reaches it from this call", reached->kernel->name);
    diag_trail(analysis->diags, function);
}

static void check_recursion(Analysis *analysis) {
    LIST(Reached) queue = {0};
    bool *is_reported = NEW_ARRAY(&analysis->scratch, bool, analysis->components.count);
    analysis->walk++;
    FOR_EACH (function, analysis->program->functions) {
        if ((*function)->kind == FUNCTION_KERNEL)
            list_push(&analysis->scratch, &queue, (Reached){.function = *function, .kernel = *function});
    }
    for (uint32_t i = 0; i < queue.count; i++) {
        Reached at = queue.items[i];
        const Facts *facts = facts_of(analysis, at.function);
        if (analysis->components.items[facts->component].is_recursive && !is_reported[facts->component])
            report_recursion(analysis, &at);
        is_reported[facts->component] = true;
        FOR_EACH (call, facts->calls) {
            Span first_call = at.function == at.kernel ? (*call)->span : at.call;
            if (analysis_visit(analysis, (*call)->callee))
                list_push(&analysis->scratch, &queue, (Reached){(*call)->callee, at.kernel, first_call});
        }
    }
}

void check_device_code(Analysis *analysis) {
    FOR_EACH (function, analysis->program->functions)
        if ((*function)->kind == FUNCTION_HOST)
            check_host_fn(analysis, *function);
    check_recursion(analysis);
}
