// Reads an argument, guided by its parameter's type.
//
//     value:  2.5 | true | [value, ...] | (value, ...) | Variant | Variant(value, ...) | array
//     array:  x.npy | zeros:3x4 | 0..10 | [value, ...] | [[value, ...], ...]
//
// The outermost brackets of an argument may be left out, which spares the quotes in a shell.
#include "run/argument.h"

#include "run/npy.h"
#include "run/record.h"
#include "sema/comptime/number.h"
#include "sema/minifloat.h"

#include <ctype.h>
#include <errno.h>
#include <math.h>
#include <stdlib.h>
#include <unistd.h>

static const char ZEROS[] = "zeros:";

typedef struct {
    Session *session;
    Arena *arena;
    const char *name; // of the parameter or field
    const char *next;
    bool is_path; // the whole argument is, whatever characters it holds
} Reader;

static bool read_value(Reader *reader, const Type *type, uint8_t *bytes);

__attribute__((format(printf, 2, 3))) static bool refuse(const Reader *reader, const char *format, ...) {
    va_list args;
    va_start(args, format);
    misuse("argument `%s`: %s", reader->name, arena_vformat(reader->arena, format, args));
    va_end(args);
    return false;
}

static bool accept(Reader *reader, char mark) {
    reader->next += strspn(reader->next, " \t\r\n");
    bool is_next = *reader->next == mark;
    reader->next += is_next && mark;
    return is_next;
}

static bool expect(Reader *reader, char mark) {
    if (accept(reader, mark))
        return true;
    if (!*reader->next)
        return refuse(reader, "it ends where `%c` should follow", mark);
    return mark ? refuse(reader, "expected `%c` at `%s`", mark, reader->next)
                : refuse(reader, "`%s` is left over", reader->next);
}

static const char *peek_word(Reader *reader) {
    if (reader->is_path)
        return reader->next;
    accept(reader, '\0');
    size_t length = strcspn(reader->next, ",()[]");
    while (length && isspace((unsigned char)reader->next[length - 1]))
        length--;
    return arena_format(reader->arena, "%.*s", (int)length, reader->next);
}

static const char *take_word(Reader *reader) {
    const char *word = peek_word(reader);
    reader->next += strlen(word);
    return word;
}

// ---- Scalars

static bool parse_integer(const char *word, __int128 *value) {
    const char *digits = word + (*word == '-');
    char *end = NULL;
    errno = 0;
    __int128 magnitude = strtoull(digits, &end, strncmp(digits, "0x", 2) == 0 ? 16 : 10);
    magnitude += errno == ERANGE; // fits no type
    *value = *word == '-' ? -magnitude : magnitude;
    return isdigit((unsigned char)*digits) && !*end;
}

static bool store_integer(const Reader *reader, const Type *type, __int128 value, uint8_t *bytes) {
    uint64_t bits = type->kind == TYPE_FLOAT ? float_from_integer(type, value) : (uint64_t)value;
    number_store(type, bytes, bits);
    return type->kind == TYPE_FLOAT
               ? isfinite(float_value(type, bits)) ||
                     refuse(reader, "the range does not fit in %s", ruda_dtype_name(type_dtype(type)))
               : number_integer(type, number_load(type, bytes)) == value ||
                     refuse(reader, "%s does not fit in %s", integer_text(reader->arena, value),
                            ruda_dtype_name(type_dtype(type)));
}

static bool read_float(const Reader *reader, const Type *type, const char *word, uint8_t *bytes) {
    char *end = NULL;
    errno = 0;
    double value = type->size == sizeof(float) ? strtof(word, &end) : strtod(word, &end);
    bool is_infinity = isinf(value) && errno != ERANGE;
    if (end == word || *end)
        return refuse(reader, "`%s` is not a number", word);
    uint64_t bits = float_nearest(type, value);
    number_store(type, bytes, bits);
    return is_infinity || !isinf(float_value(type, bits)) ||
           refuse(reader, "%s does not fit in %s", word, ruda_dtype_name(type_dtype(type)));
}

static bool read_minifloat(const Reader *reader, const Type *type, const char *word, uint8_t *bytes) {
    char *end = NULL;
    *bytes = minifloat_nearest(minifloat_of(type), strtold(word, &end));
    return (end != word && !*end) || refuse(reader, "`%s` is not a number", word);
}

static bool read_scalar(Reader *reader, const Type *type, uint8_t *bytes) {
    const char *word = take_word(reader);
    __int128 integer = 0;
    if (argument_has_numpy_extension(word))
        return refuse(reader, "`%s` is a file, but one `%s` belongs here", word, type_text(reader->arena, type));
    if (type->kind == TYPE_FLOAT)
        return read_float(reader, type, word, bytes);
    if (minifloat_of(type))
        return read_minifloat(reader, type, word, bytes);
    if (type->kind != TYPE_BOOL)
        return parse_integer(word, &integer) ? store_integer(reader, type, integer, bytes)
                                             : refuse(reader, "`%s` is not a whole number", word);
    *bytes = strcmp(word, "true") == 0;
    return *bytes || strcmp(word, "false") == 0 || refuse(reader, "`%s` is not `true` or `false`", word);
}

// ---- Aggregates

static bool read_lanes(Reader *reader, const Type *type, uint8_t *bytes) {
    for (uint64_t i = 0; i < type->length; i++)
        if (!expect(reader, i ? ',' : '[') || !read_value(reader, type->element, bytes + (i * type->element->size)))
            return false;
    return (type->length || expect(reader, '[')) && expect(reader, ']');
}

static bool read_fields(Reader *reader, Fields fields, uint8_t *bytes) {
    const char *outer = reader->name;
    if (!expect(reader, '('))
        return false;
    FOR_EACH (field, fields) {
        reader->name = arena_format(reader->arena, "%s.%s", outer, field->name);
        if ((field != fields.items && !expect(reader, ',')) || !read_value(reader, field->type, bytes + field->offset))
            return false;
    }
    reader->name = outer;
    return expect(reader, ')');
}

static bool read_variant(Reader *reader, const Type *type, uint8_t *bytes) {
    const char *word = take_word(reader), *known = NULL;
    for (uint32_t tag = 0; tag < type->variants.count; tag++) {
        const char *name = type->item->variants.items[tag].name;
        known = comma_join(reader->arena, known, name);
        if (strcmp(word, name) == 0) {
            memcpy(bytes, &tag, sizeof tag);
            return !type->variants.items[tag].count || read_fields(reader, type->variants.items[tag], bytes);
        }
    }
    return refuse(reader, "`%s` is not one of %s", word, known);
}

// ---- Arrays

static bool is_zeros(const char *word) {
    return strncmp(word, ZEROS, strlen(ZEROS)) == 0;
}

static bool is_range(const char *word) {
    return strstr(word, "..") != NULL;
}

static bool starts_with_value(Arena *arena, const char *word) {
    if (strchr("[(", *word) || is_zeros(word))
        return true;
    const char *dots = strstr(word, "..");
    size_t length = dots && !strchr(word, '/') ? (size_t)(dots - word) : strcspn(word, ",");
    const char *first = arena_format(arena, "%.*s", (int)length, word);
    char *end = NULL;
    (void)strtod(first, &end);
    return !end[strspn(end, " \t\r\n")] || strcmp(first, "true") == 0 || strcmp(first, "false") == 0;
}

// A file is known by its contents, so it may have any name that is not also a value of `item`, which may be NULL.
static bool is_file(Arena *arena, const char *word, const Type *item) {
    if (argument_has_numpy_extension(word))
        return true;
    if ((item && lane_dtype(item) == RUDA_OPAQUE && !type_is_record(item)) || starts_with_value(arena, word))
        return false;
    bool looks_like_path = !isdigit((unsigned char)word[*word == '-']) && strpbrk(word, "./");
    return looks_like_path || access(word, F_OK) == 0;
}

static bool add_axis(const Reader *reader, Array *array, uint64_t length) {
    if (array->rank == RUDA_MAX_RANK)
        return refuse(reader, "it has more than %d axes", RUDA_MAX_RANK);
    array->shape[array->rank++] = length;
    return array_size_fits(array) || refuse(reader, "it is too large for any memory");
}

// Items that are made of several lanes take up the file's last axis.
static bool fold_lanes(const Reader *reader, const char *path, const Type *item, Array *array) {
    const char *held = ruda_dtype_name(type_dtype(array->item));
    if (lane_dtype(item) != type_dtype(array->item))
        return refuse(reader, "`%s` holds %s, not %s", path, held, type_text(reader->arena, item));
    uint64_t lanes = item->size / array->item->size;
    if (lanes > 1 && (array->rank == 0 || array->shape[array->rank - 1] != lanes))
        return refuse(reader, "the last axis of `%s` must have length %ju, to hold `%s`", path, (uintmax_t)lanes,
                      type_text(reader->arena, item));
    if (lanes > 1) {
        *array = array_in_c_order(reader->arena, *array);
        array->rank--;
    }
    array->item = item;
    return true;
}

static bool read_file(Reader *reader, Array *array) {
    const Type *item = array->item;
    const char *path = take_word(reader), *problem = npy_read(reader->arena, path, array);
    if (problem)
        return refuse(reader, "`%s` %s", path, problem);
    array->origin = path;
    return (!item || array->item == item || fold_lanes(reader, path, item, array)) &&
           (array->rank <= RUDA_MAX_RANK || refuse(reader, "`%s` has more than %d axes", path, RUDA_MAX_RANK));
}

static bool read_zeros(Reader *reader, Array *array) {
    const char *word = take_word(reader);
    for (char *rest = arena_format(reader->arena, "%s", word + strlen(ZEROS)); rest;) {
        __int128 length = 0;
        if (!parse_integer(strsep(&rest, "x"), &length) || length < 0 || length > INT64_MAX)
            return refuse(reader, "`%s` has no shape such as zeros:100 or zeros:3x4", word);
        if (!add_axis(reader, array, (uint64_t)length))
            return false;
    }
    array->data = arena_alloc(reader->arena, array_bytes(array));
    return true;
}

static bool read_range(Reader *reader, Array *array) {
    const char *word = take_word(reader), *dots = strstr(word, "..");
    const Type *type = array->item->kind == TYPE_ATOMIC ? array->item->element : array->item;
    __int128 first = 0, end = 0;
    if (!dots || !parse_integer(arena_format(reader->arena, "%.*s", (int)(dots - word), word), &first) ||
        !parse_integer(dots + 2, &end) || end < first || end - first > INT64_MAX)
        return refuse(reader, "`%s` is not a rising range of whole numbers", word);
    if (type->kind != TYPE_INT && type->kind != TYPE_FLOAT)
        return refuse(reader, "a range cannot fill an array of `%s`", type_text(reader->arena, type));
    if (!add_axis(reader, array, (uint64_t)(end - first)))
        return false;
    array->data = arena_alloc(reader->arena, array_bytes(array));
    for (uint64_t i = 0; i < array->shape[0]; i++)
        if (!store_integer(reader, type, first + i, array->data + (i * type->size)))
            return false;
    return true;
}

static int bracket_depth(const Type *type) {
    return type->kind == TYPE_VECTOR || type->kind == TYPE_ARRAY ? 1 + bracket_depth(type->element) : 0;
}

// The first row along an axis sets its length. `count` is of the items so far.
static bool read_rows(Reader *reader, Array *array, int axis, uint64_t *count) {
    if (axis == array->rank)
        return read_value(reader, array->item, array->data + ((*count)++ * array->item->size));
    if (!expect(reader, '['))
        return false;
    bool is_first = *count == 0 && array->shape[axis] == 0;
    uint64_t length = 0;
    for (; !accept(reader, ']'); length++)
        if ((length && !expect(reader, *reader->next ? ',' : ']')) || !read_rows(reader, array, axis + 1, count))
            return false;
    if (is_first && (*count || axis + 1 < array->rank || length == 0))
        array->shape[axis] = length;
    return (array->shape[axis] == length && (length || !*count)) || refuse(reader, "its rows differ in length");
}

static bool read_list(Reader *reader, Array *array, bool is_single) {
    int depth = 0;
    for (Reader ahead = *reader; accept(&ahead, '[');)
        depth++;
    depth -= bracket_depth(array->item);
    for (int axis = 0; !is_single && (axis == 0 || axis < depth); axis++)
        if (!add_axis(reader, array, 0))
            return false;
    uint64_t most = 1, count = 0;
    for (const char *comma = strchr(reader->next, ','); comma; comma = strchr(comma + 1, ','))
        most++;
    array->data = arena_alloc(reader->arena, most * array->item->size);
    return read_rows(reader, array, 0, &count) &&
           (count == array_count(array) || refuse(reader, "its rows differ in length"));
}

// `array->item` is set, or for a file may be NULL.
static bool read_array(Reader *reader, Array *array, bool is_single) {
    const char *word = peek_word(reader);
    if (reader->is_path || is_file(reader->arena, word, array->item))
        return read_file(reader, array);
    if (is_zeros(word))
        return read_zeros(reader, array);
    return is_range(word) ? read_range(reader, array) : read_list(reader, array, is_single);
}

static bool read_reference(Reader *reader, const Type *type, uint8_t *bytes) {
    bool is_single = !type_is_slice(type) && !type_is_tensor(type);
    Array array = {.item = type_referent(type)};
    if (!read_array(reader, &array, is_single))
        return false;
    uint64_t count = array_count(&array);
    if (is_single && count != 1)
        return refuse(reader, "it has %ju items, and `%s` refers to one", (uintmax_t)count,
                      type_text(reader->arena, type));
    if (!type_is_tensor(type))
        array = array_in_c_order(reader->arena, array);
    ruda_tensor view;
    if (!session_add(reader->session, reader->name, array, type->is_mutable || array.item->has_atomic, &view))
        return false;
    if (type_is_tensor(type))
        memcpy(bytes, &view, sizeof view);
    else
        memcpy(bytes, (uint64_t[]){(uintptr_t)view.data, count}, type->size);
    return true;
}

static bool read_value(Reader *reader, const Type *type, uint8_t *bytes) {
    switch (type->kind) {
    case TYPE_ATOMIC:
        return read_value(reader, type->element, bytes);
    case TYPE_STR:
        number_store(type, bytes, text_id(take_word(reader)));
        return true;
    case TYPE_VECTOR:
    case TYPE_ARRAY:
        return read_lanes(reader, type, bytes);
    case TYPE_TUPLE:
    case TYPE_STRUCT:
        return read_fields(reader, type->variants.items[0], bytes);
    case TYPE_ENUM:
        return read_variant(reader, type, bytes);
    case TYPE_REF:
        return read_reference(reader, type, bytes);
    default:
        return type_is_scalar(type) ? read_scalar(reader, type, bytes) : refuse(reader, "its type has no values");
    }
}

// ---- Whole arguments

static const char *with_list_brackets(Arena *arena, const char *word) {
    bool is_whole = *word == '[' || is_zeros(word) || is_range(word);
    return is_whole ? word : arena_format(arena, "[%s]", word);
}

static const char *with_brackets(Arena *arena, const char *word, const Type *type) {
    if (type_is_slice(type) || type_is_tensor(type) || bracket_depth(type))
        return with_list_brackets(arena, word);
    if (type->kind == TYPE_REF)
        return is_zeros(word) ? word : with_brackets(arena, word, type->element);
    bool has_fields = type->kind == TYPE_TUPLE || type->kind == TYPE_STRUCT;
    return has_fields && *word != '(' ? arena_format(arena, "(%s)", word) : word;
}

bool argument_read(Session *session, const char *name, const char *word, const Type *type, uint8_t *bytes) {
    Arena *arena = session->arena;
    bool is_path = type->kind == TYPE_REF && is_file(arena, word, type_referent(type));
    Reader reader = {session, arena, name, is_path ? word : with_brackets(arena, word, type), is_path};
    return read_value(&reader, type, bytes) && expect(&reader, '\0');
}

bool argument_read_array(Session *session, const char *name, const char *word, Array *array) {
    Arena *arena = session->arena;
    bool is_path = is_file(arena, word, NULL);
    Reader reader = {session, arena, name, is_path ? word : with_list_brackets(arena, word), is_path};
    bool is_whole = is_range(word) || !word[strspn(word, "0123456789-[], ")];
    *array = (Array){.item = is_path ? NULL : dtype_type(is_whole ? RUDA_I64 : RUDA_F64)};
    return read_array(&reader, array, false) && expect(&reader, '\0');
}
