// Orders the call graph's strongly connected components, callees first, by Tarjan's algorithm.
//
// It keeps a stack of its own, since a chain of calls may be as long as the program.
#include "sema/analysis/facts.h"

typedef struct {
    uint32_t number; // in order of discovery, from 1
    uint32_t lowest; // the least number that it reaches among the open functions
    uint32_t next_callee;
    bool is_open;
} Visit;

typedef struct {
    Analysis *analysis;
    Visit *visits; // by function id
    uint32_t count;
    Functions path, open;
} Search;

static void discover(Search *search, Function *function) {
    search->count++;
    search->visits[function->id] = (Visit){.number = search->count, .lowest = search->count, .is_open = true};
    list_push(&search->analysis->scratch, &search->path, function);
    list_push(&search->analysis->scratch, &search->open, function);
}

static void close_component(Search *search, const Function *root) {
    Analysis *analysis = search->analysis;
    Component component = {0};
    while (search->visits[root->id].is_open) {
        Function *member = search->open.items[--search->open.count];
        search->visits[member->id].is_open = false;
        facts_of(analysis, member)->component = analysis->components.count;
        list_push(&analysis->scratch, &component.members, member);
    }
    component.is_recursive = component.members.count > 1;
    FOR_EACH (callee, root->callees) {
        component.is_recursive |= *callee == root;
    }
    list_push(&analysis->scratch, &analysis->components, component);
}

// A callee is looked at twice: to discover it, and again when it is done.
static void step(Search *search) {
    const Function *function = search->path.items[search->path.count - 1];
    Visit *visit = &search->visits[function->id];
    if (visit->next_callee == function->callees.count) {
        search->path.count--;
        if (visit->lowest == visit->number)
            close_component(search, function);
        return;
    }
    Function *callee = function->callees.items[visit->next_callee];
    const Visit *seen = &search->visits[callee->id];
    if (seen->number == 0) {
        discover(search, callee);
        return;
    }
    if (seen->is_open && seen->lowest < visit->lowest)
        visit->lowest = seen->lowest;
    visit->next_callee++;
}

void find_components(Analysis *analysis) {
    Search search = {.analysis = analysis,
                     .visits = NEW_ARRAY(&analysis->scratch, Visit, analysis->program->functions.count)};
    FOR_EACH (function, analysis->program->functions) {
        if (search.visits[(*function)->id].number == 0)
            discover(&search, *function);
        while (search.path.count > 0)
            step(&search);
    }
}
