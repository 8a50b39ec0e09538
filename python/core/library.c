// Arrays for librudastd. Its functions are called through ctypes, so that an operation needs no C here.
#include "core.h"

#include "dlpack.h"

enum { MAX_ARGUMENTS = 12 };

PyObject *describe_array(PyObject *self, PyObject *args) {
    (void)self;
    Path path = {0};
    PyObject *array, *shape = NULL;
    if (!PyArg_ParseTuple(args, "sO", &path.name, &array))
        return NULL;
    Call call;
    ruda_tensor view = {0};
    call_begin(&call);
    if (array_borrow(&call, array, &path, false, &view, &(size_t){0}))
        shape = PyTuple_New(view.rank);
    call_end(&call);
    for (int axis = 0; shape && axis < view.rank; axis++)
        PyTuple_SetItem(shape, axis, PyLong_FromLongLong(view.shape[axis]));
    if (!shape)
        return NULL;
    return Py_BuildValue("(sNi)", ruda_dtype_name(view.dtype), shape, call.device_type == DL_CPU ? -1 : call.device_id);
}

static bool reshape(ruda_tensor *view, PyObject *shape) {
    view->rank = (int32_t)PyTuple_Size(shape);
    if (view->rank > RUDA_MAX_RANK) {
        PyErr_Format(PyExc_ValueError, "the result would have more than %d axes", RUDA_MAX_RANK);
        return false;
    }
    int64_t dense = 1;
    for (int axis = view->rank; !PyErr_Occurred() && axis-- > 0; dense *= view->shape[axis]) {
        view->shape[axis] = PyLong_AsLongLong(PyTuple_GetItem(shape, axis));
        view->strides[axis] = dense;
    }
    return !PyErr_Occurred();
}

// A tuple is an Operand of operands.py, and becomes an address. Anything else is left to ctypes.
static PyObject *convert(Call *call, PyObject *argument, ruda_tensor *view) {
    if (!PyTuple_Check(argument))
        return Py_NewRef(argument);
    Path path = {0};
    PyObject *array, *shape;
    int is_written, is_bare;
    if (!PyArg_ParseTuple(argument, "sOpOp", &path.name, &array, &is_written, &shape, &is_bare) ||
        !array_borrow(call, array, &path, is_written, view, &(size_t){0}) ||
        (shape != Py_None && !reshape(view, shape)))
        return NULL;
    return PyLong_FromVoidPtr(is_bare ? view->data : view);
}

// The stream takes the place of the function, which is the first of `args`.
static bool run(Call *call, PyObject *args, PyObject *converted) {
    ruda_tensor views[MAX_ARGUMENTS];
    for (Py_ssize_t i = 1; i < PyTuple_Size(args) && i < MAX_ARGUMENTS; i++) {
        PyObject *value = convert(call, PyTuple_GetItem(args, i), &views[i]);
        if (!value)
            return false;
        PyTuple_SetItem(converted, i, value);
    }
    PyObject *stream = call_settle(call) ? PyLong_FromVoidPtr(call->stream) : NULL;
    if (!stream || PyTuple_SetItem(converted, 0, stream) < 0)
        return false;
    PyObject *result = PyObject_CallObject(PyTuple_GetItem(args, 0), converted);
    long status = result ? PyLong_AsLong(result) : 0;
    Py_XDECREF(result);
    return result && call_finish(call, (ruda_status)status);
}

PyObject *call_library(PyObject *self, PyObject *args) {
    (void)self;
    Py_ssize_t count = PyTuple_Size(args);
    PyObject *converted = PyTuple_New(count < MAX_ARGUMENTS ? count : MAX_ARGUMENTS);
    Call call;
    call_begin(&call);
    bool is_done = converted && run(&call, args, converted);
    call_end(&call);
    Py_XDECREF(converted);
    return is_done ? Py_NewRef(Py_None) : NULL;
}
