// `rudac run std OPERATION`: calls librudastd, and gives the results the shapes and dtypes that NumPy would.
#include "run/argument.h"

#include <dlfcn.h>
#include <ruda/std.h>
#include <string.h>

typedef enum { FAMILY_REDUCE, FAMILY_SCAN, FAMILY_TOPK } FamilyId;

enum { MAX_PARAMS = 4 };

// Operations that one function of the library does. The array is the first parameter.
typedef struct {
    const char *symbol, *usage;
    const char *params[MAX_PARAMS];
    int default_axis;
} Family;

static const Family families[] = {
    [FAMILY_REDUCE] = {"ruda_reduce", "x, axis = all", {"x", "axis"}, RUDA_ALL_AXES},
    [FAMILY_SCAN] = {"ruda_scan",
                     "x, axis = -1, exclusive = false, reverse = false",
                     {"x", "axis", "exclusive", "reverse"},
                     -1},
    [FAMILY_TOPK] = {"ruda_topk", "x, k, axis = -1, smallest = false", {"x", "k", "axis", "smallest"}, -1},
};

typedef struct {
    const char *name;
    FamilyId family;
    ruda_op op;
} Operation;

static const Operation operations[] = {
    {"sum", FAMILY_REDUCE, RUDA_SUM},
    {"prod", FAMILY_REDUCE, RUDA_PROD},
    {"mean", FAMILY_REDUCE, RUDA_MEAN},
    {"min", FAMILY_REDUCE, RUDA_MIN},
    {"max", FAMILY_REDUCE, RUDA_MAX},
    {"max_abs", FAMILY_REDUCE, RUDA_MAX_ABS},
    {"argmin", FAMILY_REDUCE, RUDA_ARGMIN},
    {"argmax", FAMILY_REDUCE, RUDA_ARGMAX},
    {"any", FAMILY_REDUCE, RUDA_ANY},
    {"all", FAMILY_REDUCE, RUDA_ALL},
    {"cumsum", FAMILY_SCAN, RUDA_SUM},
    {"cumprod", FAMILY_SCAN, RUDA_PROD},
    {"cummin", FAMILY_SCAN, RUDA_MIN},
    {"cummax", FAMILY_SCAN, RUDA_MAX},
    {"topk", FAMILY_TOPK, 0},
};

typedef struct {
    const Operation *operation;
    void *function;
    Array input;
    ruda_tensor in, out, indices;
    int32_t axis;
    uint32_t k;
    unsigned flags;
} Call;

static const Operation *find_operation(const Session *session) {
    const char *wanted = session->options->run.item, *known = NULL;
    for (size_t i = 0; i < COUNT_OF(operations); i++) {
        if (wanted && strcmp(operations[i].name, wanted) == 0)
            return &operations[i];
        known = comma_join(session->arena, known, operations[i].name);
    }
    if (wanted)
        misuse("`std` has no operation `%s`; it has %s", wanted, known);
    else
        misuse("say what to run; `std` has %s", known);
    return NULL;
}

static bool read_flag(Session *session, const char *name, const char *word, Call *call) {
    uint8_t is_set = 0;
    bool ok = argument_read(session, name, word, dtype_type(RUDA_BOOL), &is_set);
    if (is_set && strcmp(name, "smallest") == 0)
        call->flags |= RUDA_TOPK_SMALLEST;
    else if (is_set)
        call->flags |= strcmp(name, "reverse") == 0 ? RUDA_SCAN_REVERSE : RUDA_SCAN_EXCLUSIVE;
    return ok;
}

static bool read_parameter(Session *session, const char *name, const char *word, Call *call) {
    if (strcmp(name, "x") == 0)
        return argument_read_array(session, name, word, &call->input);
    if (strcmp(name, "k") == 0)
        return argument_read(session, name, word, dtype_type(RUDA_U32), (uint8_t *)&call->k);
    if (strcmp(name, "axis") != 0)
        return read_flag(session, name, word, call);
    if (strcmp(word, "all") == 0 && call->axis == RUDA_ALL_AXES)
        return true;
    return argument_read(session, name, word, dtype_type(RUDA_I32), (uint8_t *)&call->axis) &&
           (call->axis < RUDA_ALL_AXES || misuse("there is no axis %d", call->axis));
}

static bool read_parameters(Session *session, Call *call) {
    const Family *family = &families[call->operation->family];
    const char *usage = arena_format(session->arena, "`%s(%s)`", call->operation->name, family->usage);
    Slots slots = {0};
    for (int i = 0; i < MAX_PARAMS && family->params[i]; i++)
        list_push(session->arena, &slots, (Slot){.name = family->params[i]});
    if (!arguments_match(session, slots, usage))
        return false;
    call->axis = family->default_axis;
    FOR_EACH (slot, slots) {
        if (!slot->word && (slot == slots.items || strcmp(slot->name, "k") == 0))
            return misuse("argument `%s` is missing for %s", slot->name, usage);
        if (slot->word && !read_parameter(session, slot->name, slot->word, call))
            return false;
    }
    int rank = call->input.rank;
    if (call->axis != RUDA_ALL_AXES && (call->axis < -rank || call->axis >= rank))
        return misuse("there is no axis %d in an array of rank %d", call->axis, rank);
    call->axis += call->axis < 0 ? rank : 0;
    return true;
}

static const Type *result_type(ruda_op op, const Type *item) {
    bool is_float = item->kind == TYPE_FLOAT;
    switch (op) {
    case RUDA_SUM:
    case RUDA_PROD:
        return is_float ? item : dtype_type(item->is_signed || item->kind == TYPE_BOOL ? RUDA_I64 : RUDA_U64);
    case RUDA_MEAN:
        return is_float ? item : dtype_type(RUDA_F64);
    case RUDA_ARGMIN:
    case RUDA_ARGMAX:
        return dtype_type(RUDA_I64);
    case RUDA_ANY:
    case RUDA_ALL:
        return dtype_type(RUDA_BOOL);
    default:
        return item;
    }
}

// The library keeps a reduced axis at length 1, and the user sees the array without it.
static bool add_result(Session *session, const Call *call, const char *name, const Type *item, ruda_tensor *view) {
    FamilyId family = call->operation->family;
    Array kept = call->input, shown = {.item = item, .is_fortran = kept.is_fortran};
    kept.item = item;
    for (int axis = 0; axis < kept.rank; axis++) {
        bool is_along = axis == call->axis || call->axis == RUDA_ALL_AXES;
        if (is_along && family == FAMILY_TOPK && call->k > kept.shape[axis])
            return misuse("k is %u, but axis %d has length %ju", call->k, axis, (uintmax_t)kept.shape[axis]);
        if (is_along && family != FAMILY_SCAN)
            kept.shape[axis] = family == FAMILY_TOPK ? call->k : 1;
        if (!is_along || family != FAMILY_REDUCE)
            shown.shape[shown.rank++] = kept.shape[axis];
    }
    if (!array_size_fits(&shown))
        return misuse("the result is too large for any memory");
    shown.data = arena_alloc(session->arena, array_bytes(&shown));
    if (!session_add(session, name, shown, true, view))
        return false;
    *view = array_tensor(&kept, view->data);
    return true;
}

static bool add_operands(Session *session, Call *call) {
    const Operation *operation = call->operation;
    if (!session_add(session, "x", call->input, false, &call->in))
        return false;
    if (operation->family != FAMILY_TOPK)
        return add_result(session, call, operation->name, result_type(operation->op, call->input.item), &call->out);
    return add_result(session, call, "values", call->input.item, &call->out) &&
           add_result(session, call, "indices", dtype_type(RUDA_I64), &call->indices);
}

// It lies beside libruda. It is large, so only this command loads it.
static bool load_function(Call *call) {
    void *library = dlopen("librudastd.so." RUDAC_SOVERSION, RTLD_NOW);
    call->function = library ? dlsym(library, families[call->operation->family].symbol) : NULL;
    return call->function || misuse("cannot load the stdlib's operations: %s", dlerror());
}

static ruda_status start_call(ruda_stream *stream, const void *context) {
    const Call *call = context;
    if (call->operation->family == FAMILY_TOPK)
        return ((__typeof__(ruda_topk) *)call->function)(stream, &call->in, &call->out, &call->indices, call->axis,
                                                         call->flags);
    // ruda_scan has the same type.
    return ((__typeof__(ruda_reduce) *)call->function)(stream, call->operation->op, &call->in, &call->out, call->axis,
                                                       call->flags);
}

int run_library(Session *session) {
    Call call = {.operation = find_operation(session)};
    if (!call.operation || !read_parameters(session, &call) || !add_operands(session, &call) || !load_function(&call))
        return EXIT_MISUSE;
    return session_run(session, (Work){start_call, &call});
}
