// Views an array through the quickest protocol that it has: DLPack's table of C functions, the buffer protocol on the
// CPU, or `__dlpack__`.
#include "core.h"

#include "dlpack.h"

// DLPack 1.3's DLPackExchangeAPI.
typedef struct {
    uint32_t major, minor;
    const void *previous, *allocate;
    int (*managed_from_object)(void *object, DlTensor **out);
    const void *object_from_managed, *view_from_object;
    int (*current_stream)(int device_type, int32_t device_id, void **out);
} ExchangeApi;

// The DLManagedTensor of versions before 1.0 starts with what follows `flags` in later ones.
enum { OLD_TENSOR_BYTES = sizeof(DlTensor) - offsetof(DlTensor, data) };

typedef struct {
    Call *call;
    PyObject *array;
    const Path *path;
    bool is_written;
    Loan *loan;
    ruda_tensor *out;
} Request;

// ---- Devices

static int home_of(int device_type) {
    if (device_type == DL_CUDA_HOST || device_type == DL_ROCM_HOST)
        return DL_CPU;
    return device_type == DL_CUDA_MANAGED ? DL_CUDA : device_type;
}

static const char *vendor_of(int device_type) {
    return device_type == DL_CUDA ? "cuda:" : "hip:";
}

static bool join_device(const Request *request, int device_type, int device_id, void *native) {
    Call *call = request->call;
    int home = home_of(device_type), id = home == DL_CPU ? 0 : device_id;
    if (home != DL_CPU && home != DL_CUDA && home != DL_ROCM)
        return refuse(PyExc_ValueError, request->path, "is on a device of DLPack's type %d, which ruda lacks", home);
    if (!call->stream)
        return call_choose(call, home, id, native);
    if (home == call->device_type && id == call->device_id)
        return true;
    const char *earlier = ruda_device_describe(call->device)->name;
    if (home == DL_CPU)
        return refuse(PyExc_ValueError, request->path, "is on the CPU, but an earlier array is on %s", earlier);
    return refuse(PyExc_ValueError, request->path, "is on %s%d, but an earlier array is on %s", vendor_of(home), id,
                  earlier);
}

static bool read_only(const Request *request) {
    return refuse(PyExc_ValueError, request->path, "is read-only, but the call writes to it");
}

// PyTorch negates some views lazily, which DLPack cannot say.
static bool check_sign(const Request *request) {
    if (!PyObject_HasAttr(request->array, hooks()->is_neg))
        return true;
    PyObject *answer = PyObject_CallMethodObjArgs(request->array, hooks()->is_neg, NULL);
    bool is_negated = answer == Py_True;
    Py_XDECREF(answer);
    return is_negated ? refuse(PyExc_ValueError, request->path, "is a negated view: pass its resolve_neg()")
                      : !PyErr_Occurred();
}

// CuPy divides a negative stride by the item's size as an unsigned number. Its distance in bytes is right.
static void restore_signs(ruda_tensor *view) {
    size_t size = ruda_dtype_size(view->dtype);
    for (int axis = 0; axis < view->rank; axis++)
        view->strides[axis] = (int64_t)((uint64_t)view->strides[axis] * size) / (int64_t)size;
}

static bool view_tensor(const Request *request, const DlTensor *tensor) {
    if (request->is_written && tensor->flags & DL_READ_ONLY)
        return read_only(request);
    if (ruda_tensor_from_dlpack(request->call->device, tensor, false, request->out) != RUDA_OK)
        return refuse(PyExc_ValueError, request->path, "cannot be used: %s", ruda_last_error());
    restore_signs(request->out);
    return check_sign(request);
}

// ---- The table of C functions

static bool find_exchange_api(PyObject *array, const ExchangeApi **api) {
    PyObject *type = (PyObject *)Py_TYPE(array), *found = PyDict_GetItem(hooks()->exchange_apis, type);
    if (!found) {
        PyObject *capsule = PyObject_GetAttrString(type, "__dlpack_c_exchange_api__");
        PyErr_Clear();
        found = PyCapsule_IsValid(capsule, "dlpack_exchange_api") ? capsule : Py_None;
        int status = PyDict_SetItem(hooks()->exchange_apis, type, found);
        Py_XDECREF(capsule);
        if (status < 0)
            return false;
    }
    const ExchangeApi *table = found == Py_None ? NULL : PyCapsule_GetPointer(found, "dlpack_exchange_api");
    *api = table && table->major == DL_MAJOR ? table : NULL;
    return true;
}

static bool borrow_by_method(const Request *request, int device_type);

static bool borrow_by_table(const Request *request, const ExchangeApi *api) {
    if (api->managed_from_object(request->array, &request->loan->owned) != 0)
        return blame(request->path);
    const DlTensor *tensor = request->loan->owned;
    void *native = NULL;
    if (home_of(tensor->device_type) != DL_CPU && api->current_stream(tensor->device_type, tensor->device_id, &native))
        return blame(request->path);
    if (!join_device(request, tensor->device_type, tensor->device_id, native))
        return false;
    if (native == request->call->native)
        return view_tensor(request, tensor);
    request->call->must_wait = true;
    return borrow_by_method(request, tensor->device_type);
}

// ---- The buffer protocol

static ruda_dtype dtype_of_format(const char *format, size_t size) {
    static const ruda_dtype by_size[][9] = {
        {[1] = RUDA_BOOL},
        {[1] = RUDA_I8, [2] = RUDA_I16, [4] = RUDA_I32, [8] = RUDA_I64},
        {[1] = RUDA_U8, [2] = RUDA_U16, [4] = RUDA_U32, [8] = RUDA_U64},
        {[2] = RUDA_F16, [4] = RUDA_F32, [8] = RUDA_F64},
    };
    static const char *const codes[] = {"?", "bhilqn", "BHILQN", "efd"};
    format += strspn(format, "@=<");
    for (size_t kind = 0; kind < 4 && size <= sizeof(double); kind++)
        if (format[0] && !format[1] && strchr(codes[kind], *format))
            return by_size[kind][size];
    return *format == 'T' && !strpbrk(format, ">!") ? RUDA_OPAQUE : 0;
}

static bool borrow_by_buffer(const Request *request) {
    Py_buffer *buffer = &request->loan->buffer;
    if (PyObject_GetBuffer(request->array, buffer, PyBUF_RECORDS_RO) != 0)
        return blame(request->path);
    if (request->is_written && buffer->readonly)
        return read_only(request);
    const char *format = buffer->format ? buffer->format : "B";
    ruda_tensor *out = request->out;
    *out = (ruda_tensor){buffer->buf, dtype_of_format(format, (size_t)buffer->itemsize), .rank = buffer->ndim};
    if (!out->dtype || !buffer->itemsize)
        return refuse(PyExc_TypeError, request->path, "has items of the format `%s`, which no dtype matches", format);
    if (out->rank > RUDA_MAX_RANK)
        return refuse(PyExc_ValueError, request->path, "has more than %d axes", RUDA_MAX_RANK);
    Py_ssize_t dense = buffer->itemsize;
    for (int axis = out->rank; axis-- > 0; dense *= buffer->shape[axis]) {
        Py_ssize_t stride = buffer->strides ? buffer->strides[axis] : dense;
        out->shape[axis] = buffer->shape[axis];
        out->strides[axis] = stride / buffer->itemsize;
        if (stride % buffer->itemsize && out->shape[axis] > 1)
            return refuse(PyExc_ValueError, request->path, "has a stride that is not a whole number of items");
    }
    return true;
}

// ---- `__dlpack__`

// The producer makes the stream that it is told of wait for its own. For CUDA's default stream that is 1.
static PyObject *ask_for_capsule(const Request *request, int home) {
    void *native = request->call->native;
    PyObject *stream =
        home == DL_CPU ? Py_NewRef(Py_None) : PyLong_FromSize_t(native ? (size_t)native : home == DL_CUDA);
    PyObject *options = Py_BuildValue("{sN,s(ii)}", "stream", stream, "max_version", DL_MAJOR, DL_MINOR);
    PyObject *method = options ? PyObject_GetAttrString(request->array, "__dlpack__") : NULL;
    PyObject *none = method ? PyTuple_New(0) : NULL;
    PyObject *capsule = none ? PyObject_Call(method, none, options) : NULL;
    if (none && !capsule && PyErr_ExceptionMatches(PyExc_TypeError)) { // it is older than DLPack 1.0
        PyErr_Clear();
        PyDict_DelItemString(options, "max_version");
        capsule = PyObject_Call(method, none, options);
    }
    Py_XDECREF(none);
    Py_XDECREF(method);
    Py_XDECREF(options);
    return capsule;
}

// The capsule keeps its name, and so frees the tensor when the loan ends.
static bool borrow_by_method(const Request *request, int device_type) {
    PyObject *capsule = request->loan->capsule = ask_for_capsule(request, home_of(device_type));
    if (PyCapsule_IsValid(capsule, "dltensor_versioned"))
        return view_tensor(request, PyCapsule_GetPointer(capsule, "dltensor_versioned"));
    const void *old = capsule ? PyCapsule_GetPointer(capsule, "dltensor") : NULL;
    if (!old)
        return blame(request->path);
    DlTensor tensor = {.major = DL_MAJOR};
    memcpy((char *)&tensor + offsetof(DlTensor, data), old, OLD_TENSOR_BYTES);
    return view_tensor(request, &tensor);
}

static bool ask_for_device(const Request *request, int *device_type, int *device_id) {
    PyObject *method = PyObject_GetAttrString(request->array, "__dlpack_device__");
    if (!method) {
        PyErr_Clear();
        return PyObject_CheckBuffer(request->array) ||
               refuse(PyExc_TypeError, request->path, "must be an array, not %R", Py_TYPE(request->array));
    }
    PyObject *pair = PyObject_CallNoArgs(method);
    bool is_read = pair && PyArg_ParseTuple(pair, "ii", device_type, device_id);
    Py_XDECREF(pair);
    Py_DECREF(method);
    return is_read || blame(request->path);
}

static bool borrow_on_gpu(const Request *request, int device_type, int device_id) {
    PyObject *answer = PyObject_CallFunction(hooks()->current_stream, "Oi", request->array, device_id);
    bool is_known = answer && answer != Py_None;
    void *native = is_known ? PyLong_AsVoidPtr(answer) : NULL;
    Py_XDECREF(answer);
    if (PyErr_Occurred() || !join_device(request, device_type, device_id, native))
        return false;
    request->call->must_wait |= !is_known || native != request->call->native;
    return borrow_by_method(request, device_type);
}

static bool borrow(const Request *request) {
    const ExchangeApi *api;
    if (!find_exchange_api(request->array, &api))
        return false;
    if (api)
        return borrow_by_table(request, api);
    int device_type = DL_CPU, device_id = 0;
    if (!ask_for_device(request, &device_type, &device_id))
        return false;
    if (home_of(device_type) != DL_CPU)
        return borrow_on_gpu(request, device_type, device_id);
    if (!join_device(request, device_type, device_id, NULL))
        return false;
    return PyObject_CheckBuffer(request->array) ? borrow_by_buffer(request) : borrow_by_method(request, device_type);
}

bool array_borrow(Call *call, PyObject *array, const Path *path, bool is_written, ruda_tensor *out, size_t *item_size) {
    Request request = {call, array, path, is_written, call_new_loan(call), out};
    if (!request.loan || !borrow(&request))
        return false;
    *item_size = out->dtype == RUDA_OPAQUE ? (size_t)request.loan->buffer.itemsize : ruda_dtype_size(out->dtype);
    return true;
}
