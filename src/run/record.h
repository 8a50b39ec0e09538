// NumPy's structured dtypes, as the items of slices of structs.
#pragma once

#include "run/array.h"

// How a field lies in a file's record, and in the struct that it is read into.
typedef struct RecordField RecordField;

struct RecordField {
    const Type *type; // of each of its `count` elements
    uint64_t count;
    uint64_t offset, file_offset; // within the record that holds it
    uint64_t file_size;           // of one element
    bool is_big_endian;
    LIST(RecordField) fields; // if `type` has any
};

// A struct or a tuple of numbers, arrays of them, and other records.
bool type_is_record(const Type *type);

// What is inside any arrays, vectors and atomics. Sets `count` to how many of it `type` holds.
const Type *record_element(const Type *type, uint64_t *count);

// Copies one element from the file's layout and byte order to the language's.
void record_unpack(const RecordField *record, const uint8_t *from, uint8_t *to);

// The `descr` of a scalar or a record, in Python's syntax.
const char *record_descr(Arena *arena, const Type *type);

// Such as `f4`. NULL for a dtype that has none.
const char *dtype_code(ruda_dtype dtype);
