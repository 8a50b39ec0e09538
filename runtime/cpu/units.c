// The units of one ruda or cluster on the CPU, when they are coroutines: who runs next, and what they exchange.
//
// Each unit runs until it stops at a site. Within a plane the lanes at the lowest site are served together, since no
// lane that is further on can come back to it without first stopping at the end of a loop. So a plane operation covers
// exactly the lanes that reach it. A spinning lane counts as still on its way.
#include "sanitize/sanitize.h"

// A set of a plane's lanes, one bit each.
typedef uint64_t Lanes;

typedef struct {
    ruda_cpu_unit *units;
    uint32_t count;
    Sanitizer *sanitizer;
} Plane;

// Where a plane's lanes stand. Lanes that have returned are in no set.
typedef struct {
    Lanes at_cluster, at_ruda, at_plane, spinning;
    Lanes lowest; // those at the lowest site that is not a barrier
} Survey;

// Where a plane, ruda or cluster stands. A later one is less advanced.
typedef enum { PLANE_RETURNED, PLANE_AT_CLUSTER, PLANE_AT_BARRIER, PLANE_SPINNING } PlaneState;

static uint32_t first_lane(Lanes lanes) {
    return (uint32_t)__builtin_ctzll(lanes);
}

static void resume_unit(const ruda_cpu_unit *unit) {
    void (*const *step)(void *) = (void (*const *)(void *))unit->frame;
    (*step)(unit->frame);
}

static void resume_lanes(Plane plane, Lanes lanes) {
    for (; lanes; lanes &= lanes - 1)
        resume_unit(&plane.units[first_lane(lanes)]);
}

static Survey survey_plane(Plane plane) {
    Survey survey = {0};
    uint32_t lowest_site = UINT32_MAX;
    for (uint32_t lane = 0; lane < plane.count; lane++) {
        const ruda_cpu_unit *unit = &plane.units[lane];
        Lanes bit = (Lanes)1 << lane;
        if (unit->wait < RUDA_WAIT_SPIN || unit->wait == RUDA_WAIT_CLUSTER) {
            survey.at_cluster |= unit->wait == RUDA_WAIT_CLUSTER ? bit : 0;
            survey.at_ruda |= unit->wait == RUDA_WAIT_RUDA ? bit : 0;
            survey.at_plane |= unit->wait == RUDA_WAIT_PLANE ? bit : 0;
            continue;
        }
        if (unit->wait == RUDA_WAIT_SPIN)
            survey.spinning |= bit;
        if (unit->site == lowest_site) {
            survey.lowest |= bit;
        } else if (unit->site < lowest_site) {
            lowest_site = unit->site;
            survey.lowest = bit;
        }
    }
    return survey;
}

static void shuffle(Plane plane, Lanes lanes) {
    for (Lanes rest = lanes; rest; rest &= rest - 1) {
        ruda_cpu_unit *unit = &plane.units[first_lane(rest)];
        bool is_there = unit->source < plane.count && (lanes >> unit->source & 1);
        unit->result = is_there ? plane.units[unit->source].value : unit->value;
    }
}

static void ballot(Plane plane, Lanes lanes) {
    Lanes votes = 0;
    for (Lanes rest = lanes; rest; rest &= rest - 1)
        votes |= plane.units[first_lane(rest)].value << first_lane(rest);
    for (Lanes rest = lanes; rest; rest &= rest - 1)
        plane.units[first_lane(rest)].result = votes;
}

static void serve(Plane plane, Lanes lanes) {
    uint32_t wait = plane.units[first_lane(lanes)].wait;
    if (plane.sanitizer)
        ruda_sanitizer_serve_plane(plane.sanitizer, plane.units, plane.count, lanes);
    if (wait == RUDA_WAIT_SHUFFLE)
        shuffle(plane, lanes);
    else if (wait == RUDA_WAIT_BALLOT)
        ballot(plane, lanes);
    resume_lanes(plane, lanes);
}

// Runs the plane as far as it can go alone. It gives way after each turn of a spin, even one whose lanes also meet.
static PlaneState run_plane(Plane plane) {
    for (;;) {
        Survey survey = survey_plane(plane);
        Lanes ready = survey.lowest & ~survey.spinning;
        if (ready)
            serve(plane, ready);
        if (survey.spinning) {
            resume_lanes(plane, survey.spinning);
            return PLANE_SPINNING;
        }
        if (ready)
            continue;
        if (survey.at_plane)
            serve(plane, survey.at_plane);
        else if (survey.at_ruda)
            return PLANE_AT_BARRIER;
        else
            return survey.at_cluster ? PLANE_AT_CLUSTER : PLANE_RETURNED;
    }
}

// The state of the least advanced plane.
static PlaneState run_planes(ruda_cpu_unit *units, uint32_t count, uint32_t plane_dim, Sanitizer *sanitizer) {
    PlaneState least = PLANE_RETURNED;
    for (uint32_t first = 0; first < count; first += plane_dim) {
        uint32_t rest = count - first;
        PlaneState state = run_plane((Plane){&units[first], rest < plane_dim ? rest : plane_dim, sanitizer});
        least = state > least ? state : least;
    }
    return least;
}

static void resume_waiting(ruda_cpu_unit *units, uint32_t count, uint32_t wait) {
    for (uint32_t i = 0; i < count; i++)
        if (units[i].wait == wait)
            resume_unit(&units[i]);
}

// Runs the ruda until it has returned, or may be waiting for another.
static PlaneState run_ruda(ruda_cpu_unit *units, uint32_t count, uint32_t plane_dim, Sanitizer *sanitizer) {
    PlaneState state;
    while ((state = run_planes(units, count, plane_dim, sanitizer)) == PLANE_AT_BARRIER) {
        if (sanitizer)
            ruda_sanitizer_pass_barrier(sanitizer);
        resume_waiting(units, count, RUDA_WAIT_RUDA);
    }
    return state;
}

static uint32_t unit_count(const ruda_cpu_context *context) {
    return context->dim[0] * context->dim[1] * context->dim[2];
}

static void start_units(const void *args, const ruda_cpu_context *context, ruda_cpu_start start, ruda_cpu_unit *unit) {
    for (uint32_t z = 0; z < context->dim[2]; z++)
        for (uint32_t y = 0; y < context->dim[1]; y++)
            for (uint32_t x = 0; x < context->dim[0]; x++, unit++) {
                *unit = (ruda_cpu_unit){.pos = {x, y, z}};
                start(args, context, unit);
            }
}

void ruda_cpu_schedule(const void *args, const ruda_cpu_context *context, ruda_cpu_start start, uint32_t plane_dim,
                       ruda_cpu_unit *units, Sanitizer *sanitizer) {
    start_units(args, context, start, units);
    while (run_ruda(units, unit_count(context), plane_dim, sanitizer) != PLANE_RETURNED)
        ruda_cpu_yield();
}

void ruda_cpu_run_units(const void *args, const ruda_cpu_context *context, ruda_cpu_start start, uint32_t plane_dim) {
    ruda_cpu_unit *units = ruda_cpu_alloc(context, unit_count(context) * sizeof *units);
    ruda_cpu_schedule(args, context, start, plane_dim, units, NULL);
}

// ---- Clusters, whose rudas take turns on one thread

// A context for each ruda, with shared memory of its own.
static ruda_cpu_context *form_cluster(const ruda_cpu_context *first, uint32_t width, uint32_t height, uint32_t rudas) {
    uint64_t static_bytes = (uint64_t)((char *)first->dynamic_shared - (char *)first->shared);
    uint64_t stride = round_up(static_bytes + first->dynamic_shared_bytes, SHARED_ALIGNMENT);
    char *shared = ruda_cpu_alloc(first, (rudas * stride) + SHARED_ALIGNMENT);
    shared += -(uintptr_t)shared % SHARED_ALIGNMENT;
    ruda_cpu_context *contexts = ruda_cpu_alloc(first, rudas * sizeof *contexts);
    for (uint32_t rank = 0; rank < rudas; rank++, shared += stride) {
        ruda_cpu_context *context = &contexts[rank];
        *context = *first;
        context->pos[0] += rank % width;
        context->pos[1] += rank / width % height;
        context->pos[2] += rank / width / height;
        context->shared = shared;
        context->dynamic_shared = shared + static_bytes;
        context->shared_stride = stride;
    }
    return contexts;
}

// The state of the least advanced ruda.
static PlaneState run_rudas(ruda_cpu_unit *units, uint32_t count, uint32_t rudas, uint32_t plane_dim) {
    PlaneState least = PLANE_RETURNED;
    for (uint32_t rank = 0; rank < rudas; rank++, units += count) {
        PlaneState state = run_ruda(units, count, plane_dim, NULL);
        least = state > least ? state : least;
    }
    return least;
}

void ruda_cpu_run_cluster(const void *args, const ruda_cpu_context *context, ruda_cpu_start start, uint32_t plane_dim,
                          uint32_t x, uint32_t y, uint32_t z) {
    if (context->pos[0] % x || context->pos[1] % y || context->pos[2] % z)
        return;
    uint32_t count = unit_count(context), rudas = x * y * z;
    const ruda_cpu_context *contexts = form_cluster(context, x, y, rudas);
    ruda_cpu_unit *units = ruda_cpu_alloc(context, sizeof *units * count * rudas);
    for (size_t rank = 0; rank < rudas; rank++)
        start_units(args, &contexts[rank], start, &units[rank * count]);
    for (PlaneState state; (state = run_rudas(units, count, rudas, plane_dim)) != PLANE_RETURNED;) {
        if (state == PLANE_SPINNING)
            ruda_cpu_yield();
        else
            resume_waiting(units, count * rudas, RUDA_WAIT_CLUSTER);
    }
}
