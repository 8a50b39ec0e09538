// A launch under --sanitize: running it, its findings, and the check that all units reach each barrier.
#include <inttypes.h>
#include <stdarg.h>
#include <string.h>

#include "sanitize/sanitize.h"

void *ruda_sanitizer_alloc(Sanitizer *s, size_t bytes) {
    return memset(ruda_cpu_alloc(&s->context, bytes), 0, bytes);
}

void ruda_sanitizer_found(Sanitizer *s, const ruda_site *site, const ruda_site *other, const char *format, ...) {
    for (uint32_t i = 0; i < s->found_count; i++)
        if ((s->found[i][0] == site && s->found[i][1] == other) || (s->found[i][0] == other && s->found[i][1] == site))
            return;
    if (s->found_count == MOST_FINDINGS)
        return;
    char text[ERROR_BYTES];
    va_list args;
    va_start(args, format);
    vsnprintf(text, sizeof text, format, args);
    va_end(args);
    ruda_put(&s->findings, "%s%s:%" PRIu32 ": %s", s->found_count ? "\n" : "", site->file, site->line, text);
    if (other)
        ruda_put(&s->findings, " at %s:%" PRIu32, other->file, other->line);
    ruda_put(&s->findings, ".");
    s->found[s->found_count][0] = site;
    s->found[s->found_count++][1] = other;
}

// ---- What the units tell

static WatchedUnit *watched(const ruda_cpu_context *context, const ruda_cpu_unit *unit) {
    const Sanitizer *s = (const Sanitizer *)context;
    return &s->watched[unit - s->units];
}

// Each ruda has the frames of the one before.
void *ruda_sanitize_frame(const ruda_cpu_context *context, const ruda_cpu_unit *unit, uint64_t bytes) {
    Sanitizer *s = (Sanitizer *)context;
    WatchedUnit *own = watched(context, unit);
    if (!own->frame)
        own->frame = ruda_cpu_alloc(&s->context, bytes);
    s->frame_bytes = bytes;
    return own->frame;
}

void ruda_sanitize_wait(const ruda_cpu_context *context, const ruda_cpu_unit *unit, const ruda_site *site) {
    watched(context, unit)->waits_at = site;
}

void ruda_sanitize_return(const ruda_cpu_context *context, const ruda_cpu_unit *unit, const ruda_site *site) {
    watched(context, unit)->returns_at = site;
}

void ruda_sanitize_alignment(const ruda_cpu_context *context, const ruda_cpu_unit *unit, const ruda_site *site,
                             const void *address, uint64_t align) {
    Sanitizer *s = (Sanitizer *)context;
    if ((uintptr_t)address % align)
        ruda_sanitizer_found(s, site, NULL,
                             "misaligned access: unit %td of ruda %" PRIu32 " uses an address that is %" PRIu64
                             " past a multiple of %" PRIu64 " bytes",
                             unit - s->units, s->ruda, (uintptr_t)address % align, align);
}

// ---- Barriers and plane operations

static void found_absent(Sanitizer *s, const char *what, uint32_t present, uint32_t absent) {
    bool has_returned = s->units[absent].wait == RUDA_WAIT_NOTHING;
    const WatchedUnit *away = &s->watched[absent];
    ruda_sanitizer_found(s, s->watched[present].waits_at, has_returned ? away->returns_at : away->waits_at,
                         "divergent %s: unit %" PRIu32 " of ruda %" PRIu32 " is here, but unit %" PRIu32 " %s", what,
                         present, s->ruda, absent, has_returned ? "has returned" : "waits");
}

void ruda_sanitizer_serve_plane(Sanitizer *s, const ruda_cpu_unit *plane, uint32_t count, uint64_t lanes) {
    uint32_t first = (uint32_t)(plane - s->units), leader = (uint32_t)__builtin_ctzll(lanes);
    if (plane[leader].wait == RUDA_WAIT_MEET)
        return;
    for (uint32_t lane = 0; lane < count; lane++) {
        if (!(lanes >> lane & 1) || plane[lane].site != plane[leader].site) {
            found_absent(s, "plane operation", first + leader, first + lane);
            break;
        }
    }
    if (plane[leader].wait != RUDA_WAIT_PLANE)
        return;
    ruda_order_meet(s, first, count);
    for (uint32_t lane = 0; lane < count; lane++)
        s->watched[first + lane].plane_synced = s->now;
}

// The units at the earliest barrier are the ones that the others missed.
void ruda_sanitizer_pass_barrier(Sanitizer *s) {
    const ruda_cpu_unit *units = s->units;
    uint32_t leader = 0;
    for (uint32_t i = 0; i < s->unit_count; i++)
        if (units[i].wait == RUDA_WAIT_RUDA &&
            (units[leader].wait != RUDA_WAIT_RUDA || units[i].site < units[leader].site))
            leader = i;
    for (uint32_t i = 0; i < s->unit_count; i++) {
        if (units[i].wait != RUDA_WAIT_RUDA || units[i].site != units[leader].site) {
            found_absent(s, "barrier", leader, i);
            break;
        }
    }
    ruda_order_meet(s, 0, s->unit_count);
    s->ruda_synced = s->now;
}

// ---- The launch

static void run_ruda(Sanitizer *s, const void *args) {
    s->ruda_synced = 0;
    memset(s->variables, 0, s->kernel->shared_count * sizeof *s->variables);
    for (uint32_t i = 0; i < s->unit_count; i++)
        s->watched[i] = (WatchedUnit){.frame = s->watched[i].frame};
    ruda_cpu_schedule(args, &s->context, s->kernel->start, s->kernel->plane_dim, s->units, s);
    s->ruda++;
}

void ruda_sanitize_run(const void *args, const ruda_cpu_context *context, const ruda_sanitized *kernel,
                       ruda_report *report) {
    if (context->pos[0] || context->pos[1] || context->pos[2])
        return;
    char text[ERROR_BYTES] = "";
    Sanitizer s = {
        .context = *context,
        .kernel = kernel,
        .stack_top = __builtin_frame_address(0),
        .unit_count = context->dim[0] * context->dim[1] * context->dim[2],
        .findings = {.text = text, .size = sizeof text},
    };
    s.units = ruda_sanitizer_alloc(&s, s.unit_count * sizeof *s.units);
    s.watched = ruda_sanitizer_alloc(&s, s.unit_count * sizeof *s.watched);
    s.variables = ruda_sanitizer_alloc(&s, kernel->shared_count * sizeof *s.variables);
    s.pages = (ShadowPage **)ruda_sanitizer_alloc(&s, SHADOW_BUCKETS * sizeof *s.pages);
    uint32_t *pos = s.context.pos;
    for (pos[2] = 0; pos[2] < context->count[2]; pos[2]++)
        for (pos[1] = 0; pos[1] < context->count[1]; pos[1]++)
            for (pos[0] = 0; pos[0] < context->count[0]; pos[0]++)
                run_ruda(&s, args);
    if (s.found_count)
        ruda_report_findings(report, text);
}
