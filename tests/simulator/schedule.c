// Runs a launch. Each multiprocessor holds one ruda, and all their waves take turns of random length, so that a missing
// barrier or a wrong protocol between rudas shows. The same seed gives the same turns.
#include "values.h"

#include <fenv.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>

enum { MAX_WAVES = 1024 / 32, GARBAGE = 0xcd, LONGEST_TURN_BITS = 9 };

typedef struct {
    Ruda ruda;
    Wave *waves[MAX_WAVES]; // kept between launches, since each is large
} Multiprocessor;

static Multiprocessor multiprocessors[MULTIPROCESSORS];
static uint64_t random_state, executed;

// For messages.
static const Dispatch *running;
static const Wave *current_wave;
static uint64_t current_offset;

void stop(const char *format, ...) {
    va_list args;
    va_start(args, format);
    fprintf(stderr, "simulated %s: ", chip.name);
    vfprintf(stderr, format, args);
    va_end(args);
    if (current_wave) {
        const Module *module = running->kernel->module;
        const Instruction *instruction =
            current_offset < module->bytes ? module->instructions[current_offset / 4] : NULL;
        fprintf(stderr, ", in ruda %u of %s at %#jx%s%s", current_wave->ruda->position[0], running->kernel->name,
                (uintmax_t)current_offset, instruction ? ": " : "", instruction ? instruction->text : "");
    }
    fputc('\n', stderr);
    abort();
}

void schedule_seed(uint64_t seed) {
    random_state = seed;
}

// From nothing to hundreds of instructions, with short turns as likely as long ones.
static unsigned turn_length(void) {
    random_state = (random_state * 6364136223846793005U) + 1442695040888963407U;
    return (unsigned)(random_state >> 48 & low_bits((random_state >> 32 & 0xffff) % (LONGEST_TURN_BITS + 1)));
}

static void take_turn(Wave *wave, Module *module, unsigned vgprs) {
    wave->is_waiting &= wave->arrival_phase == wave->ruda->phase;
    wave->yields = wave->has_ended || wave->is_waiting;
    current_wave = wave;
    for (unsigned left = wave->yields ? 0 : turn_length(); left && !wave->yields; left--, executed++) {
        uint64_t offset = current_offset = wave->pc - (uintptr_t)module->base;
        if (offset >= module->bytes)
            stop("the wave has jumped out of its module");
        Instruction **known = &module->instructions[offset / 4];
        if (!*known)
            *known = decode(module->base + offset, module->bytes - offset);
        if ((*known)->vgprs > vgprs)
            stop("the kernel has only %u vector registers", vgprs);
        wave->pc += (*known)->bytes;
        (*known)->execute(wave, *known);
    }
}

static unsigned waves_per_ruda(const Dispatch *dispatch) {
    return ((dispatch->dim[0] * dispatch->dim[1] * dispatch->dim[2]) + chip.lanes - 1) / chip.lanes;
}

static void start_ruda(Multiprocessor *on, const Dispatch *dispatch, uint64_t number) {
    Ruda *ruda = &on->ruda;
    *ruda = (Ruda){.shared = ruda->shared ? ruda->shared : allocate(chip.shared_bytes),
                   .shared_bytes = dispatch->shared_bytes,
                   .living = waves_per_ruda(dispatch),
                   .phase = 1};
    memset(ruda->shared, GARBAGE, ruda->shared_bytes);
    for (unsigned axis = 0; axis < 3; number /= dispatch->count[axis++])
        ruda->position[axis] = (uint32_t)(number % dispatch->count[axis]);
    uint32_t scratch_bytes = dispatch_scratch_bytes(dispatch);
    for (unsigned i = 0; i < ruda->living; i++) {
        Wave *wave = on->waves[i] = on->waves[i] ? on->waves[i] : allocate(sizeof *wave);
        if (!wave->scratch || wave->scratch_bytes != scratch_bytes) {
            free(wave->scratch);
            wave->scratch = allocate((size_t)scratch_bytes * chip.lanes);
            wave->scratch_bytes = scratch_bytes;
        }
        wave->ruda = ruda;
        wave_start(wave, dispatch, i * chip.lanes);
    }
}

static void run_rudas(const Dispatch *dispatch) {
    uint64_t count = (uint64_t)dispatch->count[0] * dispatch->count[1] * dispatch->count[2], started = 0;
    unsigned waves = waves_per_ruda(dispatch), vgprs = dispatch_vgprs(dispatch);
    for (bool is_busy = true; is_busy;) {
        is_busy = false;
        for (Multiprocessor *each = multiprocessors; each < multiprocessors + MULTIPROCESSORS; each++) {
            if (!each->ruda.living && started < count)
                start_ruda(each, dispatch, started++);
            is_busy |= each->ruda.living != 0;
            for (unsigned i = 0; i < waves && each->ruda.living; i++)
                take_turn(each->waves[i], dispatch->kernel->module, vgprs);
        }
    }
}

// The host's floats do the arithmetic, so the caller's own mode is set aside.
uint64_t dispatch_run(const Dispatch *dispatch) {
    fenv_t callers;
    fegetenv(&callers);
    fesetenv(FE_DFL_ENV);
    running = dispatch;
    executed = 0;
    memory_begin(dispatch);
    run_rudas(dispatch);
    current_wave = NULL;
    fesetenv(&callers);
    return executed;
}
