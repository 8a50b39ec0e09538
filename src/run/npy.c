// A .npy file is a magic string, a version, the length of a header, the header, and the items. The header is a Python
// dict with three keys: {'descr': '<f4', 'fortran_order': False, 'shape': (2, 3), }
#include "run/npy.h"

#include "run/record.h"

#include <ctype.h>
#include <errno.h>
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>

static const char MAGIC[] = "\x93NUMPY";
static const char DAMAGED[] = "has a damaged header";
static const char CUT_SHORT[] = "is truncated: it ends inside its header";

enum { MAGIC_BYTES = sizeof MAGIC - 1, LENGTH_AT = MAGIC_BYTES + 2, SHORT_LENGTH_BYTES = 2, DATA_ALIGN = 64 };
enum { KEY_DESCR = 1, KEY_ORDER = 2, KEY_SHAPE = 4, ALL_KEYS = 7 };

typedef struct {
    Arena *arena;
    const char *next; // the rest of the header, which ends with a NUL
    Array *array;
    bool is_big_endian;
    unsigned keys;
    RecordField record; // its type is the one wanted, or NULL; it has fields if the file has
} Header;

static bool accept(Header *header, const char *text) {
    header->next += strspn(header->next, " \t\r\n");
    bool is_next = strncmp(header->next, text, strlen(text)) == 0;
    header->next += is_next ? strlen(text) : 0;
    return is_next;
}

// NULL if no string is next.
static const char *read_string(Header *header) {
    if (!accept(header, "'") && !accept(header, "\""))
        return NULL;
    const char *start = header->next, *end = start;
    while (isprint((unsigned char)*end) && *end != start[-1])
        end++;
    if (*end != start[-1])
        return NULL;
    header->next = end + 1;
    return arena_format(header->arena, "%.*s", (int)(end - start), start);
}

static const char *read_order(Header *header) {
    header->array->is_fortran = accept(header, "True");
    return header->array->is_fortran || accept(header, "False") ? NULL : DAMAGED;
}

static const char *read_axes(Header *header, Array *array) {
    if (!accept(header, "("))
        return DAMAGED;
    for (array->rank = 0; !accept(header, ")"); array->rank++) {
        if (!isdigit((unsigned char)*header->next))
            return DAMAGED;
        if (array->rank == ARRAY_MAX_RANK)
            return arena_format(header->arena, "has more than %d axes", ARRAY_MAX_RANK);
        char *end = NULL;
        array->shape[array->rank] = strtoull(header->next, &end, 10); // one that saturates is too large in any case
        header->next = end + (*end == 'L');                           // Python 2's long
        if (!accept(header, ",") && *header->next != ')')
            return DAMAGED;
    }
    return NULL;
}

static const char *read_shape(Header *header) {
    return read_axes(header, header->array);
}

static const char *read_scalar(Header *header, const Type **type, bool *is_big_endian) {
    const char *descr = read_string(header);
    if (!descr || !*descr)
        return DAMAGED;
    *is_big_endian = *descr == '>';
    const char *code = strchr("<>|=", *descr) ? descr + 1 : descr;
    for (ruda_dtype dtype = RUDA_BOOL; dtype_type(dtype); dtype++) {
        *type = dtype_type(dtype);
        if (strcmp(code, dtype_code(dtype)) == 0)
            return NULL;
    }
    return arena_format(header->arena,
                        "has the dtype '%.20s'; only bools, integers and floats of up to 64 bits can be read", descr);
}

// ---- Structured dtypes, which are read against the type that is wanted

static const char *read_record(Header *header, RecordField *record);

static const char *read_padding(Header *header, RecordField *record) {
    const char *descr = read_string(header);
    uint64_t bytes = descr && strncmp(descr, "|V", 2) == 0 ? strtoull(descr + 2, NULL, 10) : UINT64_MAX;
    record->file_size += bytes;
    return bytes <= UINT16_MAX ? NULL : DAMAGED;
}

static const char *differs(Header *header, const char *name, const Field *wanted) {
    return arena_format(header->arena, "has a field '%.40s' that is not `%s: %s`", name, wanted->name,
                        type_text(header->arena, wanted->type));
}

// Fields go by their order, and must have the same names too, unless they are a tuple's.
static const char *read_field(Header *header, RecordField *record, const char *name) {
    Fields fields = record->type->variants.items[0];
    if (record->fields.count == fields.count)
        return arena_format(header->arena, "has a field '%.40s' that `%s` lacks", name,
                            type_text(header->arena, record->type));
    const Field *wanted = &fields.items[record->fields.count];
    RecordField field = {.offset = wanted->offset, .file_offset = record->file_size};
    field.type = record_element(wanted->type, &field.count);
    bool is_nested = accept(header, "[");
    if (is_nested != type_is_record(field.type) || (!isdigit(*wanted->name) && strcmp(name, wanted->name) != 0))
        return differs(header, name, wanted);
    Array held = {.item = field.type};
    const char *problem =
        is_nested ? read_record(header, &field) : read_scalar(header, &held.item, &field.is_big_endian);
    if (!problem && accept(header, ","))
        problem = read_axes(header, &held);
    if (problem)
        return problem;
    if (lane_dtype(held.item) != lane_dtype(field.type) || !array_size_fits(&held) || array_count(&held) != field.count)
        return differs(header, name, wanted);
    field.file_size = is_nested ? field.file_size : field.type->size;
    record->file_size += field.count * field.file_size;
    list_push(header->arena, &record->fields, field);
    return NULL;
}

// What follows the opening bracket.
static const char *read_record(Header *header, RecordField *record) {
    while (!accept(header, "]")) {
        const char *name = accept(header, "(") ? read_string(header) : NULL;
        if (!name || !accept(header, ","))
            return DAMAGED;
        const char *problem = *name ? read_field(header, record, name) : read_padding(header, record);
        if (problem || !accept(header, ")"))
            return problem ? problem : DAMAGED;
        accept(header, ",");
    }
    Fields fields = record->type->variants.items[0];
    return record->fields.count < fields.count
               ? arena_format(header->arena, "lacks the field `%s`", fields.items[record->fields.count].name)
               : NULL;
}

static const char *read_descr(Header *header) {
    header->record = (RecordField){.type = header->record.type};
    if (!accept(header, "["))
        return read_scalar(header, &header->array->item, &header->is_big_endian);
    if (!header->record.type || !type_is_record(header->record.type))
        return "has a structured dtype, which only a struct or a tuple of numbers can hold";
    header->array->item = header->record.type;
    return read_record(header, &header->record);
}

// ---- The whole file

static const char *read_entry(Header *header) {
    static const struct {
        const char *name;
        unsigned bit;
        const char *(*read)(Header *header);
    } keys[] = {
        {"descr", KEY_DESCR, read_descr}, {"fortran_order", KEY_ORDER, read_order}, {"shape", KEY_SHAPE, read_shape}};
    const char *name = read_string(header);
    if (!name || !accept(header, ":"))
        return DAMAGED;
    for (size_t i = 0; i < COUNT_OF(keys); i++) {
        if (strcmp(name, keys[i].name) == 0) {
            header->keys |= keys[i].bit;
            return keys[i].read(header);
        }
    }
    return DAMAGED;
}

static const char *read_header(Header *header) {
    if (!accept(header, "{"))
        return DAMAGED;
    while (!accept(header, "}")) {
        const char *problem = read_entry(header);
        if (problem)
            return problem;
        if (!accept(header, ",") && *header->next != '}')
            return DAMAGED;
    }
    return header->keys == ALL_KEYS ? NULL : DAMAGED;
}

// Sets where the header begins and ends.
static const char *find_header(Arena *arena, const uint8_t *bytes, size_t size, size_t *begin, size_t *end) {
    if (size == 0)
        return "is empty";
    if (size >= 2 && memcmp(bytes, "PK", 2) == 0)
        return "is a zip archive, such as numpy.savez writes; unzip it for its .npy files";
    if (memcmp(bytes, MAGIC, size < MAGIC_BYTES ? size : MAGIC_BYTES) != 0)
        return "is not a .npy file";
    if (size < LENGTH_AT)
        return CUT_SHORT;
    unsigned major = bytes[MAGIC_BYTES], minor = bytes[MAGIC_BYTES + 1];
    if (major < 1 || major > 3 || minor != 0)
        return arena_format(arena, "has format version %u.%u; versions 1.0 to 3.0 can be read", major, minor);
    uint32_t length = 0;
    *begin = LENGTH_AT + (major == 1 ? SHORT_LENGTH_BYTES : sizeof length);
    if (size < *begin)
        return CUT_SHORT;
    memcpy(&length, bytes + LENGTH_AT, *begin - LENGTH_AT);
    *end = *begin + length;
    return size < *end ? CUT_SHORT : NULL;
}

static void swap_bytes(const Array *array) {
    uint64_t size = array->item->size;
    for (uint8_t *item = array->data, *end = item + array_bytes(array); item < end; item += size) {
        for (uint64_t i = 0; i < size / 2; i++) {
            uint8_t byte = item[i];
            item[i] = item[size - 1 - i];
            item[size - 1 - i] = byte;
        }
    }
}

// NumPy takes any byte but 0 as true, and the language only 1.
static void settle_bools(const Array *array) {
    for (uint8_t *item = array->data, *end = item + array_bytes(array); item < end; item++)
        *item = *item != 0;
}

static const char *check_length(Arena *arena, const Array *array, uint64_t present) {
    if (!array_size_fits(array))
        return "has a shape that is too large for any file";
    uint64_t needed = array_bytes(array);
    if (present == needed)
        return NULL;
    return arena_format(arena, "is %s: its shape needs %" PRIu64 " bytes of data, and it has %" PRIu64,
                        present < needed ? "truncated" : "too long", needed, present);
}

static const char *unpack_records(Arena *arena, const RecordField *record, Array *array, uint64_t present) {
    Array packed = *array;
    packed.item = &(Type){.size = record->file_size};
    const char *problem = check_length(arena, &packed, present);
    if (problem)
        return problem;
    array->data = arena_alloc(arena, array_bytes(array));
    for (uint64_t i = 0; i < array_count(array); i++)
        record_unpack(record, packed.data + (i * record->file_size), array->data + (i * array->item->size));
    return NULL;
}

static const char *decode(Arena *arena, uint8_t *bytes, size_t size, const Type *record, Array *array) {
    size_t begin = 0, end = 0;
    const char *problem = find_header(arena, bytes, size, &begin, &end);
    if (problem)
        return problem;
    *array = (Array){.data = bytes + end};
    char *text = memcpy(arena_alloc(arena, end - begin + 1), bytes + begin, end - begin);
    Header header = {.arena = arena, .next = text, .array = array, .record = {.type = record}};
    problem = read_header(&header);
    if (!problem && header.record.fields.count)
        return unpack_records(arena, &header.record, array, size - end);
    problem = problem ? problem : check_length(arena, array, size - end);
    if (!problem && header.is_big_endian)
        swap_bytes(array);
    if (!problem && array->item->kind == TYPE_BOOL)
        settle_bools(array);
    return problem;
}

const char *npy_decode(Arena *arena, uint8_t *bytes, size_t size, Array *array) {
    return decode(arena, bytes, size, NULL, array);
}

static const char *unreadable(Arena *arena) {
    return arena_format(arena, "cannot be read: %s", strerror(errno));
}

static const char *read_open_file(Arena *arena, FILE *file, Array *array) {
    struct stat status;
    if (fstat(fileno(file), &status) != 0)
        return unreadable(arena);
    if (!S_ISREG(status.st_mode))
        return "is not a regular file";
    uint8_t *bytes = arena_alloc(arena, (size_t)status.st_size);
    size_t size = fread(bytes, 1, (size_t)status.st_size, file);
    return ferror(file) ? unreadable(arena) : decode(arena, bytes, size, array->item, array);
}

const char *npy_read(Arena *arena, const char *path, Array *array) {
    FILE *file = fopen(path, "rb");
    if (!file)
        return unreadable(arena);
    const char *problem = read_open_file(arena, file, array);
    fclose(file);
    return problem;
}

static const char *header_for(Arena *arena, const Array *array) {
    const char *shape = "";
    for (int axis = 0; axis < array->rank; axis++)
        shape = arena_format(arena, "%s%s%" PRIu64, shape, axis ? ", " : "", array->shape[axis]);
    return arena_format(arena, "{'descr': %s, 'fortran_order': %s, 'shape': (%s%s), }",
                        record_descr(arena, array->item), array->is_fortran ? "True" : "False", shape,
                        array->rank == 1 ? "," : "");
}

// Version 1.0, unless the header is too long for that. Spaces and a newline align the data.
Bytes npy_encode(Arena *arena, const Array *array) {
    const char *header = header_for(arena, array);
    bool is_long = strlen(header) + DATA_ALIGN > UINT16_MAX;
    size_t begin = LENGTH_AT + (is_long ? sizeof(uint32_t) : SHORT_LENGTH_BYTES);
    size_t end = (begin + strlen(header) + DATA_ALIGN) / DATA_ALIGN * DATA_ALIGN;
    uint32_t length = (uint32_t)(end - begin);
    char *file = arena_alloc(arena, end + array_bytes(array) + 1);
    snprintf(file, LENGTH_AT, "%s%c", MAGIC, is_long ? 2 : 1);
    memcpy(file + LENGTH_AT, &length, begin - LENGTH_AT);
    snprintf(file + begin, length + 1, "%-*s\n", (int)length - 1, header);
    memcpy(file + end, array->data, array_bytes(array));
    return (Bytes){file, end + array_bytes(array)};
}
