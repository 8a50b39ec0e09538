// Makes one allocation, thread or driver call fail, and counts the heap's blocks. The linker's --wrap puts this
// between the runtime and libc.
#pragma once

#include <stdbool.h>
#include <stddef.h>

// Lets `turn` chances pass and fails the next; -1 fails none. Check allocates too: assert nothing meanwhile.
void fail_at(int turn);
bool failure_is_due(void);
bool failure_happened(void); // since fail_at

long heap_blocks(void);

// Zeroed memory that is neither counted, failed nor freed.
void *permanent(size_t bytes);
