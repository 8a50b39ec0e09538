// Running a launch on the CPU's cores.
//
// The thread that launches starts on the rudas at once. Unless it expects to be done soon, it wakes helpers, which join
// while there are rudas left; it waits only for those that joined. Workers claim runs of rudas in their order and
// finish each ruda before the next: the earliest unfinished ruda is always running, so waiting for one cannot deadlock.
#include <sched.h>
#include <semaphore.h>
#include <setjmp.h>
#include <signal.h>
#include <stdlib.h>

#include "internal.h"

enum { FRAME_ALIGNMENT = 64, CACHE_LINE = 64, SMALLEST_FRAME_BLOCK = 64 << 10 };

// A run should take about this long: claiming then costs little, and rudas that wait for each other go one at a time.
enum { SHORT_RUN_NANOSECONDS = 10000, LONG_RUN_NANOSECONDS = 40000 };

// Less work than this is over before a helper has woken.
enum { SHARED_JOB_NANOSECONDS = 40000 };
// With so many rudas for each thread, little is lost by timing the first alone.
enum { MANY_RUDAS = 16 };

// One launch. It lives on the stack of the thread that made it.
typedef struct Job {
    _Alignas(CACHE_LINE) _Atomic(uint64_t) next_ruda;
    _Alignas(CACHE_LINE) struct Job *next;
    Pool *pool;
    const Launch *launch;
    uint64_t rudas, seed;
    uint32_t static_shared_bytes, stack_bytes;
    unsigned cores;
    bool is_published; // helpers may join; set before any does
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
    uint32_t following;
    uint64_t ruda_nanoseconds; // the mean in this job
    _Alignas(SHARED_ALIGNMENT) char shared[];
} Worker;

struct Pool {
    pthread_mutex_t lock;
    sem_t wake; // not a condition variable, which can block a forked child for ever
    Pool *next;
    size_t worker_bytes;
    Job *jobs;
    Worker *spare_workers;
    CpuSettings settings;
    uint64_t launches;
    bool closing;
    unsigned started, asleep;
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

static void ask_for_help(Job *job);

void ruda_cpu_yield(void) {
    if (running && running->job->failed)
        abandon(running); // the ruda waited for may never finish
    if (running)
        ask_for_help(running->job);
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
    while (count > 0) {
        uint32_t offered = (uint32_t)min_u64(count, context->count[0] - pos[0]) - 1;
        worker->following = offered;
        worker->frames_used = 0;
        job->launch->cpu_entry(job->launch->args, context);
        pos[0] += offered - worker->following;
        count -= 1 + offered - worker->following;
        for (int axis = 0; axis < 3 && ++pos[axis] == context->count[axis]; axis++)
            pos[axis] = 0;
    }
}

static void run_rudas(Worker *worker, uint64_t first, uint64_t count) {
    const Job *job = worker->job;
    StartOrder order = job->pool->settings.order;
    if (order == ORDER_RISING) {
        run_consecutive(worker, first, count);
        return;
    }
    for (uint64_t turn = first; turn < first + count; turn++)
        run_consecutive(worker, ruda_order_at(order, turn, job->rudas, job->seed), 1);
}

static uint64_t next_run_length(uint64_t length, uint64_t nanoseconds) {
    if (nanoseconds < SHORT_RUN_NANOSECONDS)
        return 2 * length;
    return nanoseconds > LONG_RUN_NANOSECONDS ? divide_up(length, 2) : length;
}

static bool is_worth_sharing(uint64_t rudas, uint64_t ruda_nanoseconds) {
    return ruda_nanoseconds > SHARED_JOB_NANOSECONDS / rudas;
}

static void claim_rudas(Worker *worker) {
    Job *job = worker->job;
    if (job->cores == 1) {
        run_rudas(worker, 0, job->rudas);
        return;
    }
    uint64_t length = 1, done = 0, start = ruda_nanoseconds(), before = start;
    while (!job->failed) {
        uint64_t first = atomic_fetch_add_explicit(&job->next_ruda, length, memory_order_relaxed);
        if (first >= job->rudas)
            return;
        length = min_u64(length, job->rudas - first);
        run_rudas(worker, first, length);
        uint64_t now = ruda_nanoseconds(), left = job->rudas - first - length;
        done += length;
        worker->ruda_nanoseconds = divide_up(now - start, done);
        if (left > 1 && now - start > SHORT_RUN_NANOSECONDS && is_worth_sharing(left, worker->ruda_nanoseconds))
            ask_for_help(job);
        length = max_u64(1, min_u64(next_run_length(length, now - before), left / job->cores / 2));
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
        .following = &worker->following,
        .level = job->pool->settings.level,
    };
    worker->ruda_nanoseconds = 0;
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
    } else if (pool->started + 1 < pool->settings.threads) {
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

static void ask_for_help(Job *job) {
    if (job->is_published || job->cores == 1)
        return;
    Pool *pool = job->pool;
    job->is_published = true;
    sem_init(&job->finished, 0, 0);
    pthread_mutex_lock(&pool->lock);
    job->next = pool->jobs;
    pool->jobs = job;
    call_helper(pool);
    pthread_mutex_unlock(&pool->lock);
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

// A kernel's rudas take longer in some launches than in others, so a long time is forgotten only by degrees.
static void work_as_owner(Worker *worker, Job *job, ruda_function *function) {
    uint64_t expected = atomic_load_explicit(&function->ruda_nanoseconds, memory_order_relaxed);
    if (expected ? is_worth_sharing(job->rudas, expected) : job->rudas < (uint64_t)MANY_RUDAS * job->cores)
        ask_for_help(job);
    work(worker, job);
    if (worker->ruda_nanoseconds)
        atomic_store_explicit(&function->ruda_nanoseconds, max_u64(worker->ruda_nanoseconds, expected - (expected / 4)),
                              memory_order_relaxed);
}

bool ruda_pool_run(Pool *pool, ruda_function *function, const Launch *launch) {
    Job job = {.pool = pool,
               .launch = launch,
               .static_shared_bytes = function->static_shared_bytes,
               .stack_bytes = function->stack_bytes};
    job.rudas = (uint64_t)launch->count.x * launch->count.y * launch->count.z;
    job.cores = (unsigned)min_u64(pool->settings.threads, job.rudas);

    pthread_mutex_lock(&pool->lock);
    job.seed = pool->launches++;
    Worker *worker = take_worker(pool);
    if (worker) {
        pthread_mutex_unlock(&pool->lock);
        work_as_owner(worker, &job, function);
        pthread_mutex_lock(&pool->lock);
        return_worker(pool, worker);
        if (job.is_published)
            withdraw(pool, &job);
    }
    pthread_mutex_unlock(&pool->lock);
    return worker && !job.failed;
}

// Every pool, so that none is forked while a helper has it locked.
static pthread_mutex_t pools_lock = PTHREAD_MUTEX_INITIALIZER;
static Pool *pools;

static void lock_pools(void) {
    pthread_mutex_lock(&pools_lock);
    for (Pool *pool = pools; pool; pool = pool->next)
        pthread_mutex_lock(&pool->lock);
}

static void unlock_pools(void) {
    for (Pool *pool = pools; pool; pool = pool->next)
        pthread_mutex_unlock(&pool->lock);
    pthread_mutex_unlock(&pools_lock);
}

// A forked child has none of its parent's helpers, and starts its own only if the parent had not.
static void forget_helpers(void) {
    for (Pool *pool = pools; pool; pool = pool->next) {
        pool->settings.threads = pool->started ? 1 : pool->settings.threads;
        pool->started = pool->asleep = 0;
        pool->jobs = NULL;
    }
    unlock_pools();
}

static void watch_for_forks(void) {
    pthread_atfork(lock_pools, unlock_pools, forget_helpers);
}

static void enlist(Pool *pool) {
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, watch_for_forks);
    pthread_mutex_lock(&pools_lock);
    pool->next = pools;
    pools = pool;
    pthread_mutex_unlock(&pools_lock);
}

static void delist(const Pool *pool) {
    pthread_mutex_lock(&pools_lock);
    Pool **link = &pools;
    while (*link != pool)
        link = &(*link)->next;
    *link = pool->next;
    pthread_mutex_unlock(&pools_lock);
}

Pool *ruda_pool_create(CpuSettings settings, size_t shared_bytes) {
    Pool *pool = calloc(1, sizeof *pool + settings.threads * sizeof *pool->threads);
    if (!pool)
        return NULL;
    pthread_mutex_init(&pool->lock, NULL);
    sem_init(&pool->wake, 0, 0);
    pool->settings = settings;
    // Aligning the dynamic part can leave a gap.
    pool->worker_bytes = sizeof(Worker) + round_up(shared_bytes, SHARED_ALIGNMENT) + SHARED_ALIGNMENT;
    enlist(pool);
    return pool;
}

static void stop_helpers(Pool *pool) {
    pthread_mutex_lock(&pool->lock);
    pool->closing = true;
    unsigned started = pool->started;
    pthread_mutex_unlock(&pool->lock);
    for (unsigned i = 0; i < started; i++)
        sem_post(&pool->wake);
    for (unsigned i = 0; i < started; i++)
        pthread_join(pool->threads[i], NULL);
}

void ruda_pool_destroy(Pool *pool) {
    stop_helpers(pool);
    delist(pool);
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
