// A failed check does not stop a kernel: a bad load gives 0, on which a loop may never end. No device can cancel a
// launch, but ending the process does, and a run that has faulted would save nothing anyway.
#include "run/watchdog.h"

#include "driver/options.h"

#include <string.h>
#include <time.h>
#include <unistd.h>

// A kernel gets two seconds to end by itself, which keeps what it printed. They are counted in ticks, so that time
// spent stopped in a debugger counts little.
enum { TICK_NANOSECONDS = 100000000, TICKS_OF_GRACE = 20, SECOND = 1000000000 };

static bool is_done_within_tick(Watchdog *watchdog) {
    struct timespec deadline;
    clock_gettime(CLOCK_MONOTONIC, &deadline);
    deadline.tv_nsec += TICK_NANOSECONDS;
    deadline.tv_sec += deadline.tv_nsec / SECOND;
    deadline.tv_nsec %= SECOND;
    return sem_clockwait(&watchdog->is_done, CLOCK_MONOTONIC, &deadline) == 0;
}

static void *watch(void *context) {
    Watchdog *watchdog = context;
    for (int ticks = 0; !is_done_within_tick(watchdog);) {
        if (ruda_stream_peek(watchdog->stream) == RUDA_OK || ++ticks < TICKS_OF_GRACE)
            continue;
        misuse("%s", ruda_last_error());
        misuse("the run was stopped, since the kernel went on after that fault");
        _exit(EXIT_PROGRAM_ERROR); // exit's handlers would wait for the device
    }
    return NULL;
}

bool watchdog_start(Watchdog *watchdog, ruda_stream *stream) {
    watchdog->stream = stream;
    sem_init(&watchdog->is_done, 0, 0);
    int error = pthread_create(&watchdog->thread, NULL, watch, watchdog);
    return !error || misuse("cannot watch for faults: %s", strerror(error));
}

void watchdog_stop(Watchdog *watchdog) {
    sem_post(&watchdog->is_done);
    pthread_join(watchdog->thread, NULL);
    sem_destroy(&watchdog->is_done);
}
