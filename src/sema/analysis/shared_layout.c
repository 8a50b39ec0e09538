// Gives each of a kernel's `shared` variables its offset.
//
// A variable has storage for each call if a reference to it leaves the call, and else one for all calls. Storage is
// *live* from its first use to its last after each declaration. What is never live in the same phase as another can
// overlay it, with no new race: a barrier that the program has anyway lies between any two of their uses.
#include "sema/analysis/shared.h"

#include <inttypes.h>
#include <stdlib.h>

enum {
    MAX_OVERLAID = 1024, // the largest so many are candidates, which bounds the time
    // LLVM knows that separate variables do not alias, which is worth more than a saving below this.
    MIN_SAVED_BYTES = 1024,
    WORD_BITS = 64,
};

typedef LIST(uint32_t) Events;

typedef struct {
    SharedSlot *slot;
    const Function *owner;
    Events uses, declarations;
    bool is_pinned;   // its uses are not all known, so it overlays nothing
    uint64_t *phases; // a bit for each in which it is live
    uint64_t offset;  // in the overlay
    bool is_overlaid;
} Storage;

typedef LIST(Storage *) Storages;

typedef struct {
    SharedUses *uses;
    Flow *flow;
    Arena *arena;
    Function *kernel;
    Storages storages; // in order of declaration
    Map of_slots, of_locals;
    uint32_t *marks, stamp; // of nodes, and later of events
    LIST(uint32_t) pending;
} Planner;

static uint64_t size_of(const Storage *storage) {
    return storage->slot->local->type->size;
}

static void visit(Planner *planner, uint32_t index) {
    if (planner->marks[index] != planner->stamp)
        list_push(planner->arena, &planner->pending, index);
    planner->marks[index] = planner->stamp;
}

static void visit_neighbours(Planner *planner, uint32_t edge) {
    for (; edge; edge = planner->flow->edges.items[edge].next)
        visit(planner, planner->flow->edges.items[edge].to);
}

// ---- Which declarations have the same storage

// Where the references to one declaration's variable go.
typedef struct {
    Events uses;
    bool is_hidden, leaves_call, outlasts_turn, outlasts_callers_turn;
} Reach;

static Reach find_reach(Planner *planner, const Declaration *declaration) {
    const Flow *flow = planner->flow;
    const Expansion *expansion = declaration->expansion;
    Reach reach = {0};
    planner->stamp++;
    for (visit(planner, declaration->node); planner->pending.count; planner->uses->steps++) {
        NodeId node = planner->pending.items[--planner->pending.count];
        reach.is_hidden |= node <= NODE_LOST;
        reach.leaves_call |= node != NODE_EXPOSED && (node < expansion->first || node >= expansion->end);
        reach.outlasts_turn |= node > NODE_LOST && node < declaration->loop;
        reach.outlasts_callers_turn |= node > NODE_LOST && node < expansion->loop;
        for (uint32_t use = flow->nodes.items[node].last_use; use; use = flow->events.items[use].previous_use)
            list_push(planner->arena, &reach.uses, use);
        visit_neighbours(planner, flow->nodes.items[node].first_edge);
    }
    return reach;
}

static Storage *new_storage(Planner *planner, const Declaration *declaration) {
    Arena *lasting = planner->flow->analysis->arena;
    SharedSlot *slot = NEW(lasting, SharedSlot);
    *slot = (SharedSlot){.local = declaration->local, .index = planner->storages.count};
    list_push(lasting, &planner->kernel->shared.slots, slot);
    Storage *storage = NEW(planner->arena, Storage);
    *storage = (Storage){.slot = slot, .owner = declaration->owner};
    list_push(planner->arena, &planner->storages, storage);
    return *map_slot_at(planner->arena, &planner->of_slots, slot) = storage;
}

static Storage *storage_for(Planner *planner, const Declaration *declaration, bool is_per_call) {
    void **slot =
        map_slot_at(planner->flow->analysis->arena, &declaration->expansion->frame->parts, declaration->local);
    if (*slot) // the tree has this call in two places
        return map_get_at(&planner->of_slots, *slot);
    void *own = NULL,
         **storage = is_per_call ? &own : map_slot_at(planner->arena, &planner->of_locals, declaration->local);
    if (!*storage)
        *storage = new_storage(planner, declaration);
    *slot = ((Storage *)*storage)->slot;
    return *storage;
}

static void report_kept(Analysis *analysis, const Declaration *declaration) {
    const Expansion *expansion = declaration->expansion;
    report_error(analysis, expansion->looping, expansion->call,
                 "this call gives each turn of the loop the same shared memory, but a reference to it outlasts the "
                 "turn; call it before the loop, or unroll the loop");
    diag_note(analysis->diags, declaration->local->span, "the memory is declared here");
    diag_trail(analysis->diags, expansion->looping);
}

// References in shared memory are cleared once, when the kernel starts.
static void add_declaration(Planner *planner, const Declaration *declaration) {
    Reach reach = find_reach(planner, declaration);
    if (reach.outlasts_callers_turn)
        report_kept(planner->flow->analysis, declaration);
    Storage *storage = storage_for(planner, declaration, reach.leaves_call);
    storage->slot->is_lasting |= reach.outlasts_turn || declaration->local->type->has_reference;
    storage->is_pinned |= storage->slot->is_lasting || reach.is_hidden || size_of(storage) == 0;
    list_push(planner->arena, &storage->declarations, declaration->event);
    FOR_EACH (use, reach.uses)
        list_push(planner->arena, &storage->uses, *use);
}

// ---- When storage is live

static uint32_t phase_words(const Planner *planner) {
    return (planner->uses->earliest.count + WORD_BITS - 1) / WORD_BITS;
}

static void mark_live(Storage *storage, uint32_t phase) {
    storage->phases[phase / WORD_BITS] |= UINT64_C(1) << phase % WORD_BITS;
}

// Units take different paths, so a use counts for every phase that can reach it. Gives the first event that can come
// in or after one of those.
static uint32_t mark_using_phases(Planner *planner, Storage *storage) {
    uint32_t first = UINT32_MAX;
    planner->stamp++;
    FOR_EACH (use, storage->uses)
        visit(planner, *use);
    while (planner->pending.count) {
        const Event *event = &planner->flow->events.items[planner->pending.items[--planner->pending.count]];
        if (event->kind != EVENT_BARRIER) {
            visit_neighbours(planner, event->first_edge);
            continue;
        }
        mark_live(storage, event->phase);
        uint32_t earliest = planner->uses->earliest.items[event->phase];
        first = earliest < first ? earliest : first;
    }
    return first;
}

static void mark_holding_phases(Planner *planner, Storage *storage, uint32_t first) {
    planner->stamp++;
    FOR_EACH (declaration, storage->declarations)
        planner->marks[*declaration] = planner->stamp;
    FOR_EACH (use, storage->uses)
        visit(planner, *use);
    while (planner->pending.count) {
        uint32_t index = planner->pending.items[--planner->pending.count];
        const Event *event = &planner->flow->events.items[index];
        if (event->kind == EVENT_BARRIER && index >= first)
            mark_live(storage, event->phase);
        visit_neighbours(planner, event->first_edge);
    }
}

static bool are_live_together(const Planner *planner, const Storage *a, const Storage *b) {
    for (uint32_t i = 0; i < phase_words(planner); i++)
        if (a->phases[i] & b->phases[i])
            return true;
    return false;
}

// ---- The overlay

static int by_falling_size(const void *left, const void *right) {
    const Storage *a = *(Storage *const *)left, *b = *(Storage *const *)right;
    if (size_of(a) != size_of(b))
        return size_of(a) < size_of(b) ? 1 : -1;
    return a->slot->index < b->slot->index ? -1 : 1;
}

static Storages find_candidates(Planner *planner) {
    Storages candidates = {0};
    FOR_EACH (storage, planner->storages)
        if (!(*storage)->is_pinned)
            list_push(planner->arena, &candidates, *storage);
    if (candidates.count < 2 || planner->uses->phases_overlap)
        return (Storages){0};
    qsort((void *)candidates.items, candidates.count, sizeof(Storage *), by_falling_size);
    candidates.count = candidates.count < MAX_OVERLAID ? candidates.count : MAX_OVERLAID;
    planner->marks = NEW_ARRAY(planner->arena, uint32_t, planner->flow->events.count);
    FOR_EACH (storage, candidates) {
        (*storage)->phases = NEW_ARRAY(planner->arena, uint64_t, phase_words(planner));
        mark_holding_phases(planner, *storage, mark_using_phases(planner, *storage));
    }
    return candidates;
}

// `placed` is in order of offset, and stays so.
static void place_lowest(Planner *planner, Storages *placed, Storage *storage) {
    storage->offset = 0;
    FOR_EACH (other, *placed) {
        uint64_t end = (*other)->offset + size_of(*other);
        bool collides = storage->offset < end && (*other)->offset < storage->offset + size_of(storage);
        if (collides && are_live_together(planner, storage, *other))
            storage->offset = round_up(end, storage->slot->local->align);
    }
    list_push(planner->arena, placed, storage);
    for (Storage **at = placed->items + placed->count - 1; at > placed->items && at[-1]->offset > storage->offset;
         at--) {
        at[0] = at[-1];
        at[-1] = storage;
    }
}

// First fit, largest first. Marks those that came to lie on another.
static SharedBlock pack(Planner *planner, Storages storages) {
    SharedBlock block = {.name = "overlay", .align = 1};
    Storages placed = {0};
    FOR_EACH (storage, storages)
        place_lowest(planner, &placed, *storage);
    for (uint32_t i = 0; i < placed.count; i++) {
        Storage *storage = placed.items[i];
        uint64_t end = storage->offset + size_of(storage);
        storage->is_overlaid |=
            storage->offset < block.size || (i + 1 < placed.count && placed.items[i + 1]->offset < end);
        block.size = end > block.size ? end : block.size;
        block.align = storage->slot->local->align > block.align ? storage->slot->local->align : block.align;
    }
    return block;
}

static SharedBlock make_overlay(Planner *planner) {
    Storages candidates = find_candidates(planner), overlaid = {0};
    pack(planner, candidates);
    FOR_EACH (storage, candidates)
        if ((*storage)->is_overlaid)
            list_push(planner->arena, &overlaid, *storage);
    return pack(planner, overlaid);
}

// ---- Offsets

static uint64_t add_block(Planner *planner, SharedBlock block) {
    SharedLayout *layout = &planner->kernel->shared;
    block.offset = round_up(layout->bytes, block.align);
    layout->bytes = block.offset + block.size;
    list_push(planner->flow->analysis->arena, &layout->blocks, block);
    return block.offset;
}

// With an empty `overlay`, every variable is a block of its own. Gives the total.
static uint64_t assign_offsets(Planner *planner, SharedBlock overlay) {
    SharedLayout *layout = &planner->kernel->shared;
    layout->bytes = layout->blocks.count = 0;
    if (overlay.size)
        add_block(planner, overlay);
    FOR_EACH (storage, planner->storages) {
        SharedSlot *slot = (*storage)->slot;
        SharedBlock own = {.name = slot->local->name, .size = size_of(*storage), .align = slot->local->align};
        bool is_overlaid = overlay.size && (*storage)->is_overlaid;
        slot->block = is_overlaid ? 0 : layout->blocks.count;
        slot->offset = is_overlaid ? (*storage)->offset : add_block(planner, own);
    }
    return layout->bytes;
}

static void report_too_much(const Planner *planner) {
    Analysis *analysis = planner->flow->analysis;
    const TargetFacts *target = analysis->program->target;
    const Function *kernel = planner->kernel;
    const Storage *largest = planner->storages.items[0];
    FOR_EACH (storage, planner->storages)
        largest = size_of(*storage) > size_of(largest) ? *storage : largest;
    const Local *local = largest->slot->local;
    report_error(analysis, kernel, kernel->item->span,
                 "kernel `%s` needs %" PRIu64 " bytes of shared memory, but %s has %" PRIu32, kernel->name,
                 kernel->shared.bytes, target->name, target->max_shared_bytes);
    diag_note(analysis->diags, local->span, "the largest part is `%s` in `%s`, with %" PRIu64 " bytes", local->name,
              largest->owner->name, size_of(largest));
    if (size_of(largest) <= target->max_shared_bytes && largest->is_pinned)
        diag_note(analysis->diags, local->span, "nothing can reuse it, as its address or a reference to it is kept");
    else if (size_of(largest) <= target->max_shared_bytes)
        diag_note(analysis->diags, local->span, "another can reuse it only if `sync_ruda()` lies between their uses");
    diag_trail(analysis->diags, kernel);
}

static void plan(Planner *planner) {
    uint64_t limit = planner->flow->analysis->program->target->max_shared_bytes;
    SharedBlock overlay = make_overlay(planner);
    uint64_t apart = assign_offsets(planner, (SharedBlock){0}), together = assign_offsets(planner, overlay);
    if (together + MIN_SAVED_BYTES > apart && apart <= limit)
        assign_offsets(planner, (SharedBlock){0});
    if (planner->kernel->shared.bytes > limit)
        report_too_much(planner);
}

static bool find_storages(Planner *planner) {
    SharedUses *uses = planner->uses;
    if (!find_shared_uses(uses, planner->kernel))
        return false;
    planner->marks = NEW_ARRAY(planner->arena, uint32_t, planner->flow->nodes.count);
    for (uint32_t i = 0; i < uses->declarations.count && uses->steps <= MAX_SHARED_STEPS; i++)
        add_declaration(planner, &uses->declarations.items[i]);
    return uses->steps <= MAX_SHARED_STEPS;
}

static void lay_out_kernel(Flow *flow, Function *kernel) {
    SharedUses uses = {.flow = flow};
    Planner planner = {.uses = &uses, .flow = flow, .arena = &uses.arena, .kernel = kernel};
    if (find_storages(&planner)) {
        plan(&planner);
    } else {
        diag_error(flow->analysis->diags, kernel->item->span, "`%s` is too large once its calls are expanded",
                   kernel->name);
        diag_trail(flow->analysis->diags, kernel);
    }
    arena_release(&uses.arena);
}

void lay_out_shared(Analysis *analysis) {
    Flow flow = {.analysis = analysis, .slots = NEW_ARRAY(&analysis->scratch, Slots, analysis->program->type_count)};
    FOR_EACH (function, analysis->program->functions)
        if ((*function)->kind == FUNCTION_KERNEL && has_sound_body(*function) &&
            facts_of(analysis, *function)->reaches_shared)
            lay_out_kernel(&flow, *function);
}
