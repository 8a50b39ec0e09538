// Ends a run whose kernel has faulted and does not return.
#pragma once

#include <pthread.h>
#include <ruda/runtime.h>
#include <semaphore.h>
#include <stdbool.h>

typedef struct {
    ruda_stream *stream;
    pthread_t thread;
    sem_t is_done;
} Watchdog;

// Until it is stopped, it may report a fault on `stream` and end the process. Returns false, having said why, if it
// cannot start.
bool watchdog_start(Watchdog *watchdog, ruda_stream *stream);
void watchdog_stop(Watchdog *watchdog);
