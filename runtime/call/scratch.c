// Scratch memory for host fns.
//
// A stream runs its calls in order, so each can reuse the memory of the one before: a call bumps through an arena,
// which gains blocks until it holds the largest call. Nothing then is allocated, and a captured graph gets no extra
// node.
//
// A graph may be replayed at any time on any stream. So each capture has a workspace of its own, which is set up
// outside the graph. It lasts until the stream is released, or the driver says that the graph is gone.
#include <inttypes.h>
#include <stdlib.h>

#include "internal.h"

enum { SMALLEST_BLOCK = 64 << 10, LARGEST_DOUBLED = 2 << 20, SIZES_PER_DOUBLING = 16 };

#define MAX_SCRATCH_BYTES (UINT64_C(1) << 56)

typedef struct Block {
    struct Block *next;
    char *memory;
    uint64_t bytes;
    uint64_t start;            // of an arena's block: the bytes of those before it
    uint64_t key, asked_bytes; // of a kept block
} Block;

struct Workspace {
    Workspace *next;
    bool captured;
    uint64_t capture;
    sem_t *graph_ended; // NULL if the driver does not tell
    Block *arena;       // the last block first
    uint64_t used;      // counted through the arena's blocks, with any ends that were too short to use
    Block *kept;
    Block *outgrown; // the current call, or a graph, may still use these
};

static void move(Block **from, Block **to) {
    Block *block = *from;
    *from = block->next;
    block->next = *to;
    *to = block;
}

static void move_all(Block **from, Block **to) {
    while (*from)
        move(from, to);
}

// Blocks that the driver will not take back now stay on the list.
static ruda_status free_outgrown(ruda_device *device, Workspace *workspace, void *native) {
    while (workspace->outgrown) {
        Block *block = workspace->outgrown;
        if (workspace->captured)
            TRY(ruda_check(device, device->api.free(block->memory), "free memory"));
        else
            TRY(ruda_native_free(device, native, block->memory));
        workspace->outgrown = block->next;
        free(block);
    }
    return RUDA_OK;
}

static ruda_status empty(ruda_device *device, Workspace *workspace, void *native) {
    move_all(&workspace->arena, &workspace->outgrown);
    move_all(&workspace->kept, &workspace->outgrown);
    return free_outgrown(device, workspace, native);
}

static Workspace *find_workspace(const ruda_stream *stream, bool captured, uint64_t capture) {
    Workspace *workspace = stream->workspaces;
    while (workspace && (workspace->captured != captured || workspace->capture != capture))
        workspace = workspace->next;
    return workspace;
}

static bool graph_is_gone(const Workspace *workspace) {
    int posts = 0;
    return workspace->graph_ended && sem_getvalue(workspace->graph_ended, &posts) == 0 && posts > 0;
}

// Nothing is freed during a capture, but the arena of a graph that is gone can serve the new one.
static void begin_capture(ruda_stream *stream, Workspace *workspace) {
    for (Workspace *old = workspace->next; old && !workspace->arena; old = old->next)
        if (graph_is_gone(old)) {
            workspace->arena = old->arena;
            old->arena = NULL;
        }
    const Driver *driver = stream->device->driver;
    sem_t *ended = driver->watch_capture ? malloc(sizeof *ended) : NULL;
    if (ended && sem_init(ended, 0, 0) == 0 && driver->watch_capture(stream->device, stream->native, ended))
        workspace->graph_ended = ended;
    else
        free(ended);
}

static ruda_status choose_workspace(ruda_stream *stream) {
    if (stream->call_workspace)
        return RUDA_OK;
    bool captured;
    uint64_t capture;
    TRY(ruda_stream_capture(stream, &captured, &capture));
    Workspace *workspace = find_workspace(stream, captured, capture);
    if (!workspace) {
        workspace = malloc(sizeof *workspace);
        if (!workspace)
            return ruda_no_host_memory();
        *workspace = (Workspace){.next = stream->workspaces, .captured = captured, .capture = capture};
        stream->workspaces = workspace;
        if (captured)
            begin_capture(stream, workspace);
    }
    stream->call_workspace = workspace;
    return RUDA_OK;
}

// Even empty scratch has an address.
static uint64_t padded(uint64_t bytes) {
    return round_up(max_u64(bytes, 1), ALIGNMENT);
}

static ruda_status begin_request(ruda_stream *stream, uint64_t count, uint64_t size, uint64_t *bytes) {
    if (__builtin_mul_overflow(count, size, bytes) || *bytes > MAX_SCRATCH_BYTES)
        return ruda_fail(RUDA_ERROR_OUT_OF_MEMORY,
                         "Could not allocate scratch for %" PRId64 " elements of %" PRIu64
                         " bytes on %s: out of memory.",
                         (int64_t)count, size, stream->device->info.name);
    return choose_workspace(stream);
}

// Doubling keeps growth rare; beyond some size the memory that it wastes matters more.
static uint64_t with_room_to_grow(uint64_t bytes, uint64_t arena_bytes) {
    uint64_t rounding = SMALLEST_BLOCK;
    while (rounding * SIZES_PER_DOUBLING < bytes || rounding < min_u64(max_u64(bytes, arena_bytes), LARGEST_DOUBLED))
        rounding *= 2;
    return round_up(bytes, rounding);
}

// Leaves the block first on the outgrown list, from where the caller moves it once it is fit for use.
static ruda_status add_block(ruda_stream *stream, uint64_t bytes) {
    ruda_device *device = stream->device;
    Workspace *workspace = stream->call_workspace;
    Block *block = malloc(sizeof *block);
    if (!block)
        return ruda_no_host_memory();
    void *memory = NULL;
    ruda_status status =
        workspace->captured ? ruda_check(device, device->api.alloc(&memory, bytes), "allocate %" PRIu64 " bytes", bytes)
                            : ruda_native_alloc(device, stream->native, bytes, &memory);
    if (status != RUDA_OK) {
        free(block);
        return status;
    }
    *block = (Block){.next = workspace->outgrown, .memory = memory, .bytes = bytes};
    workspace->outgrown = block;
    return RUDA_OK;
}

// Work that is queued may still use the block, so it goes in the stream's order, or with its graph.
static ruda_status drop_last_block(ruda_stream *stream) {
    Workspace *workspace = stream->call_workspace;
    Block *block = workspace->arena;
    if (workspace->captured) {
        move(&workspace->arena, &workspace->outgrown);
        return RUDA_OK;
    }
    TRY(ruda_native_free(stream->device, stream->native, block->memory));
    workspace->arena = block->next;
    free(block);
    return RUDA_OK;
}

// The blocks that hold nothing now were all too small, so the new one takes their place.
static ruda_status grow_arena(ruda_stream *stream, uint64_t bytes) {
    Workspace *workspace = stream->call_workspace;
    while (workspace->arena && workspace->arena->start >= workspace->used)
        TRY(drop_last_block(stream));
    uint64_t start = workspace->arena ? workspace->arena->start + workspace->arena->bytes : 0;
    TRY(add_block(stream, with_room_to_grow(bytes, start)));
    move(&workspace->outgrown, &workspace->arena);
    workspace->arena->start = start;
    return RUDA_OK;
}

// The earliest block with room past what is used, or NULL.
static const Block *find_room(const Workspace *workspace, uint64_t bytes) {
    const Block *found = NULL;
    for (const Block *block = workspace->arena; block && block->start + block->bytes > workspace->used;
         block = block->next)
        if (max_u64(block->start, workspace->used) + bytes <= block->start + block->bytes)
            found = block;
    return found;
}

ruda_status ruda_call_scratch(ruda_call *call, uint64_t count, uint64_t size, void **out) {
    ruda_stream *stream = call->stream;
    uint64_t bytes;
    TRY(begin_request(stream, count, size, &bytes));
    Workspace *workspace = stream->call_workspace;
    bytes = padded(bytes);
    const Block *block;
    while (!(block = find_room(workspace, bytes))) {
        Scope scope;
        TRY(ruda_device_enter(stream->device, &scope));
        TRY(ruda_device_leave(stream->device, &scope, grow_arena(stream, bytes)));
    }
    uint64_t at = max_u64(block->start, workspace->used);
    *out = block->memory + (at - block->start);
    workspace->used = at + bytes;
    return RUDA_OK;
}

ruda_status ruda_call_scratch_zeroed(ruda_call *call, uint64_t count, uint64_t size, void **out) {
    TRY(ruda_call_scratch(call, count, size, out));
    uint64_t bytes = count * size;
    return bytes ? ruda_native_zero(call->stream->device, call->stream->native, *out, bytes) : RUDA_OK;
}

// A graph must not clear its kept memory at each replay, so that is done beside it.
static ruda_status add_kept(ruda_stream *stream, uint64_t key, uint64_t asked_bytes, void **out) {
    ruda_device *device = stream->device;
    Workspace *workspace = stream->call_workspace;
    TRY(add_block(stream, padded(asked_bytes)));
    Block *block = workspace->outgrown;
    void *native = workspace->captured ? device->side_stream : stream->native;
    TRY(ruda_native_zero(device, native, block->memory, block->bytes));
    if (workspace->captured)
        TRY(ruda_native_sync(device, native));
    block->key = key;
    block->asked_bytes = asked_bytes;
    *out = block->memory;
    move(&workspace->outgrown, &workspace->kept);
    return RUDA_OK;
}

static Block **find_kept(Workspace *workspace, uint64_t key) {
    Block **link = &workspace->kept;
    while (*link && (*link)->key != key)
        link = &(*link)->next;
    return link;
}

uint64_t ruda_call_kept_bytes(ruda_call *call, uint64_t key) {
    Workspace *workspace = call->stream->call_workspace;
    const Block *block = workspace ? *find_kept(workspace, key) : NULL;
    return block ? block->asked_bytes : 0;
}

ruda_status ruda_call_scratch_kept(ruda_call *call, uint64_t key, uint64_t count, uint64_t size, void **out) {
    ruda_stream *stream = call->stream;
    uint64_t bytes;
    TRY(begin_request(stream, count, size, &bytes));
    Workspace *workspace = stream->call_workspace;
    Block **link = find_kept(workspace, key);
    if (*link && (*link)->asked_bytes >= bytes) {
        *out = (*link)->memory;
        return RUDA_OK;
    }
    if (*link)
        move(link, &workspace->outgrown);
    Scope scope;
    TRY(ruda_device_enter(stream->device, &scope));
    return ruda_device_leave(stream->device, &scope, add_kept(stream, key, bytes, out));
}

uint64_t ruda_scratch_mark(const ruda_stream *stream) {
    return stream->call_workspace ? stream->call_workspace->used : 0;
}

void ruda_scratch_rewind(ruda_stream *stream, uint64_t mark) {
    if (stream->call_workspace)
        stream->call_workspace->used = mark;
}

uint64_t ruda_call_scratch_mark(ruda_call *call) {
    return ruda_scratch_mark(call->stream);
}

void ruda_call_scratch_free(ruda_call *call, uint64_t mark) {
    ruda_scratch_rewind(call->stream, mark);
}

void ruda_scratch_forget_kept(ruda_stream *stream) {
    Workspace *workspace = stream->call_workspace;
    if (workspace)
        move_all(&workspace->kept, &workspace->outgrown);
}

void ruda_scratch_end_call(ruda_stream *stream) {
    Workspace *workspace = stream->call_workspace;
    stream->call_workspace = NULL;
    workspace->used = 0;
    Scope scope;
    if (workspace->outgrown && !workspace->captured && ruda_device_enter(stream->device, &scope) == RUDA_OK)
        ruda_device_leave(stream->device, &scope, free_outgrown(stream->device, workspace, stream->native));
}

// The semaphore of a graph that outlives its stream is left to the driver, which will post it some day.
static void remove_workspace(ruda_stream *stream, Workspace **link) {
    Workspace *workspace = *link;
    *link = workspace->next;
    while (empty(stream->device, workspace, stream->device->side_stream) != RUDA_OK) {
        Block *lost = workspace->outgrown;
        workspace->outgrown = lost->next;
        free(lost);
    }
    if (graph_is_gone(workspace))
        free(workspace->graph_ended);
    free(workspace);
}

void ruda_scratch_sweep(ruda_stream *stream) {
    for (Workspace **link = &stream->workspaces; *link;) {
        if (graph_is_gone(*link))
            remove_workspace(stream, link);
        else
            link = &(*link)->next;
    }
}

static ruda_status trim(ruda_stream *stream) {
    TRY(ruda_stream_refuse_capture(stream, "be trimmed"));
    ruda_scratch_sweep(stream);
    Workspace *workspace = find_workspace(stream, false, 0);
    return workspace ? empty(stream->device, workspace, stream->native) : RUDA_OK;
}

ruda_status ruda_stream_trim(ruda_stream *stream) {
    Scope scope;
    TRY(ruda_stream_enter(stream, &scope));
    return ruda_stream_leave(stream, &scope, trim(stream));
}

void ruda_scratch_free(ruda_stream *stream) {
    while (stream->workspaces)
        remove_workspace(stream, &stream->workspaces);
}
