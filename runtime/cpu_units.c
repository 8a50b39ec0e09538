// The units of one ruda on the CPU, when they are coroutines: who runs next, and what they exchange.
//
// Each unit runs until it stops at a site. Within a plane the lanes at the lowest site are served together, since no
// lane that is further on can come back to it without first stopping at the end of a loop. So a plane operation covers
// exactly the lanes that reach it. A spinning lane counts as still on its way.
#include "sanitize.h"

// A set of a plane's lanes, one bit each.
typedef uint64_t Lanes;

typedef struct {
    ruda_cpu_unit *units;
    uint32_t count;
    Sanitizer *sanitizer;
} Plane;

// Where a plane's lanes stand. Lanes that have returned are in no set.
typedef struct {
    Lanes at_ruda, at_plane, spinning;
    Lanes lowest; // those at the lowest site that is not a barrier
} Survey;

typedef enum { PLANE_RETURNED, PLANE_AT_BARRIER, PLANE_SPINNING } PlaneState;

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
        if (unit->wait < RUDA_WAIT_SPIN) {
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
        if (!survey.at_plane)
            return survey.at_ruda ? PLANE_AT_BARRIER : PLANE_RETURNED;
        serve(plane, survey.at_plane);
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

static void pass_barrier(ruda_cpu_unit *units, uint32_t count, Sanitizer *sanitizer) {
    if (sanitizer)
        ruda_sanitizer_pass_barrier(sanitizer);
    for (uint32_t i = 0; i < count; i++)
        if (units[i].wait == RUDA_WAIT_RUDA)
            resume_unit(&units[i]);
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
    uint32_t count = context->dim[0] * context->dim[1] * context->dim[2];
    start_units(args, context, start, units);
    for (PlaneState state; (state = run_planes(units, count, plane_dim, sanitizer)) != PLANE_RETURNED;) {
        if (state == PLANE_SPINNING)
            ruda_cpu_yield();
        else
            pass_barrier(units, count, sanitizer);
    }
}

void ruda_cpu_run_units(const void *args, const ruda_cpu_context *context, ruda_cpu_start start, uint32_t plane_dim) {
    uint32_t count = context->dim[0] * context->dim[1] * context->dim[2];
    ruda_cpu_schedule(args, context, start, plane_dim, ruda_cpu_alloc(context, count * sizeof(ruda_cpu_unit)), NULL);
}
