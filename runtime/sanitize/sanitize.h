// The sanitizer's state for one launch, which its files and the scheduler share.
//
// A sanitized launch runs its rudas one after another on one thread. A finding does not depend on that order: two
// accesses race if no barrier, and no release and acquire, puts one before the other.
#ifndef RUDA_SANITIZE_H
#define RUDA_SANITIZE_H

#include "internal.h"

enum { MOST_FINDINGS = 5, SHADOW_BUCKETS = 1 << 12 };

// Advances at each barrier and release.
typedef uint32_t Epoch;

typedef struct {
    const ruda_site *site; // NULL if there has been no access
    uint32_t ruda;
    Epoch epoch;
    uint16_t unit, how; // RUDA_ACCESS_* bits
} Access;

// A set of accesses that are known to be in the past; NULL is the empty one. It is never changed.
typedef struct Past Past;

// What was released to one atomic.
typedef struct {
    Past *to_all, *to_ruda;
    uint32_t ruda;
} Released;

typedef struct {
    const ruda_site *waits_at, *returns_at;
    char *frame;
    Epoch plane_synced;
    Past *past;
    Past *unfenced;  // what its relaxed loads would acquire through a fence
    Released fenced; // what its relaxed stores release, after a fence
} WatchedUnit;

typedef struct {
    bool is_declared, is_new; // is_new: no unit has named it since
    Epoch declared_after;     // that barrier
    Epoch first_named;
} WatchedShared;

typedef struct ShadowPage ShadowPage;

typedef struct {
    ruda_cpu_context context; // first: it is the one that the units are given
    const ruda_sanitized *kernel;
    const void *stack_top;
    uint64_t frame_bytes;
    ruda_cpu_unit *units;
    WatchedUnit *watched;
    WatchedShared *variables;
    uint32_t unit_count, ruda;
    Epoch now, ruda_synced;
    uint64_t searches;
    ShadowPage **pages;

    const ruda_site *found[MOST_FINDINGS][2];
    uint32_t found_count;
    Sink findings;
} Sanitizer;

// cpu/units.c: runs every unit of a ruda to its end. `sanitizer` may be NULL.
void ruda_cpu_schedule(const void *args, const ruda_cpu_context *context, ruda_cpu_start start, uint32_t plane_dim,
                       ruda_cpu_unit *units, Sanitizer *sanitizer);

// sanitize.c
void *ruda_sanitizer_alloc(Sanitizer *s, size_t bytes); // zeroed; it lasts for the launch
// Notes a mistake at `site`, unless one is known for the same two lines. `other` may be NULL, and else ends the
// sentence.
void ruda_sanitizer_found(Sanitizer *s, const ruda_site *site, const ruda_site *other, const char *format, ...)
    PRINTF(4);
// The scheduler is about to let these lanes, or every waiting unit, go on.
void ruda_sanitizer_serve_plane(Sanitizer *s, const ruda_cpu_unit *plane, uint32_t count, uint64_t lanes);
void ruda_sanitizer_pass_barrier(Sanitizer *s);

// order.c
bool ruda_order_is_past(Sanitizer *s, const Access *access, uint32_t unit);
bool ruda_order_is_plainly_past(const Sanitizer *s, const Access *access, uint32_t unit); // with no atomic's help
void ruda_order_meet(Sanitizer *s, uint32_t first, uint32_t count); // those units pool their pasts
void ruda_order_acquire(Sanitizer *s, uint32_t unit, const Released *atomic, unsigned how);
void ruda_order_release(Sanitizer *s, uint32_t unit, Released *atomic, unsigned how);

#endif
