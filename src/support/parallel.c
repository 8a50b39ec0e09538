// Threads that take task numbers from one counter until none is left.
#include "support/parallel.h"

#include <pthread.h>
#include <stdatomic.h>

enum { MAX_THREADS = 256, STACK_BYTES = 256 << 20 }; // address space: only the pages touched are memory

typedef struct {
    ParallelTask task;
    void *context;
    size_t count;
    atomic_size_t next;
} Queue;

static void *drain(void *argument) {
    Queue *queue = argument;
    for (size_t index = queue->next++; index < queue->count; index = queue->next++)
        queue->task(queue->context, index);
    return NULL;
}

void parallel_for(size_t count, unsigned jobs, ParallelTask task, void *context) {
    Queue queue = {.task = task, .context = context, .count = count};
    pthread_attr_t attributes;
    pthread_attr_init(&attributes);
    pthread_attr_setstacksize(&attributes, STACK_BYTES);
    pthread_t threads[MAX_THREADS];
    size_t started = 0;
    while (started < jobs && started < count && started < MAX_THREADS &&
           pthread_create(&threads[started], &attributes, drain, &queue) == 0)
        started++;
    pthread_attr_destroy(&attributes);
    for (size_t i = 0; i < started; i++)
        pthread_join(threads[i], NULL);
    drain(&queue); // anything is left only if the system refused every thread
}
