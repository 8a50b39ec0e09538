// Devices and streams, which are opened on first use and kept; and the life of a call. The GIL guards the list.
#include "core.h"

#include "dlpack.h"

#include <ruda/features.h>

enum { MAX_DEVICES = 64 };

typedef struct Known {
    int device_type, device_id;
    void *native;
    ruda_device *device;
    ruda_stream *stream;
    struct Known *next;
} Known;

static Known *known; // NOLINT(cppcoreguidelines-avoid-non-const-global-variables): one for the process

void call_begin(Call *call) {
    memset(call, 0, offsetof(Call, near));
    call->far = NULL;
    call->loan_count = 0;
}

// RUDA_DEVICE may choose among the CPU's plane widths.
static bool open_device(int device_type, int device_id, ruda_device **out) {
    const char *wanted = getenv("RUDA_DEVICE");
    char name[32];
    snprintf(name, sizeof name, "%s:%d", device_type == DL_CUDA ? "cuda" : "hip", device_id);
    const char *cpu = wanted && strncmp(wanted, "cpu", strlen("cpu")) == 0 ? wanted : "cpu";
    return succeeds(ruda_device_open(!device_type ? NULL : device_type == DL_CPU ? cpu : name, out));
}

static const Known *add_stream(Known entry) {
    if (!entry.device && !open_device(entry.device_type, entry.device_id, &entry.device))
        return NULL;
    entry.stream = ruda_device_stream(entry.device);
    bool is_gpu = entry.device_type == DL_CUDA || entry.device_type == DL_ROCM;
    if (is_gpu && !succeeds(ruda_stream_wrap(entry.device, entry.native, &entry.stream)))
        return NULL;
    Known *kept = malloc(sizeof *kept);
    if (!kept) {
        PyErr_NoMemory();
        return NULL;
    }
    entry.next = known;
    *kept = entry;
    return known = kept;
}

bool call_choose(Call *call, int device_type, int device_id, void *native) {
    Known wanted = {device_type, device_id, .native = native};
    const Known *found = known;
    for (; found; found = found->next) {
        if (found->device_type != device_type || found->device_id != device_id)
            continue;
        wanted.device = found->device;
        if (found->native == native)
            break;
    }
    found = found ? found : add_stream(wanted);
    if (!found)
        return false;
    call->device = found->device;
    call->stream = found->stream;
    call->native = native;
    call->device_type = device_type;
    call->device_id = device_id;
    return true;
}

bool call_settle(Call *call) {
    call->must_wait |= !call->stream || call->device_type == DL_CPU;
    return call->stream || call_choose(call, 0, 0, NULL);
}

static ruda_status wait_for(ruda_stream *stream) {
    PyThreadState *thread = PyEval_SaveThread();
    ruda_status status = ruda_sync(stream);
    PyEval_RestoreThread(thread);
    return status;
}

bool call_finish(Call *call, ruda_status status) {
    return succeeds(status) && succeeds(call->must_wait ? wait_for(call->stream) : ruda_stream_status(call->stream));
}

// A Py_buffer may point into itself, so a loan never moves.
struct FarLoan {
    Loan loan;
    struct FarLoan *next;
};

Loan *call_new_loan(Call *call) {
    if (call->loan_count < NEAR_LOANS)
        return memset(&call->near[call->loan_count++], 0, sizeof(Loan));
    struct FarLoan *far = PyMem_Calloc(1, sizeof *far);
    if (!far) {
        PyErr_NoMemory();
        return NULL;
    }
    far->next = call->far;
    call->far = far;
    return &far->loan;
}

static void give_back(Loan *loan) {
    PyBuffer_Release(&loan->buffer);
    Py_XDECREF(loan->capsule);
    if (loan->owned && loan->owned->deleter)
        loan->owned->deleter(loan->owned);
}

// A deleter may run Python, which must not find an exception pending.
void call_end(Call *call) {
    PyObject *type, *value, *traceback;
    PyErr_Fetch(&type, &value, &traceback);
    for (size_t i = 0; i < call->loan_count; i++)
        give_back(&call->near[i]);
    while (call->far) {
        struct FarLoan *far = call->far;
        call->far = far->next;
        give_back(&far->loan);
        PyMem_Free(far);
    }
    PyErr_Restore(type, value, traceback);
}

PyObject *synchronize(PyObject *self, PyObject *unused) {
    (void)self, (void)unused;
    for (const Known *each = known; each; each = each->next)
        if (!succeeds(wait_for(each->stream)))
            return NULL;
    Py_RETURN_NONE;
}

PyObject *list_targets(PyObject *self, PyObject *unused) {
    (void)self, (void)unused;
    ruda_device_info infos[MAX_DEVICES];
    size_t count = 0;
    PyObject *names = succeeds(ruda_device_list(infos, MAX_DEVICES, &count)) ? PySet_New(NULL) : NULL;
    for (size_t i = 0; names && i < count && i < MAX_DEVICES; i++) {
        const char *target = ruda_target_for(infos[i].target);
        PyObject *name = PyUnicode_FromString(target ? target : "cpu");
        if (!name || PySet_Add(names, name) < 0)
            Py_CLEAR(names);
        Py_XDECREF(name);
    }
    return names;
}
