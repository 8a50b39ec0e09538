// Stacks for generated code, whose needs are known, while the caller's thread or fiber may have little room.
#include <sys/mman.h>
#include <ucontext.h>

#include "internal.h"

enum {
    ALWAYS_THERE = 8 << 10,    // as much as a function of the C library may take
    NEVER_TRUSTED = 512 << 10, // a fiber's stack may lie within its thread's, where it seems larger than it is
    LIBRARY_ROOM = 64 << 10,   // for the runtime's own frames
    DRIVER_ROOM = 8 << 20,     // for a driver's compiler too. Pages that are not touched cost nothing
    GUARD_BYTES = 64 << 10,
};

typedef struct Task {
    void (*run)(void *argument);
    void *argument;
} Task;

static _Thread_local Task starting; // makecontext passes only ints

// 0 if this is not the thread's own stack.
static size_t room_left(void) {
    static _Thread_local struct {
        bool is_asked;
        void *low;
        size_t bytes;
    } own;
    pthread_attr_t attributes;
    if (!own.is_asked && pthread_getattr_np(pthread_self(), &attributes) == 0) {
        pthread_attr_getstack(&attributes, &own.low, &own.bytes);
        pthread_attr_destroy(&attributes);
    }
    own.is_asked = true;
    size_t room = (uintptr_t)__builtin_frame_address(0) - (uintptr_t)own.low;
    return room < own.bytes ? room : 0;
}

void ruda_stack_free(Stack *stack) {
    if (stack->memory)
        munmap(stack->memory, stack->bytes);
    *stack = (Stack){0};
}

static bool reserve(Stack *stack, size_t bytes) {
    if (stack->bytes >= bytes)
        return true;
    ruda_stack_free(stack);
    void *memory = mmap(NULL, bytes, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS | MAP_STACK, -1, 0);
    if (memory == MAP_FAILED)
        return false;
    *stack = (Stack){memory, bytes};
    mprotect(memory, GUARD_BYTES, PROT_NONE);
    return true;
}

static void start(void) {
    starting.run(starting.argument);
}

static bool switch_to(const Stack *stack, Task task) {
    ucontext_t here, there;
    if (getcontext(&there) != 0)
        return false;
    there.uc_stack = (stack_t){.ss_sp = stack->memory + GUARD_BYTES, .ss_size = stack->bytes - GUARD_BYTES};
    there.uc_link = &here;
    makecontext(&there, start, 0);
    starting = task;
    return swapcontext(&here, &there) == 0;
}

bool ruda_stack_run(Stack *spare, uint64_t bytes, void (*run)(void *argument), void *argument) {
    if (bytes <= ALWAYS_THERE || (bytes < NEVER_TRUSTED && room_left() >= bytes + LIBRARY_ROOM)) {
        run(argument);
        return true;
    }
    return reserve(spare, round_up(bytes, DRIVER_ROOM) + DRIVER_ROOM) && switch_to(spare, (Task){run, argument});
}
