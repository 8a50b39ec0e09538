// The module `ruda._core`, and its exceptions.
#include "core.h"

#include <dlfcn.h>

static Hooks given; // NOLINT(cppcoreguidelines-avoid-non-const-global-variables): one for the process

const Hooks *hooks(void) {
    return &given;
}

bool succeeds(ruda_status status) {
    if (status == RUDA_OK)
        return true;
    PyObject *type = status == RUDA_ERROR_KERNEL_FAULT       ? given.fault
                     : status == RUDA_ERROR_INVALID_ARGUMENT ? PyExc_ValueError
                     : status == RUDA_ERROR_OUT_OF_MEMORY    ? PyExc_MemoryError
                                                             : given.error;
    PyErr_Format(type, "%s", ruda_last_error());
    return false;
}

static PyObject *path_text(const Path *path) {
    if (!path->outer)
        return PyUnicode_FromString(path->name);
    PyObject *outer = path_text(path->outer);
    PyObject *text = outer ? PyUnicode_FromFormat("%U.%s", outer, path->name) : NULL;
    Py_XDECREF(outer);
    return text;
}

bool refuse(PyObject *type, const Path *path, const char *format, ...) {
    va_list args;
    va_start(args, format);
    PyObject *problem = PyUnicode_FromFormatV(format, args);
    va_end(args);
    PyObject *name = problem ? path_text(path) : NULL;
    if (name)
        PyErr_Format(type, "argument `%U` %U", name, problem);
    Py_XDECREF(name);
    Py_XDECREF(problem);
    return false;
}

bool blame(const Path *path) {
    if (!PyErr_ExceptionMatches(PyExc_Exception) || PyErr_ExceptionMatches(PyExc_MemoryError))
        return false;
    PyObject *kind = PyErr_ExceptionMatches(PyExc_TypeError) ? PyExc_TypeError : PyExc_ValueError;
    PyObject *type, *value, *traceback;
    PyErr_Fetch(&type, &value, &traceback);
    PyErr_NormalizeException(&type, &value, &traceback);
    refuse(kind, path, "cannot be used: %S", value);
    Py_XDECREF(type);
    Py_XDECREF(value);
    Py_XDECREF(traceback);
    return false;
}

static PyObject *set_up(PyObject *self, PyObject *args) {
    (void)self;
    if (!PyArg_ParseTuple(args, "OOO", &given.error, &given.fault, &given.current_stream))
        return NULL;
    Py_INCREF(args); // for good, and so what it holds
    given.exchange_apis = PyDict_New();
    given.is_neg = PyUnicode_InternFromString("is_neg");
    return given.exchange_apis && given.is_neg ? Py_NewRef(Py_None) : NULL;
}

// A library of kernels need not name libruda, libm or libgcc, so those are made visible to whatever is loaded later.
PyMODINIT_FUNC PyInit__core(void) { // NOLINT(readability-identifier-naming,bugprone-reserved-identifier)
    static PyMethodDef methods[] = {
        {"set_up", set_up, METH_VARARGS, NULL},
        {"load", load_exports, METH_O, NULL},
        {"describe", describe_array, METH_VARARGS, NULL},
        {"call", call_library, METH_VARARGS, NULL},
        {"synchronize", synchronize, METH_NOARGS, NULL},
        {"targets", list_targets, METH_NOARGS, NULL},
        {0},
    };
    static PyModuleDef definition = {PyModuleDef_HEAD_INIT, .m_name = "ruda._core", .m_size = -1, .m_methods = methods};
    static const char *const needed[] = {("libruda.so." RUDA_SOVERSION), "libm.so.6", "libgcc_s.so.1"};
    for (size_t i = 0; i < sizeof needed / sizeof *needed; i++)
        if (!dlopen(needed[i], RTLD_NOW | RTLD_GLOBAL))
            return PyErr_Format(PyExc_ImportError, "%s", dlerror());
    PyObject *module = PyModule_Create(&definition);
    if (module && PyModule_AddStringConstant(module, "SOVERSION", RUDA_SOVERSION) < 0)
        Py_CLEAR(module);
    return module;
}
