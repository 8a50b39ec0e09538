// The exports of a library, as Python functions. A library stays loaded, since its kernels may still be queued.
#include "core.h"

#include <dlfcn.h>

// ---- Grids

static bool read_number(PyObject *value, uint32_t *out) {
    static const ruda_type u32 = {"u32", RUDA_TYPE_SCALAR, RUDA_U32, .size = sizeof(uint32_t)};
    return value_store(NULL, value, &u32, &(Path){.name = "grid"}, (char *)out);
}

static bool bad_grid(void) {
    return refuse(PyExc_TypeError, &(Path){.name = "grid"},
                  "must be (rudas, units) or (rudas, units, shared_bytes), with a number or up to three for each size");
}

static bool read_axes(PyObject *value, ruda_dim3 *out) {
    *out = (ruda_dim3){1, 1, 1};
    uint32_t *axes[] = {&out->x, &out->y, &out->z};
    if (!PyTuple_Check(value))
        return read_number(value, axes[0]);
    Py_ssize_t count = PyTuple_Size(value);
    for (Py_ssize_t i = 0; i < count && i < 3; i++)
        if (!read_number(PyTuple_GetItem(value, i), axes[i]))
            return false;
    return (count >= 1 && count <= 3) || bad_grid();
}

static bool read_grid(PyObject *value, ruda_grid *grid) {
    Py_ssize_t count = PyTuple_Check(value) ? PyTuple_Size(value) : 0;
    uint32_t shared_bytes = 0;
    if (count != 2 && count != 3)
        return bad_grid();
    if (count == 3 && !read_number(PyTuple_GetItem(value, 2), &shared_bytes))
        return false;
    grid->shared_bytes = shared_bytes;
    return read_axes(PyTuple_GetItem(value, 0), &grid->count) && read_axes(PyTuple_GetItem(value, 1), &grid->dim);
}

// One unit for each item of the longest array.
static ruda_grid default_grid(const Call *call, const ruda_export *export) {
    uint64_t items = call->loan_count ? call->longest : 1;
    if (!export->required_units)
        return ruda_grid_for(call->stream, items);
    uint64_t rudas = (items + export->required_units - 1) / export->required_units;
    return (ruda_grid){{rudas < UINT32_MAX ? (uint32_t)rudas : UINT32_MAX, 1, 1}, {export->required_units, 1, 1}, 0};
}

// ---- Calls

// As Python gives them: those by position, then one for each of `keywords`.
typedef struct {
    PyObject *const *values;
    Py_ssize_t positional;
    PyObject *keywords;
} Arguments;

// NULL if there is none. A parameter that came by position leaves its name free.
static PyObject *by_keyword(const Arguments *given, const char *name) {
    for (Py_ssize_t i = 0; given->keywords && i < PyTuple_Size(given->keywords); i++)
        if (PyUnicode_CompareWithASCIIString(PyTuple_GetItem(given->keywords, i), name) == 0)
            return given->values[given->positional + i];
    return NULL;
}

static bool check_keywords(const ruda_export *export, const Arguments *given, PyObject **grid) {
    if ((uint64_t)given->positional > export->param_count) {
        PyErr_Format(PyExc_TypeError, "%s() takes %zu arguments, not %zd", export->name, (size_t)export->param_count,
                     given->positional);
        return false;
    }
    for (Py_ssize_t i = 0; given->keywords && i < PyTuple_Size(given->keywords); i++) {
        PyObject *keyword = PyTuple_GetItem(given->keywords, i);
        uint64_t param = (uint64_t)given->positional;
        while (param < export->param_count && PyUnicode_CompareWithASCIIString(keyword, export->params[param].name))
            param++;
        if (param < export->param_count)
            continue;
        if (!export->is_kernel || PyUnicode_CompareWithASCIIString(keyword, "grid")) {
            PyErr_Format(PyExc_TypeError, "%s() has no parameter `%U` left to fill", export->name, keyword);
            return false;
        }
        *grid = given->values[given->positional + i];
    }
    return true;
}

static bool store_arguments(Call *call, const ruda_export *export, const Arguments *given, char *bytes) {
    for (uint64_t i = 0; i < export->param_count; i++) {
        const ruda_member *param = &export->params[i];
        Path path = {.name = param->name};
        PyObject *value = i < (uint64_t)given->positional ? given->values[i] : by_keyword(given, param->name);
        if (!value && param->type->size)
            return refuse(PyExc_TypeError, &path, "of %s() is missing", export->name);
        if (value && !value_store(call, value, param->type, &path, bytes + param->offset))
            return false;
    }
    return true;
}

static bool run(Call *call, const ruda_export *export, const Arguments *given, char *bytes) {
    PyObject *wanted = Py_None;
    if (!check_keywords(export, given, &wanted) || !store_arguments(call, export, given, bytes) || !call_settle(call))
        return false;
    ruda_grid grid = default_grid(call, export);
    if (wanted != Py_None && !read_grid(wanted, &grid))
        return false;
    PyThreadState *thread = PyEval_SaveThread();
    ruda_status status = export->call(call->stream, &grid, bytes);
    PyEval_RestoreThread(thread);
    return call_finish(call, status);
}

static PyObject *call_export(PyObject *self, PyObject *const *values, Py_ssize_t positional, PyObject *keywords) {
    const ruda_export *export = PyCapsule_GetPointer(self, NULL);
    char *bytes = PyMem_Calloc(1, export->args_bytes);
    if (!bytes)
        return PyErr_NoMemory();
    Call call;
    call_begin(&call);
    bool is_done = run(&call, export, &(Arguments){values, positional, keywords}, bytes);
    call_end(&call);
    PyMem_Free(bytes);
    return is_done ? Py_NewRef(Py_None) : NULL;
}

// ---- Loading

// Its signature as .rk spells it, then its documentation.
static char *doc_of(const ruda_export *export) {
    char *text = NULL;
    FILE *out = open_memstream(&text, &(size_t){0});
    if (!out)
        return NULL;
    fprintf(out, "%s %s(", export->is_kernel ? "kernel" : "host fn", export->name);
    for (uint64_t i = 0; i < export->param_count; i++)
        fprintf(out, "%s%s: %s", i ? ", " : "", export->params[i].name, export->params[i].type->name);
    fprintf(out, ")%s%s", *export->doc ? "\n\n" : "", export->doc);
    fclose(out);
    return text;
}

static void release_definition(PyObject *capsule) {
    PyMethodDef *definition = PyCapsule_GetContext(capsule);
    free((void *)definition->ml_doc);
    free(definition);
}

static PyObject *function_of(const ruda_export *export) {
    PyMethodDef *definition = malloc(sizeof *definition);
    if (!definition)
        return PyErr_NoMemory();
    PyObject *capsule = PyCapsule_New((void *)export, NULL, release_definition);
    if (!capsule) {
        free(definition);
        return NULL;
    }
    *definition = (PyMethodDef){export->name, (PyCFunction)(void (*)(void))call_export, METH_FASTCALL | METH_KEYWORDS,
                                doc_of(export)};
    PyCapsule_SetContext(capsule, definition);
    PyObject *function = PyCFunction_NewEx(definition, capsule, NULL);
    Py_DECREF(capsule);
    return function;
}

static bool add_functions(PyObject *list, const ruda_exports *table) {
    bool is_added = true;
    for (uint64_t i = 0; i < table->count && is_added; i++) {
        PyObject *row = Py_BuildValue("(sN)", table->prefix, function_of(&table->items[i]));
        is_added = row && PyList_Append(list, row) == 0;
        Py_XDECREF(row);
    }
    return is_added;
}

PyObject *load_exports(PyObject *self, PyObject *path) {
    (void)self;
    const char *name = PyBytes_AsString(path);
    void *library = name ? dlopen(name, RTLD_NOW) : NULL;
    if (!library)
        return name ? PyErr_Format(PyExc_OSError, "%s", dlerror()) : NULL;
    size_t count = 0;
    if (!succeeds(ruda_exports_list(library, NULL, 0, &count)))
        return NULL;
    const ruda_exports **tables = (const ruda_exports **)PyMem_Calloc(count, sizeof(ruda_exports *));
    if (!tables)
        return PyErr_NoMemory();
    PyObject *list = PyList_New(0);
    ruda_exports_list(library, tables, count, &count);
    for (size_t i = 0; list && i < count; i++)
        if (!add_functions(list, tables[i]))
            Py_CLEAR(list);
    PyMem_Free((void *)tables);
    return list;
}
