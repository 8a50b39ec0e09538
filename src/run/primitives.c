// `rudac run std` for compaction, histograms, indexing and the like: each shapes its results in a way of its own.
#include "run/library.h"

#include <ruda/std.h>
#include <string.h>

enum { MAX_ARRAYS = 3, MAX_RESULTS = 2, MOST_BINS = 1 << 30 };

// The function of ruda/std.h whose parameters an operation's has.
typedef enum {
    LIKE_SELECT,
    LIKE_PARTITION,
    LIKE_NONZERO,
    LIKE_FIND,
    LIKE_RUNS,
    LIKE_REDUCE_BY_KEY,
    LIKE_SCAN_BY_KEY,
    LIKE_HISTOGRAM,
    LIKE_BETWEEN,
    LIKE_BINCOUNT,
    LIKE_SEARCH,
    LIKE_TAKE,
    LIKE_UPDATE,
    LIKE_SOFTMAX,
    LIKE_CAST,
    LIKE_UNIFORM,
    LIKE_INTEGERS
} Signature;

typedef struct {
    const Recipe *recipe;
    Session *session;
    void *function;
    // The arrays among the parameters, in their order.
    Array arrays[MAX_ARRAYS];
    const char *names[MAX_ARRAYS];
    int array_count, result_count;
    ruda_tensor in[MAX_ARRAYS], out[MAX_RESULTS], count;
    int32_t axis;
    ruda_op op;
    ruda_dtype dtype;
    uint64_t length, seed, sequence;
    union {
        double real;
        int64_t whole;
    } low, high;
    unsigned flags;
} Call;

struct Recipe {
    const char *name, *symbol;
    Params params;
    Signature signature;
    bool (*add_operands)(Call *call);
};

// ---- Operands

static ruda_dtype dtype_of(const Array *array) {
    return lane_dtype(array->item);
}

static bool is_integer(const Array *array) {
    return dtype_of(array) <= RUDA_U64;
}

// By the library, on the CPU, which reads the host's memory.
static bool convert(const Call *call, Array *array, ruda_dtype dtype) {
    if (dtype_of(array) == dtype)
        return true;
    __typeof__(ruda_copy_tensor) *copy = (__typeof__(copy))library_function("ruda_copy_tensor");
    Array converted = *array;
    converted.item = dtype_type(dtype);
    converted.data = arena_alloc(call->session->arena, array_bytes(&converted));
    ruda_tensor from = array_tensor(array, array->data), to = array_tensor(&converted, converted.data);
    ruda_device *cpu = NULL;
    bool ok =
        copy && ((ruda_device_open("cpu", &cpu) == RUDA_OK && copy(ruda_device_stream(cpu), &from, &to, 0) == RUDA_OK &&
                  ruda_sync(ruda_device_stream(cpu)) == RUDA_OK) ||
                 misuse("%s", ruda_last_error()));
    if (cpu)
        ruda_device_close(cpu);
    *array = converted;
    return ok;
}

// Written out, a mask is of integers.
static bool convert_mask(const Call *call, Array *mask) {
    return mask->origin || convert(call, mask, RUDA_BOOL);
}

static bool convert_indices(const Call *call, Array *indices) {
    ruda_dtype dtype = dtype_of(indices);
    return !is_integer(indices) || dtype == RUDA_BOOL || dtype == RUDA_I32 || convert(call, indices, RUDA_I64);
}

static bool add_inputs(Call *call, int first) {
    for (int i = first; i < call->array_count; i++)
        if (!session_add(call->session, call->names[i], call->arrays[i], false, &call->in[i]))
            return false;
    return true;
}

// It has the shape of `like`, in row-major order. NULL names it for the operation.
static bool add_result(Call *call, const char *name, Array like, ruda_dtype dtype) {
    Array array = {.item = dtype_type(dtype), .rank = like.rank};
    memcpy(array.shape, like.shape, sizeof array.shape);
    if (!array_size_fits(&array))
        return misuse("the result is too large for any memory");
    array.data = arena_alloc(call->session->arena, array_bytes(&array));
    return session_add(call->session, name ? name : call->recipe->name, array, true, &call->out[call->result_count++]);
}

static Array vector(uint64_t length) {
    return (Array){.rank = 1, .shape = {length}};
}

// A vector with room for every element of the first array, of which the device's count tells how much is used.
static bool add_counted(Call *call, const char *name, ruda_dtype dtype, bool counts_lacking) {
    Session *session = call->session;
    Array count = {.item = dtype_type(RUDA_I64), .data = arena_alloc(session->arena, sizeof(int64_t))};
    if (!call->count.data && !(add_inputs(call, 0) && session_add(session, "count", count, false, &call->count)))
        return false;
    if (!add_result(call, name, vector(array_count(&call->arrays[0])), dtype))
        return false;
    Buffer *added = &session->buffers.items[session->buffers.count - 1];
    added->count = call->count.data;
    added->counts_lacking = counts_lacking;
    return true;
}

static bool add_select(Call *call) {
    return convert_mask(call, &call->arrays[1]) && add_counted(call, NULL, dtype_of(&call->arrays[0]), false);
}

static bool add_partition(Call *call) {
    ruda_dtype dtype = dtype_of(&call->arrays[0]);
    return convert_mask(call, &call->arrays[1]) && add_counted(call, "kept", dtype, false) &&
           add_counted(call, "rest", dtype, true);
}

static bool add_nonzero(Call *call) {
    return add_counted(call, NULL, RUDA_I64, false);
}

static bool add_find(Call *call) {
    return add_inputs(call, 0) && add_result(call, NULL, (Array){0}, RUDA_I64);
}

static bool add_runs(Call *call) {
    return add_counted(call, "values", dtype_of(&call->arrays[0]), false) &&
           add_counted(call, "counts", RUDA_I64, false);
}

static bool convert_keys(Call *call) {
    return !(call->flags & RUDA_KEYS_ARE_HEADS) || convert_mask(call, &call->arrays[0]);
}

static bool add_reduce_by_key(Call *call) {
    return convert_keys(call) && add_counted(call, "keys", dtype_of(&call->arrays[0]), false) &&
           add_counted(call, "values", dtype_of(&call->arrays[1]), false);
}

static bool add_scan_by_key(Call *call) {
    return convert_keys(call) && add_inputs(call, 0) &&
           add_result(call, NULL, call->arrays[1], dtype_of(&call->arrays[1]));
}

static bool add_bins(Call *call) {
    if (call->length < 1 || call->length > MOST_BINS)
        return misuse("there must be from 1 to 2^30 bins, not %ju", (uintmax_t)call->length);
    return add_inputs(call, 0) && add_result(call, NULL, vector(call->length), RUDA_I64);
}

static bool add_between(Call *call) {
    uint64_t edges = array_count(&call->arrays[1]);
    call->length = edges ? edges - 1 : 0;
    return convert(call, &call->arrays[1], RUDA_F64) && add_bins(call);
}

static bool add_search(Call *call) {
    Array *table = &call->arrays[0], *x = &call->arrays[1];
    bool are_whole = is_integer(table) && is_integer(x) && dtype_of(table) != RUDA_U64 && dtype_of(x) != RUDA_U64;
    ruda_dtype common = dtype_of(table) == dtype_of(x) ? dtype_of(x) : RUDA_F64;
    common = are_whole && common == RUDA_F64 ? RUDA_I64 : common;
    return convert(call, table, common) && convert(call, x, common) && add_inputs(call, 0) &&
           add_result(call, NULL, *x, RUDA_I64);
}

static bool add_take(Call *call) {
    const Array *x = &call->arrays[0], *indices = &call->arrays[1];
    if (x->rank - 1 + indices->rank > RUDA_MAX_RANK)
        return misuse("the result would have more than %d axes", RUDA_MAX_RANK);
    Array like = {0};
    for (int axis = 0; axis < x->rank; axis++)
        for (int i = 0; i < (axis == call->axis ? indices->rank : 1); i++)
            like.shape[like.rank++] = axis == call->axis ? indices->shape[i] : x->shape[axis];
    return convert_indices(call, &call->arrays[1]) && add_inputs(call, 0) && add_result(call, NULL, like, dtype_of(x));
}

static bool add_gather(Call *call) {
    Array like = call->arrays[0];
    const Array *indices = &call->arrays[1];
    if (indices->rank != like.rank)
        return misuse("`indices` must have the rank of `x`, %d, but has rank %d", like.rank, indices->rank);
    like.shape[call->axis] = indices->shape[call->axis];
    return convert_indices(call, &call->arrays[1]) && add_inputs(call, 0) &&
           add_result(call, NULL, like, dtype_of(&like));
}

// The library refuses floats as the updates of integers.
static bool add_update(Call *call) {
    Array x = call->arrays[0], *updates = &call->arrays[2];
    return convert_indices(call, &call->arrays[1]) &&
           ((is_integer(&x) && !is_integer(updates)) || convert(call, updates, dtype_of(&x))) &&
           session_add(call->session, call->recipe->name, x, true, &call->out[0]) && add_inputs(call, 1);
}

static bool add_diff(Call *call) {
    Array like = call->arrays[0];
    like.shape[call->axis] -= like.shape[call->axis] > 0;
    return add_inputs(call, 0) && add_result(call, NULL, like, dtype_of(&like));
}

static bool add_softmax(Call *call) {
    Array *x = &call->arrays[0];
    return (!is_integer(x) || convert(call, x, RUDA_F64)) && add_inputs(call, 0) &&
           add_result(call, NULL, *x, dtype_of(x));
}

static bool add_cast(Call *call) {
    return add_inputs(call, 0) && add_result(call, NULL, call->arrays[0], call->dtype);
}

static bool add_random(Call *call) {
    return add_result(call, NULL, vector(call->length), call->dtype);
}

static const Recipe recipes[] = {
    {"select", "ruda_select", {{"x"}, {"mask"}}, LIKE_SELECT, add_select},
    {"partition", "ruda_partition", {{"x"}, {"mask"}}, LIKE_PARTITION, add_partition},
    {"nonzero", "ruda_nonzero", {{"x"}}, LIKE_NONZERO, add_nonzero},
    {"find", "ruda_find", {{"x"}}, LIKE_FIND, add_find},
    {"runs", "ruda_runs", {{"x"}}, LIKE_RUNS, add_runs},
    {"reduce_by_key",
     "ruda_reduce_by_key",
     {{"keys"}, {"x"}, {"op", "sum"}, {"heads", "false"}},
     LIKE_REDUCE_BY_KEY,
     add_reduce_by_key},
    {"scan_by_key",
     "ruda_scan_by_key",
     {{"keys"}, {"x"}, {"op", "sum"}, {"heads", "false"}, {"exclusive", "false"}},
     LIKE_SCAN_BY_KEY,
     add_scan_by_key},
    {"diff", "ruda_diff", {{"x"}, {"axis", "-1"}}, LIKE_SOFTMAX, add_diff},
    {"histogram", "ruda_histogram", {{"x"}, {"bins"}, {"low"}, {"high"}}, LIKE_HISTOGRAM, add_bins},
    {"histogram_between", "ruda_histogram_between", {{"x"}, {"edges"}}, LIKE_BETWEEN, add_between},
    {"bincount", "ruda_bincount", {{"x"}, {"bins"}}, LIKE_BINCOUNT, add_bins},
    {"searchsorted", "ruda_searchsorted", {{"table"}, {"x"}, {"right", "false"}}, LIKE_SEARCH, add_search},
    {"take", "ruda_take", {{"x"}, {"indices"}, {"axis", "0"}}, LIKE_TAKE, add_take},
    {"gather", "ruda_gather", {{"x"}, {"indices"}, {"axis", "0"}}, LIKE_TAKE, add_gather},
    {"index_add", "ruda_index_update", {{"x"}, {"indices"}, {"updates"}, {"axis", "0"}}, LIKE_UPDATE, add_update},
    {"index_update",
     "ruda_index_update",
     {{"x"}, {"indices"}, {"updates"}, {"axis", "0"}, {"op", "replace"}},
     LIKE_UPDATE,
     add_update},
    {"scatter",
     "ruda_scatter",
     {{"x"}, {"indices"}, {"updates"}, {"axis", "0"}, {"op", "replace"}},
     LIKE_UPDATE,
     add_update},
    {"softmax", "ruda_softmax", {{"x"}, {"axis", "-1"}, SAME_BITS}, LIKE_SOFTMAX, add_softmax},
    {"log_softmax", "ruda_log_softmax", {{"x"}, {"axis", "-1"}, SAME_BITS}, LIKE_SOFTMAX, add_softmax},
    {"cast", "ruda_copy_tensor", {{"x"}, {"dtype"}}, LIKE_CAST, add_cast},
    {"uniform",
     "ruda_random_uniform",
     {{"count"}, {"seed", "0"}, {"sequence", "0"}, {"dtype", "f32"}},
     LIKE_UNIFORM,
     add_random},
    {"normal",
     "ruda_random_normal",
     {{"count"}, {"seed", "0"}, {"sequence", "0"}, {"dtype", "f32"}},
     LIKE_UNIFORM,
     add_random},
    {"integers",
     "ruda_random_integers",
     {{"count"}, {"low"}, {"high"}, {"seed", "0"}, {"sequence", "0"}, {"dtype", "i64"}},
     LIKE_INTEGERS,
     add_random},
};

const Recipe *recipe_named(const char *name) {
    for (size_t i = 0; name && i < COUNT_OF(recipes); i++)
        if (strcmp(recipes[i].name, name) == 0)
            return &recipes[i];
    return NULL;
}

const char *recipe_names(Arena *arena, const char *earlier) {
    for (size_t i = 0; i < COUNT_OF(recipes); i++)
        earlier = comma_join(arena, earlier, recipes[i].name);
    return earlier;
}

// ---- Parameters

static bool read_op(const char *word, ruda_op *op) {
    static const char *const names[] = {
        [RUDA_SUM] = "sum", [RUDA_PROD] = "prod", [RUDA_MIN] = "min", [RUDA_MAX] = "max", [RUDA_REPLACE] = "replace"};
    for (*op = 0; *op < (ruda_op)COUNT_OF(names); ++*op)
        if (names[*op] && strcmp(names[*op], word) == 0)
            return true;
    return misuse("`op` must be sum, prod, min, max or replace, not `%s`", word);
}

static bool read_dtype(const char *word, ruda_dtype *dtype) {
    for (*dtype = RUDA_BOOL; *dtype <= RUDA_F64; ++*dtype)
        if (strcmp(ruda_dtype_name(*dtype), word) == 0)
            return true;
    return misuse("`dtype` must be bool, an integer type, f16, bf16, f32 or f64, not `%s`", word);
}

static bool read_parameter(Call *call, const char *name, const char *word) {
    ruda_dtype of_range = call->recipe->signature == LIKE_INTEGERS ? RUDA_I64 : RUDA_F64;
    const struct {
        const char *name;
        ruda_dtype dtype;
        void *value;
    } numbers[] = {
        {"axis", RUDA_I32, &call->axis}, {"bins", RUDA_U64, &call->length},       {"count", RUDA_U64, &call->length},
        {"seed", RUDA_U64, &call->seed}, {"sequence", RUDA_U64, &call->sequence}, {"low", of_range, &call->low},
        {"high", of_range, &call->high},
    };
    for (size_t i = 0; i < COUNT_OF(numbers); i++)
        if (strcmp(numbers[i].name, name) == 0)
            return argument_read(call->session, name, word, dtype_type(numbers[i].dtype), numbers[i].value) &&
                   (numbers[i].value != &call->axis || library_resolve_axis(&call->axis, call->arrays[0].rank));
    if (strcmp(name, "op") == 0 || strcmp(name, "dtype") == 0)
        return name[0] == 'o' ? read_op(word, &call->op) : read_dtype(word, &call->dtype);
    if (strcmp(name, "right") == 0 || strcmp(name, "heads") == 0 || strcmp(name, "exclusive") == 0 ||
        strcmp(name, "same_bits") == 0)
        return library_read_flag(call->session, name, word, &call->flags);
    call->names[call->array_count] = name;
    return argument_read_array(call->session, name, word, &call->arrays[call->array_count++]);
}

// ---- Running

static ruda_status start_call(ruda_stream *stream, const void *context) {
    const Call *call = context;
    const ruda_tensor *in = call->in, *out = call->out;
    int64_t *count = call->count.data;
    switch (call->recipe->signature) {
    case LIKE_SELECT:
        return AS(ruda_select)(stream, in, in + 1, out, NULL, count, 0);
    case LIKE_PARTITION:
        return AS(ruda_partition)(stream, in, in + 1, out, out + 1, NULL, count, 0);
    case LIKE_NONZERO:
        return AS(ruda_nonzero)(stream, in, out, NULL, count, 0);
    case LIKE_FIND:
        return AS(ruda_find)(stream, in, NULL, out->data, 0);
    case LIKE_RUNS:
        return AS(ruda_runs)(stream, in, out, out + 1, NULL, count, 0);
    case LIKE_REDUCE_BY_KEY:
        return AS(ruda_reduce_by_key)(stream, call->op, in, in + 1, out, out + 1, NULL, count, call->flags);
    case LIKE_SCAN_BY_KEY:
        return AS(ruda_scan_by_key)(stream, call->op, in, NULL, in + 1, out, NULL, call->flags);
    case LIKE_HISTOGRAM:
        return AS(ruda_histogram)(stream, in, out, call->low.real, call->high.real, NULL, 0);
    case LIKE_BETWEEN:
        return AS(ruda_histogram_between)(stream, in, in + 1, out, NULL, 0);
    case LIKE_BINCOUNT:
        return AS(ruda_bincount)(stream, in, out, NULL, 0);
    case LIKE_SEARCH:
        return AS(ruda_searchsorted)(stream, in, in + 1, out, call->flags);
    case LIKE_TAKE:
        return AS(ruda_take)(stream, in, in + 1, out, call->axis, 0);
    case LIKE_UPDATE:
        return AS(ruda_scatter)(stream, call->op, out, in + 1, in + 2, call->axis, 0);
    case LIKE_SOFTMAX:
        return AS(ruda_softmax)(stream, in, out, call->axis, call->flags);
    case LIKE_CAST:
        return AS(ruda_copy_tensor)(stream, in, out, 0);
    case LIKE_UNIFORM:
        return AS(ruda_random_uniform)(stream, call->seed, call->sequence, out, 0);
    default:
        return AS(ruda_random_integers)(stream, call->seed, call->sequence, call->low.whole, call->high.whole, out, 0);
    }
}

int run_recipe(Session *session, const Recipe *recipe) {
    Call call = {.recipe = recipe, .session = session, .op = RUDA_SUM};
    const char *words[MAX_PARAMS] = {0};
    if (!library_match(session, recipe->name, recipe->params, words))
        return EXIT_MISUSE;
    for (int i = 0; i < MAX_PARAMS && words[i]; i++)
        if (!read_parameter(&call, recipe->params[i][0], words[i]))
            return EXIT_MISUSE;
    call.function = recipe->add_operands(&call) ? library_function(recipe->symbol) : NULL;
    return call.function ? session_run(session, (Work){start_call, &call}) : EXIT_MISUSE;
}
