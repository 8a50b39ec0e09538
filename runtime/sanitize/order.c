// Which accesses happen before which, for the sanitizer.
//
// Barriers need only two epochs for each unit. What atomics pass on is a graph: a release is a node that stands for all
// that its unit had seen, and an acquire joins that to the unit's own past. Vector clocks would grow with the launch.
#include "sanitize/sanitize.h"

enum { RECENT_JOINS = 8 };

// What a unit has seen through program order and barriers.
typedef struct {
    uint32_t ruda, unit;
    Epoch own, plane, whole_ruda; // the first epochs that it has not seen
} View;

struct Past {
    View view; // empty in a join
    Epoch end; // nothing from this epoch on is in the set
    Past *parts[2];
    uint64_t search; // the latest that came here
    Past *next;      // in that search
};

static View view_of(const Sanitizer *s, uint32_t unit) {
    return (View){s->ruda, unit, s->now + 1, s->watched[unit].plane_synced, s->ruda_synced};
}

static bool has_seen(const Sanitizer *s, View view, const Access *access) {
    uint32_t width = s->kernel->plane_dim;
    return access->ruda == view.ruda &&
           (access->epoch < view.whole_ruda || (access->unit == view.unit && access->epoch < view.own) ||
            (access->unit / width == view.unit / width && access->epoch < view.plane));
}

bool ruda_order_is_plainly_past(const Sanitizer *s, const Access *access, uint32_t unit) {
    return has_seen(s, view_of(s, unit), access);
}

static Past *push(const Sanitizer *s, Past *stack, Past *past, const Access *access) {
    if (!past || past->search == s->searches || past->end <= access->epoch)
        return stack;
    past->search = s->searches;
    past->next = stack;
    return past;
}

bool ruda_order_is_past(Sanitizer *s, const Access *access, uint32_t unit) {
    if (ruda_order_is_plainly_past(s, access, unit))
        return true;
    s->searches++;
    for (Past *past = push(s, NULL, s->watched[unit].past, access); past;) {
        if (has_seen(s, past->view, access))
            return true;
        past = push(s, push(s, past->next, past->parts[0], access), past->parts[1], access);
    }
    return false;
}

// A spin acquires the same again and again, which must not grow the graph.
static bool was_just_joined(const Past *own, const Past *other) {
    for (int i = 0; i < RECENT_JOINS && own; i++, own = own->parts[0])
        if (own == other || own->parts[1] == other)
            return true;
    return false;
}

static Past *join(Sanitizer *s, Past *own, Past *other) {
    if (!own || !other || was_just_joined(own, other))
        return own ? own : other;
    Past *both = ruda_sanitizer_alloc(s, sizeof *both);
    *both = (Past){.end = (Epoch)max_u64(own->end, other->end), .parts = {own, other}};
    return both;
}

static Past *snapshot(Sanitizer *s, uint32_t unit) {
    Past *past = ruda_sanitizer_alloc(s, sizeof *past);
    *past = (Past){.view = view_of(s, unit), .end = s->now + 1, .parts = {s->watched[unit].past}};
    s->now++;
    return past;
}

void ruda_order_meet(Sanitizer *s, uint32_t first, uint32_t count) {
    Past *pooled = NULL;
    for (uint32_t i = first; i < first + count; i++)
        pooled = join(s, pooled, s->watched[i].past);
    for (uint32_t i = first; i < first + count; i++)
        s->watched[i].past = pooled;
    s->now++;
}

void ruda_order_acquire(Sanitizer *s, uint32_t unit, const Released *atomic, unsigned how) {
    WatchedUnit *own = &s->watched[unit];
    Past **into = how & RUDA_ACCESS_ACQUIRE ? &own->past : &own->unfenced;
    Past *local = atomic->ruda == s->ruda ? atomic->to_ruda : NULL;
    Past *wide = how & RUDA_ACCESS_IN_RUDA ? NULL : atomic->to_all;
    *into = join(s, join(s, *into, local), wide);
}

// An update carries on what earlier ones released, and a store starts afresh.
void ruda_order_release(Sanitizer *s, uint32_t unit, Released *atomic, unsigned how) {
    Released given = s->watched[unit].fenced;
    if (how & RUDA_ACCESS_RELEASE)
        given.to_all = given.to_ruda = snapshot(s, unit);
    if (!(how & RUDA_ACCESS_READ))
        *atomic = (Released){0};
    if (atomic->ruda != s->ruda)
        *atomic = (Released){.to_all = atomic->to_all, .ruda = s->ruda};
    if (!(how & RUDA_ACCESS_IN_RUDA))
        atomic->to_all = join(s, atomic->to_all, given.to_all);
    atomic->to_ruda = join(s, atomic->to_ruda, given.to_ruda);
}

void ruda_sanitize_fence(const ruda_cpu_context *context, const ruda_cpu_unit *unit, uint32_t how) {
    Sanitizer *s = (Sanitizer *)context;
    uint32_t index = (uint32_t)(unit - s->units);
    WatchedUnit *own = &s->watched[index];
    if (how & RUDA_ACCESS_ACQUIRE)
        own->past = join(s, own->past, own->unfenced);
    if (!(how & RUDA_ACCESS_RELEASE))
        return;
    own->fenced.to_ruda = snapshot(s, index);
    if (!(how & RUDA_ACCESS_IN_RUDA))
        own->fenced.to_all = own->fenced.to_ruda;
}
