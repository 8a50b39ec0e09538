// Runs an export: links the object that was just compiled, loads it into this process, and calls its packed stub.
#include "backend/tool.h"
#include "run/argument.h"

#include <dlfcn.h>
#include <errno.h>
#include <ruda/module.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

typedef struct {
    const ruda_export *export;
    ruda_grid grid;
    uint8_t *args;
} Call;

static const Export *find_export(const Session *session, const Program *program) {
    const char *wanted = session->options->run.item, *known = NULL, *path = session->options->resolve.root_path;
    FOR_EACH (export, program->exports) {
        if (wanted && strcmp(export->name, wanted) == 0)
            return export;
        known = comma_join(session->arena, known, export->name);
    }
    if (!known)
        misuse("`%s` exports nothing: put `export` before a kernel or a host fn", path);
    else if (wanted)
        misuse("`%s` does not export `%s`; it exports %s", path, wanted, known);
    else
        misuse("say what to run; `%s` exports %s", path, known);
    return NULL;
}

// The table says where each argument goes, and the checker's types how to read it.
static bool bind_arguments(Session *session, const Function *function, Call *call) {
    Arena *arena = session->arena;
    const ruda_export *export = call->export;
    Slots slots = {0};
    const char *params = NULL;
    for (uint64_t i = 0; i < export->param_count; i++) {
        const ruda_member *param = &export->params[i];
        params = comma_join(arena, params, arena_format(arena, "%s: %s", param->name, param->type->name));
        list_push(arena, &slots, (Slot){param->name, .is_empty = param->type->size == 0});
    }
    const char *usage = arena_format(arena, "`%s(%s)`", export->name, params ? params : "");
    if (!arguments_match(session, slots, usage))
        return false;
    call->args = arena_alloc(arena, export->args_bytes);
    for (uint32_t i = 0; i < slots.count; i++) {
        const Slot *slot = &slots.items[i];
        const Type *type = function->locals.items[i]->type;
        if (!slot->word && !slot->is_empty)
            return misuse("argument `%s` is missing for %s", slot->name, usage);
        if (slot->word && !argument_read(session, slot->name, slot->word, type, call->args + export->params[i].offset))
            return false;
    }
    return true;
}

// What the command line leaves open gives one unit to each item of the longest array.
static bool choose_grid(const Session *session, const ruda_export *export, ruda_grid *grid) {
    *grid = session->options->run.grid;
    if (!export->is_kernel)
        return !(grid->count.x || grid->dim.x || grid->shared_bytes) ||
               misuse("`%s` is a host fn, which launches its own kernels: it takes no --rudas, --units or --shared",
                      export->name);
    uint64_t items = 1;
    FOR_EACH (buffer, session->buffers)
        items = array_count(&buffer->array) > items ? array_count(&buffer->array) : items;
    if (!grid->dim.x)
        grid->dim =
            export->required_units ? (ruda_dim3){export->required_units, 1, 1} : ruda_grid_for(session->stream, 1).dim;
    if (grid->count.x)
        return true;
    uint64_t rudas = ((items - 1) / grid->dim.x / grid->dim.y / grid->dim.z) + 1;
    grid->count = (ruda_dim3){rudas < UINT32_MAX ? (uint32_t)rudas : UINT32_MAX, 1, 1};
    return true;
}

static bool cannot_load(const char *cause) {
    return misuse("cannot load the compiled code: %s", cause);
}

// The file stays open, under a name that a debugger can open too.
static bool load_exports(Arena *arena, BackendOutput object, const ruda_exports **exports) {
    Bytes library;
    const char *problem = tool_link(arena, NULL, (Bytes){object.data, object.size}, &library);
    if (problem)
        return misuse("%s", problem);
    int file = memfd_create("kernels", MFD_CLOEXEC);
    if (file < 0 || write(file, library.data, library.size) != (ssize_t)library.size)
        return cannot_load(strerror(errno));
    void *handle = dlopen(arena_format(arena, "/proc/%d/fd/%d", (int)getpid(), file), RTLD_NOW);
    if (!handle)
        return cannot_load(dlerror());
    return ruda_exports_list(handle, exports, 1, &(size_t){0}) == RUDA_OK || cannot_load(ruda_last_error());
}

static ruda_status start_call(ruda_stream *stream, const void *context) {
    const Call *call = context;
    return call->export->call(stream, &call->grid, call->args);
}

int run_export(Session *session, const Program *program, BackendOutput object) {
    const Export *export = find_export(session, program);
    const ruda_exports *exports = NULL;
    if (!export || !load_exports(session->arena, object, &exports) || !exports)
        return EXIT_MISUSE;
    Call call = {.export = &exports->items[export - program->exports.items]};
    if (!bind_arguments(session, export->function, &call) || !choose_grid(session, call.export, &call.grid))
        return EXIT_MISUSE;
    return session_run(session, (Work){start_call, &call});
}
