// Runs the whole-program passes in order, and lists the kernels that the exports reach.
#include "sema/analysis/analysis.h"
#include "sema/analysis/facts.h"

static void reach(Analysis *analysis, Functions *reached, Function *function) {
    if (analysis_visit(analysis, function))
        list_push(&analysis->scratch, reached, function);
}

static void list_kernels(Analysis *analysis) {
    Functions reached = {0};
    analysis->walk++;
    FOR_EACH (export, analysis->program->exports) {
        if (export->function) {
            facts_of(analysis, export->function)->is_exported = true;
            reach(analysis, &reached, export->function);
        }
    }
    for (uint32_t i = 0; i < reached.count; i++) {
        Function *function = reached.items[i];
        if (function->kind == FUNCTION_KERNEL)
            list_push(analysis->arena, &analysis->program->kernels, function);
        function->is_recursive = analysis->components.items[facts_of(analysis, function)->component].is_recursive;
        if (function->is_recursive)
            list_push(analysis->arena, &analysis->program->texts, RECURSION_FAULT);
        FOR_EACH (kernel, function->launched) {
            reach(analysis, &reached, *kernel);
        }
        FOR_EACH (callee, function->callees) {
            reach(analysis, &reached, *callee);
        }
    }
}

const bool *wanted_with_callees(Analysis *analysis, bool (*is_wanted)(const Analysis *, const Function *)) {
    bool *wanted = NEW_ARRAY(&analysis->scratch, bool, analysis->program->functions.count);
    Functions reached = {0};
    analysis->walk++;
    FOR_EACH (function, analysis->program->functions) {
        if (is_wanted(analysis, *function))
            reach(analysis, &reached, *function);
    }
    for (uint32_t i = 0; i < reached.count; i++) {
        const Function *function = reached.items[i];
        wanted[function->id] = true;
        FOR_EACH (callee, function->callees) {
            reach(analysis, &reached, *callee);
        }
    }
    return wanted;
}

void analyze_program(Program *program, Diags *diags) {
    Analysis analysis = {.program = program, .diags = diags, .arena = diags->arena};
    analysis.facts = NEW_ARRAY(&analysis.scratch, Facts, program->functions.count);
    find_calls(&analysis);
    find_components(&analysis);
    find_effects(&analysis);
    find_scratch_lifetimes(&analysis);
    list_kernels(&analysis);
    check_device_code(&analysis);
    check_barriers(&analysis);
    lay_out_shared(&analysis);
    check_origins(&analysis);
    arena_release(&analysis.scratch);
}
