// Runs independent tasks on several threads.
#pragma once

#include <stddef.h>

typedef void (*ParallelTask)(void *context, size_t index);

// Calls `task` for each index below `count`, on at most `jobs` threads, and waits for them all. The threads have room
// for deep recursion whatever `ulimit -s` says.
void parallel_for(size_t count, unsigned jobs, ParallelTask task, void *context);
