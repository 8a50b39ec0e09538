// The sanitizer's shadow of memory: who last wrote each word, and who has read it since.
#include <inttypes.h>
#include <string.h>

#include "sanitize/sanitize.h"

enum { WORD_BYTES = 4, PAGE_WORDS = 256 };

// Two readers are enough to show a race with a later writer, who cannot be both.
typedef struct Cell {
    Access write, reads[2];
    Released *released;
    struct Cell *bytes; // one for each byte of the word, once they have been used apart
} Cell;

struct ShadowPage {
    ShadowPage *next;
    uintptr_t number;
    Cell words[PAGE_WORDS];
};

static Cell *word_cell(Sanitizer *s, uintptr_t address) {
    uintptr_t word = address / WORD_BYTES, number = word / PAGE_WORDS;
    ShadowPage **bucket = &s->pages[number % SHADOW_BUCKETS], *page = *bucket;
    while (page && page->number != number)
        page = page->next;
    if (!page) {
        page = ruda_sanitizer_alloc(s, sizeof *page);
        page->number = number;
        page->next = *bucket;
        *bucket = page;
    }
    return &page->words[word % PAGE_WORDS];
}

// Sets `covered` to the bytes that the cell stands for.
static Cell *find_cell(Sanitizer *s, uintptr_t address, uint64_t size, uint64_t *covered) {
    Cell *word = word_cell(s, address);
    *covered = !word->bytes && address % WORD_BYTES == 0 && size >= WORD_BYTES ? WORD_BYTES : 1;
    if (*covered == WORD_BYTES)
        return word;
    if (!word->bytes) {
        Cell *bytes = ruda_sanitizer_alloc(s, WORD_BYTES * sizeof *bytes);
        for (int i = 0; i < WORD_BYTES; i++)
            bytes[i] = *word;
        word->bytes = bytes;
    }
    return &word->bytes[address % WORD_BYTES];
}

static bool is_within(uintptr_t address, const void *start, uint64_t bytes) {
    return address - (uintptr_t)start < bytes;
}

static bool is_shared(const Sanitizer *s, uintptr_t address) {
    const char *start = s->context.shared, *dynamic = s->context.dynamic_shared;
    return is_within(address, start, (uint64_t)(dynamic - start) + s->context.dynamic_shared_bytes);
}

// A unit's variables are in its frame, or on the stack while it runs.
static bool is_private(const Sanitizer *s, uint32_t unit, uintptr_t address) {
    const char *stack = __builtin_frame_address(0);
    return is_within(address, s->watched[unit].frame, s->frame_bytes) ||
           is_within(address, stack, (uintptr_t)s->stack_top - (uintptr_t)stack);
}

static void found_unset(Sanitizer *s, const Access *access, uintptr_t address) {
    const ruda_site *declared = NULL;
    Epoch latest = 0;
    for (uint32_t i = 0; i < s->kernel->shared_count; i++) {
        const ruda_shared_site *shared = &s->kernel->shared[i];
        if (is_within(address, (const char *)s->context.shared + shared->offset, shared->bytes) &&
            s->variables[i].first_named >= latest) {
            declared = shared->site;
            latest = s->variables[i].first_named;
        }
    }
    ruda_sanitizer_found(s, access->site, declared,
                         "unset shared memory: unit %u of ruda %" PRIu32 " reads what no unit has written %s",
                         access->unit, access->ruda, declared ? "to the variable" : "to dynamic shared memory");
}

static bool are_atomic_together(const Access *a, const Access *b) {
    return (a->how & b->how & RUDA_ACCESS_ATOMIC) && (a->ruda == b->ruda || !((a->how | b->how) & RUDA_ACCESS_IN_RUDA));
}

static void check_race(Sanitizer *s, const Access *access, const Access *earlier, uintptr_t address) {
    if (!earlier->site || are_atomic_together(access, earlier) || ruda_order_is_past(s, earlier, access->unit))
        return;
    ruda_sanitizer_found(s, access->site, earlier->site,
                         "data race in %s memory: unit %u of ruda %" PRIu32 " %s what unit %u of ruda %" PRIu32 " %s",
                         is_shared(s, address) ? "shared" : "global", access->unit, access->ruda,
                         access->how & RUDA_ACCESS_WRITE ? "writes" : "reads", earlier->unit, earlier->ruda,
                         earlier->how & RUDA_ACCESS_WRITE ? "wrote" : "read");
}

static void note_read(const Sanitizer *s, Cell *cell, const Access *access) {
    bool replaces_first = !cell->reads[0].site || ruda_order_is_plainly_past(s, &cell->reads[0], access->unit);
    cell->reads[replaces_first ? 0 : 1] = *access;
}

static void access_cell(Sanitizer *s, Cell *cell, const Access *access, uintptr_t address) {
    check_race(s, access, &cell->write, address);
    if (!(access->how & RUDA_ACCESS_WRITE)) {
        note_read(s, cell, access);
        return;
    }
    for (size_t i = 0; i < COUNT_OF(cell->reads); i++)
        check_race(s, access, &cell->reads[i], address);
    cell->write = *access;
    if (!(access->how & RUDA_ACCESS_ATOMIC)) {
        cell->reads[0].site = cell->reads[1].site = NULL;
        cell->released = NULL;
    }
}

// Each ruda has shared memory of its own, though here it lies where the last one's did.
static void forget_other_rudas(const Sanitizer *s, Cell *cell) {
    const Access *any = cell->write.site ? &cell->write : &cell->reads[0];
    if (any->site && any->ruda != s->ruda)
        *cell = (Cell){0};
}

// The units of one phase declare a variable together.
void ruda_sanitize_declare(const ruda_cpu_context *context, uint32_t variable) {
    const Sanitizer *s = (const Sanitizer *)context;
    WatchedShared *own = &s->variables[variable];
    if (!own->is_declared || own->declared_after != s->ruda_synced)
        *own = (WatchedShared){true, true, s->ruda_synced, own->first_named};
}

// Its bytes may be another variable's until it is first named. What earlier phases wrote there then stops counting.
void ruda_sanitize_name(const ruda_cpu_context *context, uint32_t variable) {
    Sanitizer *s = (Sanitizer *)context;
    WatchedShared *own = &s->variables[variable];
    if (!own->is_new)
        return;
    own->is_new = false;
    own->first_named = s->now + 1;
    const ruda_shared_site *shared = &s->kernel->shared[variable];
    uintptr_t start = (uintptr_t)s->context.shared + shared->offset;
    for (uint64_t done = 0, covered = 0; s->ruda_synced && done < shared->bytes; done += covered) {
        Cell *cell = find_cell(s, start + done, shared->bytes - done, &covered);
        if (cell->write.epoch < s->ruda_synced)
            cell->write.site = NULL;
    }
}

static Released *released_to(Sanitizer *s, Cell *cell) {
    if (!cell->released)
        cell->released = ruda_sanitizer_alloc(s, sizeof *cell->released);
    return cell->released;
}

void ruda_sanitize_access(const ruda_cpu_context *context, const ruda_cpu_unit *unit, const ruda_site *site,
                          const void *pointer, uint64_t size, uint32_t how) {
    Sanitizer *s = (Sanitizer *)context;
    Access access = {site, s->ruda, s->now, (uint16_t)(unit - s->units), (uint16_t)how};
    uintptr_t address = (uintptr_t)pointer;
    if (is_private(s, access.unit, address))
        return;
    bool in_shared = is_shared(s, address);
    Released *atomic = NULL;
    for (uint64_t done = 0, covered = 0; done < size; done += covered) {
        Cell *cell = find_cell(s, address + done, size - done, &covered);
        if (in_shared)
            forget_other_rudas(s, cell);
        if (in_shared && (how & RUDA_ACCESS_READ) && !cell->write.site && (done == 0 || !(how & RUDA_ACCESS_PADDED)))
            found_unset(s, &access, address + done);
        if (done == 0 && (how & RUDA_ACCESS_ATOMIC))
            atomic = released_to(s, cell);
        if (done == 0 && atomic && (how & RUDA_ACCESS_READ))
            ruda_order_acquire(s, access.unit, atomic, how);
        access_cell(s, cell, &access, address + done);
    }
    if (atomic && (how & RUDA_ACCESS_WRITE))
        ruda_order_release(s, access.unit, atomic, how);
}
