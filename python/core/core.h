// What the parts of `ruda._core` share. A function that gives false or NULL has raised an exception.
#pragma once

#define Py_LIMITED_API 0x030B0000 // NOLINT(readability-identifier-naming): Python's own
#include <Python.h>

#include <ruda/module.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

// What keeps an argument's memory alive until the call returns.
typedef struct {
    Py_buffer buffer; // if its `obj` is set
    PyObject *capsule;
    struct DLManagedTensorVersioned *owned;
} Loan;

enum { NEAR_LOANS = 8 };

// One call of compiled code. Its first array decides the device and the stream.
typedef struct {
    ruda_device *device;
    ruda_stream *stream;
    void *native;
    int device_type, device_id; // as DLPack counts them; 0 until there is an array
    bool must_wait;             // an array's owner cannot see what is queued on this stream
    uint64_t longest;           // the most items in any array
    Loan near[NEAR_LOANS];
    struct FarLoan *far;
    size_t loan_count;
} Call;

// A parameter, or a part of one, for messages.
typedef struct Path {
    const char *name;
    const struct Path *outer;
} Path;

// ---- module.c

// What `set_up` was given, or made.
typedef struct {
    PyObject *error, *fault;  // exception classes
    PyObject *current_stream; // (array, device_id) -> int | None
    PyObject *exchange_apis;  // type -> capsule | None
    PyObject *is_neg;         // the name of that method
} Hooks;

const Hooks *hooks(void);
bool succeeds(ruda_status status);
// Raises `type` with "argument `path` " and the rest, which PyUnicode_FromFormat formats.
bool refuse(PyObject *type, const Path *path, const char *format, ...);
// For an exception that is set already: puts the argument's name before its message.
bool blame(const Path *path);

// ---- streams.c

void call_begin(Call *call);
// Gives the call that device's stream `native`.
bool call_choose(Call *call, int device_type, int device_id, void *native);
// For after its arguments are read: with no array among them, it gets the best device.
bool call_settle(Call *call);
// Reports `status`, or any fault that is known by now.
bool call_finish(Call *call, ruda_status status);
Loan *call_new_loan(Call *call);
void call_end(Call *call);
PyObject *synchronize(PyObject *self, PyObject *unused);
PyObject *list_targets(PyObject *self, PyObject *unused);

// ---- arrays.c

// Views any array, with no copy. Items that have no dtype are RUDA_OPAQUE, of `*item_size` bytes.
bool array_borrow(Call *call, PyObject *array, const Path *path, bool is_written, ruda_tensor *out, size_t *item_size);

// ---- values.c

// Stores `value` in the layout of `type`.
bool value_store(Call *call, PyObject *value, const ruda_type *type, const Path *path, char *bytes);

// ---- references.c

bool reference_store(Call *call, PyObject *array, const ruda_type *type, const Path *path, char *bytes);

// ---- exports.c

PyObject *load_exports(PyObject *self, PyObject *path);

// ---- library.c

PyObject *describe_array(PyObject *self, PyObject *args);
PyObject *call_library(PyObject *self, PyObject *args);
