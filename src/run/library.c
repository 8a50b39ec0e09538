// `rudac run std OPERATION`: calls librudastd, and gives the results the shapes and dtypes that NumPy would.
#include "run/library.h"

#include <dlfcn.h>
#include <ruda/std.h>
#include <string.h>

typedef enum {
    FAMILY_REDUCE,
    FAMILY_VAR,
    FAMILY_LOGSUMEXP,
    FAMILY_SCAN,
    FAMILY_SORT,
    FAMILY_TOPK,
    FAMILY_KTH,
    FAMILY_SAMPLE
} FamilyId;

// What becomes of the axis in a result.
typedef enum { AXIS_DROPPED, AXIS_KEPT, AXIS_OF_K } AxisFate;

// Operations that one function of the library does. The array is the first parameter.
typedef struct {
    const char *symbol;
    Params params;
    AxisFate fate;
    bool has_indices;
} Family;

static const Family families[] = {
    [FAMILY_REDUCE] = {"ruda_reduce", {{"x"}, {"axis", "all"}, SAME_BITS}, AXIS_DROPPED, false},
    [FAMILY_VAR] = {"ruda_var", {{"x"}, {"axis", "all"}, {"correction", "0"}, SAME_BITS}, AXIS_DROPPED, false},
    [FAMILY_LOGSUMEXP] = {"ruda_logsumexp", {{"x"}, {"axis", "all"}, SAME_BITS}, AXIS_DROPPED, false},
    [FAMILY_SCAN] = {"ruda_scan",
                     {{"x"}, {"axis", "-1"}, {"exclusive", "false"}, {"reverse", "false"}, SAME_BITS},
                     AXIS_KEPT,
                     false},
    [FAMILY_SORT] = {"ruda_sort", {{"x"}, {"axis", "-1"}, {"descending", "false"}}, AXIS_KEPT, true},
    [FAMILY_TOPK] = {"ruda_topk",
                     {{"x"}, {"k"}, {"axis", "-1"}, {"smallest", "false"}, {"sorted", "true"}},
                     AXIS_OF_K,
                     true},
    [FAMILY_KTH] = {"ruda_kth", {{"x"}, {"k"}, {"axis", "-1"}}, AXIS_DROPPED, true},
    [FAMILY_SAMPLE] = {"ruda_sample",
                       {{"x"}, {"uniform"}, {"temperature", "1"}, {"top_k", "0"}, {"top_p", "1"}, {"min_p", "0"}},
                       AXIS_DROPPED,
                       false},
};

// A parameter that sets a flag when it has this value.
static const struct {
    const char *name;
    bool value;
    unsigned flag;
} flag_params[] = {
    {"exclusive", true, RUDA_SCAN_EXCLUSIVE},   {"reverse", true, RUDA_SCAN_REVERSE},
    {"smallest", true, RUDA_TOPK_SMALLEST},     {"sorted", false, RUDA_TOPK_UNSORTED},
    {"descending", true, RUDA_SORT_DESCENDING}, {"right", true, RUDA_SEARCH_RIGHT},
    {"heads", true, RUDA_KEYS_ARE_HEADS},       {"same_bits", true, RUDA_SAME_BITS},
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
    {"var", FAMILY_VAR, 0},
    {"logsumexp", FAMILY_LOGSUMEXP, 0},
    {"cumsum", FAMILY_SCAN, RUDA_SUM},
    {"cumprod", FAMILY_SCAN, RUDA_PROD},
    {"cummin", FAMILY_SCAN, RUDA_MIN},
    {"cummax", FAMILY_SCAN, RUDA_MAX},
    {"sort", FAMILY_SORT, 0},
    {"topk", FAMILY_TOPK, 0},
    {"kth", FAMILY_KTH, 0},
    {"sample", FAMILY_SAMPLE, 0},
};

typedef struct {
    const Operation *operation;
    void *function;
    Array input, uniform;
    ruda_tensor in, numbers, out, indices;
    int32_t axis;
    uint64_t k, correction;
    ruda_sampling filters;
    unsigned flags;
} Call;

static const Operation *find_operation(const Session *session) {
    const char *wanted = session->options->run.item, *known = NULL;
    for (size_t i = 0; i < COUNT_OF(operations); i++) {
        if (wanted && strcmp(operations[i].name, wanted) == 0)
            return &operations[i];
        known = comma_join(session->arena, known, operations[i].name);
    }
    known = recipe_names(session->arena, known);
    if (wanted)
        misuse("`std` has no operation `%s`; it has %s", wanted, known);
    else
        misuse("say what to run; `std` has %s", known);
    return NULL;
}

bool library_read_flag(Session *session, const char *name, const char *word, unsigned *flags) {
    uint8_t value = 0;
    bool ok = argument_read(session, name, word, dtype_type(RUDA_BOOL), &value);
    for (size_t i = 0; i < COUNT_OF(flag_params); i++)
        if (strcmp(flag_params[i].name, name) == 0 && flag_params[i].value == (bool)value)
            *flags |= flag_params[i].flag;
    return ok;
}

static bool read_axis(Session *session, const char *word, const char *fallback, Call *call) {
    if (strcmp(word, "all") == 0 && strcmp(fallback, "all") == 0) {
        call->axis = RUDA_ALL_AXES;
        return true;
    }
    return argument_read(session, "axis", word, dtype_type(RUDA_I32), (uint8_t *)&call->axis) &&
           (call->axis < RUDA_ALL_AXES || misuse("there is no axis %d", call->axis));
}

static bool read_parameter(Session *session, const char *name, const char *word, const char *fallback, Call *call) {
    const struct {
        const char *name;
        ruda_dtype dtype;
        void *value;
    } numbers[] = {
        {"k", RUDA_U64, &call->k},
        {"correction", RUDA_U64, &call->correction},
        {"temperature", RUDA_F32, &call->filters.temperature},
        {"top_k", RUDA_U64, &call->filters.top_k},
        {"top_p", RUDA_F32, &call->filters.top_p},
        {"min_p", RUDA_F32, &call->filters.min_p},
    };
    for (size_t i = 0; i < COUNT_OF(numbers); i++)
        if (strcmp(numbers[i].name, name) == 0)
            return argument_read(session, name, word, dtype_type(numbers[i].dtype), numbers[i].value);
    if (strcmp(name, "x") == 0 || strcmp(name, "uniform") == 0)
        return argument_read_array(session, name, word, name[0] == 'x' ? &call->input : &call->uniform);
    return strcmp(name, "axis") == 0 ? read_axis(session, word, fallback, call)
                                     : library_read_flag(session, name, word, &call->flags);
}

bool library_match(Session *session, const char *operation, const Params params, const char *words[MAX_PARAMS]) {
    const char *listed = NULL;
    Slots slots = {0};
    for (int i = 0; i < MAX_PARAMS && params[i][0]; i++) {
        const char *name = params[i][0], *fallback = params[i][1];
        list_push(session->arena, &slots, (Slot){.name = name});
        listed = comma_join(session->arena, listed,
                            fallback ? arena_format(session->arena, "%s = %s", name, fallback) : name);
    }
    const char *usage = arena_format(session->arena, "`%s(%s)`", operation, listed);
    if (!arguments_match(session, slots, usage))
        return false;
    FOR_EACH (slot, slots) {
        ptrdiff_t i = slot - slots.items;
        words[i] = slot->word ? slot->word : params[i][1];
        if (!words[i])
            return misuse("argument `%s` is missing for %s", slot->name, usage);
    }
    return true;
}

bool library_resolve_axis(int32_t *axis, int rank) {
    if (*axis < -rank || *axis >= rank)
        return misuse("there is no axis %d in an array of rank %d", *axis, rank);
    *axis += *axis < 0 ? rank : 0;
    return true;
}

static bool read_parameters(Session *session, Call *call) {
    const Family *family = &families[call->operation->family];
    const char *words[MAX_PARAMS] = {0};
    if (!library_match(session, call->operation->name, family->params, words))
        return false;
    for (int i = 0; i < MAX_PARAMS && words[i]; i++) {
        const char *fallback = family->params[i][1];
        if (!read_parameter(session, family->params[i][0], words[i], fallback ? fallback : "", call))
            return false;
    }
    return call->axis == RUDA_ALL_AXES || library_resolve_axis(&call->axis, call->input.rank);
}

static double number_at(const Array *array, uint64_t i) {
    const uint8_t *item = array->data + (i * array_bytes(array) / array_count(array));
    ruda_dtype dtype = lane_dtype(array->item);
    uint64_t bits = 0;
    unsigned spare = (unsigned)(64 - (8 * ruda_dtype_size(dtype)));
    double real;
    memcpy(&bits, item, ruda_dtype_size(dtype));
    memcpy(&real, &bits, sizeof real);
    if (dtype == RUDA_F64)
        return real;
    return array->item->is_signed ? (double)((int64_t)(bits << spare) >> spare) : (double)bits;
}

// Integers, and f64 that is wanted as f32, become `dtype`. The library takes or refuses any other as it is.
static void convert_to_floats(Arena *arena, Array *array, ruda_dtype dtype) {
    ruda_dtype own = lane_dtype(array->item);
    if (own == dtype || (own > RUDA_U64 && own != RUDA_F64))
        return;
    void *data = arena_alloc(arena, array_count(array) * ruda_dtype_size(dtype));
    for (uint64_t i = 0; i < array_count(array); i++) {
        if (dtype == RUDA_F32)
            ((float *)data)[i] = (float)number_at(array, i);
        else
            ((double *)data)[i] = number_at(array, i);
    }
    array->item = dtype_type(dtype);
    array->data = data;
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
    AxisFate fate = families[family].fate;
    Array kept = call->input, shown = {.item = item, .is_fortran = kept.is_fortran};
    kept.item = item;
    for (int axis = 0; axis < kept.rank; axis++) {
        bool is_along = axis == call->axis || call->axis == RUDA_ALL_AXES;
        if (is_along && (family == FAMILY_KTH ? call->k >= kept.shape[axis] : call->k > kept.shape[axis]))
            return misuse("k is %ju, but axis %d has length %ju", (uintmax_t)call->k, axis,
                          (uintmax_t)kept.shape[axis]);
        if (is_along && fate != AXIS_KEPT)
            kept.shape[axis] = fate == AXIS_OF_K ? call->k : 1;
        if (!is_along || fate != AXIS_DROPPED)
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

static ruda_tensor flattened(const ruda_tensor *dense) {
    ruda_tensor vector = {dense->data, dense->dtype, 1, {1}, {1}};
    for (int axis = 0; axis < dense->rank; axis++)
        vector.shape[0] *= dense->shape[axis];
    return vector;
}

// The library takes the uniform numbers and the tokens as vectors, in row-major order.
static bool add_sampling(Session *session, Call *call) {
    convert_to_floats(session->arena, &call->input, RUDA_F32);
    convert_to_floats(session->arena, &call->uniform, RUDA_F32);
    if (!session_add(session, "x", call->input, false, &call->in) ||
        !session_add(session, "uniform", array_in_c_order(session->arena, call->uniform), false, &call->numbers))
        return false;
    call->input.is_fortran = false;
    if (!add_result(session, call, "sample", dtype_type(RUDA_I64), &call->out))
        return false;
    call->numbers = flattened(&call->numbers);
    call->out = flattened(&call->out);
    return true;
}

static bool add_operands(Session *session, Call *call) {
    const Operation *operation = call->operation;
    if (operation->family == FAMILY_SAMPLE)
        return add_sampling(session, call);
    if (operation->family == FAMILY_VAR || operation->family == FAMILY_LOGSUMEXP)
        convert_to_floats(session->arena, &call->input, RUDA_F64);
    if (!session_add(session, "x", call->input, false, &call->in))
        return false;
    if (!families[operation->family].has_indices)
        return add_result(session, call, operation->name, result_type(operation->op, call->input.item), &call->out);
    return add_result(session, call, "values", call->input.item, &call->out) &&
           add_result(session, call, "indices", dtype_type(RUDA_I64), &call->indices);
}

// It lies beside libruda. It is large, so only this command loads it.
void *library_function(const char *symbol) {
    void *library = dlopen("librudastd.so." RUDAC_SOVERSION, RTLD_NOW);
    void *function = library ? dlsym(library, symbol) : NULL;
    if (!function)
        misuse("cannot load the stdlib's operations: %s", dlerror());
    return function;
}

static ruda_status start_call(ruda_stream *stream, const void *context) {
    const Call *call = context;
    const ruda_tensor *in = &call->in, *out = &call->out;
    switch (call->operation->family) {
    case FAMILY_VAR:
        return AS(ruda_var)(stream, in, out, call->axis, call->correction, call->flags);
    case FAMILY_LOGSUMEXP:
        return AS(ruda_logsumexp)(stream, in, out, call->axis, call->flags);
    case FAMILY_SORT:
    case FAMILY_TOPK: // ruda_topk has the same type
        return AS(ruda_sort)(stream, in, out, &call->indices, call->axis, call->flags);
    case FAMILY_KTH:
        return AS(ruda_kth)(stream, in, out, &call->indices, call->k, call->axis, call->flags);
    case FAMILY_SAMPLE:
        return AS(ruda_sample)(stream, in, &call->numbers, out, &call->filters, call->flags);
    default: // ruda_scan has the same type
        return AS(ruda_reduce)(stream, call->operation->op, in, out, call->axis, call->flags);
    }
}

int run_library(Session *session) {
    const Recipe *recipe = recipe_named(session->options->run.item);
    if (recipe)
        return run_recipe(session, recipe);
    Call call = {.operation = find_operation(session), .axis = -1};
    if (!call.operation || !read_parameters(session, &call) || !add_operands(session, &call))
        return EXIT_MISUSE;
    call.function = library_function(families[call.operation->family].symbol);
    return call.function ? session_run(session, (Work){start_call, &call}) : EXIT_MISUSE;
}
