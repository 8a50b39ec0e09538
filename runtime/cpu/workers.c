// Running a launch on the CPU's cores.
//
// The thread that launches starts on the rudas at once, and wakes helpers, which join while there are rudas left. It
// waits only for those that joined, so a tiny launch waits for nobody. Workers claim runs of rudas in their order and
// finish each ruda before the next: the earliest unfinished ruda is always running, so waiting for one cannot deadlock.
#include <sched.h>
#include <semaphore.h>
#include <setjmp.h>
#include <signal.h>
#include <stdlib.h>
#include <unistd.h>

#include "internal.h"

enum { FRAME_ALIGNMENT = 64, CACHE_LINE = 64, SMALLEST_FRAME_BLOCK = 64 << 10 };

// A run should take about this long: claiming then costs little, and rudas that wait for each other go one at a time.
enum { SHORT_RUN_NANOSECONDS = 10000, LONG_RUN_NANOSECONDS = 40000 };

// One launch. It lives on the stack of the thread that made it.
typedef struct Job {
    _Alignas(CACHE_LINE) _Atomic(uint64_t) next_ruda;
    _Alignas(CACHE_LINE) struct Job *next;
    ruda_cpu_entry entry;
    const Launch *launch;
    uint64_t rudas, seed;
    StartOrder order;
    uint32_t static_shared_bytes, stack_bytes;
    unsigned cores;
    atomic_bool failed;
    bool owner_waits; // this and `helpers` are under the pool's lock
    unsigned helpers;
    sem_t finished;
} Job;

typedef struct FrameBlock {
    struct FrameBlock *older;
    size_t bytes;
    _Alignas(FRAME_ALIGNMENT) char memory[];
} FrameBlock;

// The memory with which one thread runs rudas.
typedef struct Worker {
    ruda_cpu_context context;
    struct Worker *next;
    Job *job;
    jmp_buf abandon;
    Stack stack;
    FrameBlock *frames;
    size_t frames_used;
    _Alignas(SHARED_ALIGNMENT) char shared[];
} Worker;

struct Pool {
    pthread_mutex_t lock;
    sem_t wake; // not a condition variable, which can block a forked child for ever
    pid_t process;
    size_t worker_bytes;
    Job *jobs;
    Worker *spare_workers;
    StartOrder order;
    uint64_t launches;
    bool closing;
    unsigned cores, started, asleep;
    pthread_t threads[];
};

static _Thread_local Worker *running;

static void free_frames(FrameBlock *block) {
    while (block) {
        FrameBlock *older = block->older;
        free(block);
        block = older;
    }
}

static _Noreturn void abandon(Worker *worker) {
    worker->job->failed = true;
    longjmp(worker->abandon, 1);
}

static void grow_frames(Worker *worker, uint64_t bytes) {
    size_t size = max_u64(bytes, worker->frames ? 2 * worker->frames->bytes : SMALLEST_FRAME_BLOCK);
    FrameBlock *block = aligned_alloc(FRAME_ALIGNMENT, sizeof *block + size);
    if (!block)
        abandon(worker);
    block->older = worker->frames;
    block->bytes = size;
    worker->frames = block;
    worker->frames_used = 0;
}

void *ruda_cpu_alloc(const ruda_cpu_context *context, uint64_t bytes) {
    Worker *worker = context->worker;
    if (bytes > INT64_MAX)
        abandon(worker);
    bytes = round_up(bytes, FRAME_ALIGNMENT);
    if (!worker->frames || bytes > worker->frames->bytes - worker->frames_used)
        grow_frames(worker, bytes);
    void *memory = worker->frames->memory + worker->frames_used;
    worker->frames_used += bytes;
    return memory;
}

void ruda_cpu_yield(void) {
    if (running && running->job->failed)
        abandon(running); // the ruda waited for may never finish
    sched_yield();
}

static void run_consecutive(Worker *worker, uint64_t first, uint64_t count) {
    const Job *job = worker->job;
    ruda_cpu_context *context = &worker->context;
    uint32_t *pos = context->pos;
    uint64_t row = first / context->count[0];
    pos[0] = (uint32_t)(first % context->count[0]);
    pos[1] = (uint32_t)(row % context->count[1]);
    pos[2] = (uint32_t)(row / context->count[1]);
    while (count--) {
        worker->frames_used = 0;
        job->entry(job->launch->args, context);
        for (int axis = 0; axis < 3 && ++pos[axis] == context->count[axis]; axis++)
            pos[axis] = 0;
    }
}

static void run_rudas(Worker *worker, uint64_t first, uint64_t count) {
    const Job *job = worker->job;
    if (job->order == ORDER_RISING) {
        run_consecutive(worker, first, count);
        return;
    }
    for (uint64_t turn = first; turn < first + count; turn++)
        run_consecutive(worker, ruda_order_at(job->order, turn, job->rudas, job->seed), 1);
}

static uint64_t next_run_length(uint64_t length, uint64_t nanoseconds) {
    if (nanoseconds < SHORT_RUN_NANOSECONDS)
        return 2 * length;
    return nanoseconds > LONG_RUN_NANOSECONDS ? divide_up(length, 2) : length;
}

static void claim_rudas(Worker *worker) {
    Job *job = worker->job;
    if (job->cores == 1) {
        run_rudas(worker, 0, job->rudas);
        return;
    }
    uint64_t length = 1, before = ruda_nanoseconds();
    while (!job->failed) {
        uint64_t first = atomic_fetch_add_explicit(&job->next_ruda, length, memory_order_relaxed);
        if (first >= job->rudas)
            return;
        length = min_u64(length, job->rudas - first);
        run_rudas(worker, first, length);
        uint64_t now = ruda_nanoseconds(), fair_share = (job->rudas - first - length) / job->cores;
        length = max_u64(1, min_u64(next_run_length(length, now - before), fair_share / 2));
        before = now;
    }
}

static void run_until_abandoned(void *argument) {
    Worker *worker = argument;
    if (setjmp(worker->abandon) == 0)
        claim_rudas(worker);
}

static void work(Worker *worker, Job *job) {
    const Launch *launch = job->launch;
    worker->job = job;
    worker->context = (ruda_cpu_context){
        .count = {launch->count.x, launch->count.y, launch->count.z},
        .dim = {launch->dim.x, launch->dim.y, launch->dim.z},
        .dynamic_shared_bytes = launch->shared_bytes,
        .shared = worker->shared,
        .dynamic_shared = worker->shared + round_up(job->static_shared_bytes, SHARED_ALIGNMENT),
        .worker = worker,
    };
    running = worker;
    if (!ruda_stack_run(&worker->stack, job->stack_bytes, run_until_abandoned, worker))
        job->failed = true;
    running = NULL;
    if (worker->frames) {
        free_frames(worker->frames->older);
        worker->frames->older = NULL;
    }
}

// The functions from here to `help` need the pool's lock.
static Worker *take_worker(Pool *pool) {
    Worker *worker = pool->spare_workers;
    if (worker) {
        pool->spare_workers = worker->next;
        return worker;
    }
    worker = aligned_alloc(SHARED_ALIGNMENT, pool->worker_bytes);
    if (worker)
        *worker = (Worker){0};
    return worker;
}

static void return_worker(Pool *pool, Worker *worker) {
    worker->next = pool->spare_workers;
    pool->spare_workers = worker;
}

static bool has_rudas_left(const Job *job) {
    return !job->failed && atomic_load_explicit(&job->next_ruda, memory_order_relaxed) < job->rudas;
}

static void *helper_main(void *argument);

// A helper takes none of the program's signals. If it cannot start, the others do its share.
static void start_helper(Pool *pool) {
    sigset_t all, before;
    sigfillset(&all);
    pthread_sigmask(SIG_SETMASK, &all, &before);
    if (pthread_create(&pool->threads[pool->started], NULL, helper_main, pool) == 0)
        pool->started++;
    pthread_sigmask(SIG_SETMASK, &before, NULL);
}

static void call_helper(Pool *pool) {
    if (pool->asleep) {
        pool->asleep--;
        sem_post(&pool->wake);
    } else if (pool->started + 1 < pool->cores) {
        start_helper(pool);
    }
}

// Each helper that finds work calls two more, so that the launching thread pays for one.
static bool help(Pool *pool) {
    Job *job = pool->jobs;
    while (job && !has_rudas_left(job))
        job = job->next;
    Worker *worker = job ? take_worker(pool) : NULL;
    if (!worker)
        return false;
    job->helpers++;
    call_helper(pool);
    call_helper(pool);
    pthread_mutex_unlock(&pool->lock);
    work(worker, job);
    pthread_mutex_lock(&pool->lock);
    return_worker(pool, worker);
    if (--job->helpers == 0 && job->owner_waits)
        sem_post(&job->finished);
    return true;
}

static void wait_for(sem_t *semaphore) {
    while (sem_wait(semaphore) != 0)
        ; // a signal interrupted it
}

static void *helper_main(void *argument) {
    Pool *pool = argument;
    pthread_mutex_lock(&pool->lock);
    while (!pool->closing) {
        if (help(pool))
            continue;
        pool->asleep++;
        pthread_mutex_unlock(&pool->lock);
        wait_for(&pool->wake);
        pthread_mutex_lock(&pool->lock);
    }
    pthread_mutex_unlock(&pool->lock);
    return NULL;
}

static void publish(Pool *pool, Job *job) {
    sem_init(&job->finished, 0, 0);
    job->next = pool->jobs;
    pool->jobs = job;
    call_helper(pool);
}

// Takes the job off the list, and lets go of the lock while its helpers finish.
static void withdraw(Pool *pool, Job *job) {
    Job **link = &pool->jobs;
    while (*link != job)
        link = &(*link)->next;
    *link = job->next;
    if (job->helpers) {
        job->owner_waits = true;
        pthread_mutex_unlock(&pool->lock);
        wait_for(&job->finished);
        pthread_mutex_lock(&pool->lock);
    }
    sem_destroy(&job->finished);
}

bool ruda_pool_run(Pool *pool, const ruda_function *function, const Launch *launch) {
    Job job = {.entry = launch->cpu_entry,
               .launch = launch,
               .order = pool->order,
               .static_shared_bytes = function->static_shared_bytes,
               .stack_bytes = function->stack_bytes};
    job.rudas = (uint64_t)launch->count.x * launch->count.y * launch->count.z;
    job.cores = (unsigned)min_u64(pool->cores, job.rudas);

    pthread_mutex_lock(&pool->lock);
    job.seed = pool->launches++;
    Worker *worker = take_worker(pool);
    if (worker) {
        if (job.cores > 1)
            publish(pool, &job);
        pthread_mutex_unlock(&pool->lock);
        work(worker, &job);
        pthread_mutex_lock(&pool->lock);
        return_worker(pool, worker);
        if (job.cores > 1)
            withdraw(pool, &job);
    }
    pthread_mutex_unlock(&pool->lock);
    return worker && !job.failed;
}

Pool *ruda_pool_create(unsigned cores, size_t shared_bytes, StartOrder order) {
    Pool *pool = calloc(1, sizeof *pool + cores * sizeof *pool->threads);
    if (!pool)
        return NULL;
    pthread_mutex_init(&pool->lock, NULL);
    sem_init(&pool->wake, 0, 0);
    pool->process = getpid();
    pool->cores = cores;
    pool->order = order;
    // Aligning the dynamic part can leave a gap.
    pool->worker_bytes = sizeof(Worker) + round_up(shared_bytes, SHARED_ALIGNMENT) + SHARED_ALIGNMENT;
    return pool;
}

// A forked child has none of its parent's threads.
static void stop_helpers(Pool *pool) {
    pthread_mutex_lock(&pool->lock);
    pool->closing = true;
    unsigned started = pool->process == getpid() ? pool->started : 0;
    pthread_mutex_unlock(&pool->lock);
    for (unsigned i = 0; i < started; i++)
        sem_post(&pool->wake);
    for (unsigned i = 0; i < started; i++)
        pthread_join(pool->threads[i], NULL);
}

void ruda_pool_destroy(Pool *pool) {
    stop_helpers(pool);
    while (pool->spare_workers) {
        Worker *worker = take_worker(pool);
        free_frames(worker->frames);
        ruda_stack_free(&worker->stack);
        free(worker);
    }
    sem_destroy(&pool->wake);
    pthread_mutex_destroy(&pool->lock);
    free(pool);
}
