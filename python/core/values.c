// Python's values in the layout of a parameter's type.
#include "core.h"

#include <math.h>

// ---- Numbers

static bool store_integer(PyObject *value, const ruda_type *type, const Path *path, char *bytes) {
    PyObject *integer = PyNumber_Index(value);
    if (!integer)
        return blame(path);
    bool is_signed = type->dtype >= RUDA_I8 && type->dtype <= RUDA_I64;
    uint64_t bits = is_signed ? (uint64_t)PyLong_AsLongLong(integer) : PyLong_AsUnsignedLongLong(integer);
    Py_DECREF(integer);
    unsigned spare = 64 - (8 * (unsigned)type->size);
    uint64_t kept = is_signed ? (uint64_t)((int64_t)(bits << spare) >> spare) : bits << spare >> spare;
    memcpy(bytes, &bits, type->size);
    if (!PyErr_Occurred() && kept == bits)
        return true;
    PyErr_Clear();
    return refuse(PyExc_OverflowError, path, "is %S, which does not fit in `%s`", value, type->name);
}

// The nearest float of so many digits, with no second rounding on the way. `least` is its lowest normal exponent.
static float rounded(double value, int digits, int least) {
    int exponent = 0;
    frexp(value, &exponent);
    int step = (exponent < least ? least : exponent) - digits;
    return isfinite(value) ? (float)ldexp(nearbyint(ldexp(value, -step)), step) : (float)value;
}

static bool store_float(PyObject *value, const ruda_type *type, const Path *path, char *bytes) {
    enum { BF16_DIGITS = 8, BF16_LEAST = -125 };
    double wide = PyFloat_AsDouble(value);
    if (PyErr_Occurred())
        return blame(path);
    float single = type->dtype == RUDA_BF16 ? rounded(wide, BF16_DIGITS, BF16_LEAST) : (float)wide;
    if (type->dtype == RUDA_F16)
        memcpy(bytes, &(_Float16){(_Float16)wide}, type->size);
    else if (type->dtype == RUDA_F64)
        memcpy(bytes, &wide, type->size);
    else
        memcpy(bytes, (char *)&single + sizeof single - type->size, type->size);
    return true;
}

static bool store_bool(PyObject *value, const Path *path, char *bytes) {
    int is_true = PyObject_RichCompareBool(value, Py_True, Py_EQ);
    int is_false = is_true ? 0 : PyObject_RichCompareBool(value, Py_False, Py_EQ);
    if (is_true < 0 || is_false < 0)
        return blame(path);
    *bytes = (char)is_true;
    return is_true || is_false || refuse(PyExc_TypeError, path, "must be True or False, not %R", value);
}

// ---- Aggregates

// Items `first` on of a sequence are the members or elements.
static bool store_items(Call *call, PyObject *value, Py_ssize_t first, const ruda_type *type, const Path *path,
                        char *bytes) {
    Py_ssize_t count = PySequence_Size(value);
    if (count < 0)
        return blame(path);
    if ((uint64_t)(count - first) != type->count)
        return refuse(PyExc_ValueError, path, "has %zd values, and `%s` needs %zu", count - first, type->name,
                      (size_t)type->count);
    bool is_stored = true;
    for (uint64_t i = 0; i < type->count && is_stored; i++) {
        PyObject *item = PySequence_GetItem(value, first + (Py_ssize_t)i);
        const ruda_member *member = type->members ? &type->members[i] : NULL;
        is_stored =
            item && (member ? value_store(call, item, member->type, &(Path){member->name, path}, bytes + member->offset)
                            : value_store(call, item, type->element, path, bytes + (i * type->element->size)));
        Py_XDECREF(item);
    }
    return is_stored;
}

static bool store_dict(Call *call, PyObject *dict, const ruda_type *type, const Path *path, char *bytes) {
    for (const ruda_member *member = type->members; member != type->members + type->count; member++) {
        PyObject *item = Py_XNewRef(PyDict_GetItemString(dict, member->name));
        Path inner = {member->name, path};
        bool is_stored = item ? value_store(call, item, member->type, &inner, bytes + member->offset)
                              : refuse(PyExc_TypeError, &inner, "is missing");
        Py_XDECREF(item);
        if (!is_stored)
            return false;
    }
    return (uint64_t)PyDict_Size(dict) == type->count ||
           refuse(PyExc_TypeError, path, "has a key that is no field of `%s`", type->name);
}

static const ruda_member *variant_named(const ruda_type *type, PyObject *name) {
    for (uint64_t i = 0; PyUnicode_Check(name) && i < type->count; i++)
        if (PyUnicode_CompareWithASCIIString(name, type->members[i].name) == 0)
            return &type->members[i];
    return NULL;
}

static const ruda_member *variant_of_option(const ruda_type *type, PyObject *value) {
    for (uint64_t i = 0; strncmp(type->name, "Option<", strlen("Option<")) == 0 && i < type->count; i++)
        if (type->members[i].type->count == (value != Py_None))
            return &type->members[i];
    return NULL;
}

// An Option is None or its value. Any other is "Variant", or ("Variant", field, ...).
static bool store_variant(Call *call, PyObject *value, const ruda_type *type, const Path *path, char *bytes) {
    bool has_fields = PyTuple_Check(value) && PyTuple_Size(value) > 0;
    const ruda_member *optional = variant_of_option(type, value);
    const ruda_member *variant =
        optional ? optional : variant_named(type, has_fields ? PyTuple_GetItem(value, 0) : value);
    if (!variant)
        return refuse(PyExc_ValueError, path, "is %R, which names no variant of `%s`", value, type->name);
    memcpy(bytes, &(uint32_t){(uint32_t)(variant - type->members)}, sizeof(uint32_t));
    const ruda_type *fields = variant->type;
    if (optional)
        return !fields->count || value_store(call, value, fields->members->type, path, bytes + fields->members->offset);
    if (has_fields)
        return store_items(call, value, 1, fields, path, bytes);
    return !fields->count ||
           refuse(PyExc_ValueError, path, "needs the fields of `%s`, after it in a tuple", variant->name);
}

bool value_store(Call *call, PyObject *value, const ruda_type *type, const Path *path, char *bytes) {
    switch (type->kind) {
    case RUDA_TYPE_SCALAR:
        if (type->dtype >= RUDA_F16 && type->dtype <= RUDA_F64)
            return store_float(value, type, path, bytes);
        return type->dtype == RUDA_BOOL ? store_bool(value, path, bytes) : store_integer(value, type, path, bytes);
    case RUDA_TYPE_STRUCT:
    case RUDA_TYPE_ARRAY:
        if (type->members && PyDict_Check(value))
            return store_dict(call, value, type, path, bytes);
        return store_items(call, value, 0, type, path, bytes);
    case RUDA_TYPE_ENUM:
        return store_variant(call, value, type, path, bytes);
    default:
        return reference_store(call, value, type, path, bytes);
    }
}
