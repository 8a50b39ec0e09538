// What kernels tell the host: the first fault, and the lines that they print.
//
// The counters live in device memory, where atomics are cheap and certain. The records live in mapped host memory, so
// that a stream with nothing to report costs no copy. Reports are reused, and freed only with their device: pinning
// memory is slow, and a captured graph may outlive its stream.
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

#include "internal.h"

enum { PRINT_WORDS = 1 << 17 };

typedef struct Records {
    ruda_fault fault; // first, so that a block's `fault` leads here
    char findings[ERROR_BYTES];
    uint64_t print_words[PRINT_WORDS]; // zeros past the last line
} Records;

struct Report {
    Report *next;
    ruda_report *block;
    Records *records;
};

static void free_report(ruda_device *device, Report *report) {
    if (report->block)
        device->api.free(report->block);
    if (report->records)
        device->api.host_free(report->records);
    free(report);
}

static ruda_status allocate_report(ruda_device *device, Report *report) {
    void *memory;
    TRY(ruda_check(device, device->api.alloc(&memory, sizeof *report->block), "allocate a stream's report"));
    report->block = memory;
    int result = device->api.host_alloc(&memory, sizeof *report->records, HOST_PORTABLE | HOST_MAPPED);
    TRY(ruda_check(device, result, "allocate a stream's report"));
    report->records = memset(memory, 0, sizeof *report->records);
    return RUDA_OK;
}

// With unified addressing, which every 64-bit driver has, the device uses the host's pointers to pinned memory.
static ruda_status arm(ruda_device *device, const Report *report) {
    report->records->fault.kind = RUDA_FAULT_NONE;
    report->records->findings[0] = '\0';
    ruda_report block = {
        .print_capacity = PRINT_WORDS,
        .print_words = report->records->print_words,
        .fault = &report->records->fault,
    };
    int result = device->api.upload(report->block, &block, sizeof block, device->side_stream);
    TRY(ruda_check(device, result, "set up a stream's report"));
    return ruda_native_sync(device, device->side_stream);
}

static Report *take_spare(ruda_device *device) {
    pthread_mutex_lock(&device->lock);
    Report *report = device->spare_reports;
    if (report)
        device->spare_reports = report->next;
    pthread_mutex_unlock(&device->lock);
    return report;
}

ruda_status ruda_report_acquire(ruda_stream *stream) {
    ruda_device *device = stream->device;
    Report *report = take_spare(device);
    if (!report) {
        report = calloc(1, sizeof *report);
        if (!report)
            return ruda_no_host_memory();
        ruda_status status = allocate_report(device, report);
        if (status != RUDA_OK) {
            free_report(device, report);
            return status;
        }
    }
    stream->report = report;
    stream->report_block = report->block;
    return arm(device, report);
}

static bool has_lines(const Report *report) {
    return __atomic_load_n(&report->records->print_words[0], __ATOMIC_RELAXED) != 0;
}

static void write_lines(ruda_device *device, uint64_t *words, uint32_t lost) {
    Sink sink = {.file = stdout};
    flockfile(stdout);
    for (uint64_t at = 0; at < PRINT_WORDS;) {
        const char *format = ruda_text_find(device, words[at++]);
        if (!format)
            break;
        at += ruda_format(&sink, device, format, words + at, PRINT_WORDS - at);
    }
    if (lost)
        ruda_put(&sink, "(%" PRIu32 " more print%s lost: sync more often)\n", lost, lost == 1 ? " was" : "s were");
    fflush(stdout);
    funlockfile(stdout);
}

// The stream is idle.
static ruda_status flush_lines(ruda_device *device, const Report *report) {
    void *side = device->side_stream;
    ruda_report block;
    TRY(ruda_check(device, device->api.download(&block, report->block, sizeof block, side), "read what was printed"));
    TRY(ruda_native_sync(device, side));
    uint64_t *words = report->records->print_words;
    write_lines(device, words, block.print_lost);
    memset(words, 0, min_u64(block.print_used, PRINT_WORDS) * sizeof *words);
    size_t counters = offsetof(ruda_report, print_capacity) - offsetof(ruda_report, print_lost);
    TRY(ruda_native_zero(device, side, &report->block->print_lost, counters));
    return ruda_native_sync(device, side);
}

void ruda_report_release(ruda_stream *stream) {
    ruda_device *device = stream->device;
    Report *report = stream->report;
    if (!report)
        return;
    if (has_lines(report) && flush_lines(device, report) != RUDA_OK)
        memset(report->records, 0, sizeof *report->records);
    pthread_mutex_lock(&device->lock);
    report->next = device->spare_reports;
    device->spare_reports = report;
    pthread_mutex_unlock(&device->lock);
}

void ruda_reports_free(ruda_device *device) {
    for (Report *report = take_spare(device); report; report = take_spare(device))
        free_report(device, report);
}

static void put_index(Sink *sink, const ruda_fault *fault, uint64_t index) {
    if (fault->is_signed)
        ruda_put(sink, "%" PRId64, (int64_t)index);
    else
        ruda_put(sink, "%" PRIu64, index);
}

static void put_out_of_range(Sink *sink, const ruda_fault *fault) {
    ruda_put(sink, "%s ", fault->kind == RUDA_FAULT_INDEX ? "index" : "slice");
    put_index(sink, fault, fault->index);
    if (fault->kind == RUDA_FAULT_SLICE) {
        ruda_put(sink, "..");
        put_index(sink, fault, fault->end);
    }
    ruda_put(sink, " is out of range for length %" PRIu64 ".", fault->length);
}

static void put_wrong_rank(Sink *sink, uint64_t given, uint64_t rank) {
    if (given < rank)
        ruda_put(sink, "axis %" PRIu64 " has no coordinate", given);
    else
        ruda_put(sink, "there is no axis %" PRIu64, rank);
    ruda_put(sink, ": a tensor of rank %" PRIu64 " was given %" PRIu64 ".", rank, given);
}

static void put_cause(Sink *sink, ruda_device *device, const ruda_fault *fault) {
    const char *message = NULL;
    switch (fault->kind) {
    case RUDA_FAULT_INDEX:
    case RUDA_FAULT_SLICE:
        put_out_of_range(sink, fault);
        break;
    case RUDA_FAULT_MISALIGNED:
        ruda_put(sink, "the address 0x%" PRIx64 " is misaligned: it must be a multiple of %" PRIu64 " bytes.",
                 fault->index, fault->length);
        break;
    case RUDA_FAULT_DIVISION_BY_ZERO:
        ruda_put(sink, "division by zero.");
        break;
    case RUDA_FAULT_UNSET:
        ruda_put(sink, "this reference was never set.");
        break;
    case RUDA_FAULT_COORDINATE:
        ruda_put(sink, "coordinate %" PRId64 " is out of range for axis %" PRIu64 ", of length %" PRIu64 ".",
                 (int64_t)fault->index, fault->end, fault->length);
        break;
    case RUDA_FAULT_RANK:
        put_wrong_rank(sink, fault->index, fault->length);
        break;
    default:
        message = ruda_text_find(device, fault->message);
        ruda_put(sink, "assertion failed%s%s.", message ? ": " : "", message ? message : "");
    }
}

static ruda_status describe_fault(ruda_device *device, const ruda_fault *fault) {
    Sink sink = ruda_error_sink();
    const char *file = ruda_text_find(device, fault->file);
    ruda_put(&sink, "%s:%" PRIu32 ": ", file ? file : "(unknown file)", fault->line);
    put_cause(&sink, device, fault);
    return RUDA_ERROR_KERNEL_FAULT;
}

ruda_status ruda_call_fault(ruda_call *call, const ruda_fault *fault) {
    return describe_fault(call->stream->device, fault);
}

// Like faults, the first launch's are the ones kept.
void ruda_report_findings(ruda_report *block, const char *text) {
    Records *records = (Records *)block->fault;
    if (!records->findings[0])
        snprintf(records->findings, sizeof records->findings, "%s", text);
    if (__atomic_exchange_n(&block->claimed, 1, __ATOMIC_RELAXED) == 0)
        __atomic_store_n(&records->fault.kind, RUDA_FAULT_SANITIZER, __ATOMIC_RELEASE);
}

static ruda_status describe_with_findings(ruda_device *device, const ruda_fault *fault, char *findings) {
    if (fault->kind == RUDA_FAULT_SANITIZER)
        ruda_fail(RUDA_ERROR_KERNEL_FAULT, "%s", findings);
    else
        describe_fault(device, fault);
    if (fault->kind != RUDA_FAULT_SANITIZER && findings[0])
        ruda_fail(RUDA_ERROR_KERNEL_FAULT, "%s\n%s", ruda_last_error(), findings);
    findings[0] = '\0';
    return RUDA_ERROR_KERNEL_FAULT;
}

bool ruda_report_has_fault(const Report *report) {
    return __atomic_load_n(&report->records->fault.kind, __ATOMIC_ACQUIRE) != RUDA_FAULT_NONE;
}

// A kernel that is still running may be adding findings, so those of the sanitizer are read only once they are the
// fault.
ruda_status ruda_report_peek_fault(const ruda_stream *stream) {
    const Records *records = stream->report->records;
    uint32_t kind = __atomic_load_n(&records->fault.kind, __ATOMIC_ACQUIRE);
    if (kind == RUDA_FAULT_NONE)
        return RUDA_OK;
    if (kind == RUDA_FAULT_SANITIZER)
        return ruda_fail(RUDA_ERROR_KERNEL_FAULT, "%s", records->findings);
    ruda_fault fault = records->fault;
    fault.kind = kind; // another thread may have taken it since
    return describe_fault(stream->device, &fault);
}

// No kernel writes the record again until `claimed` is cleared, in the order of `native`.
static ruda_status take_fault(ruda_stream *stream, void *native, bool wait) {
    ruda_device *device = stream->device;
    const Report *report = stream->report;
    ruda_fault *record = &report->records->fault;
    ruda_fault fault = *record;
    __atomic_store_n(&record->kind, RUDA_FAULT_NONE, __ATOMIC_SEQ_CST);
    ruda_status status = ruda_native_zero(device, native, &report->block->claimed, sizeof report->block->claimed);
    if (status != RUDA_OK) {
        __atomic_store_n(&record->kind, fault.kind, __ATOMIC_SEQ_CST); // for the next attempt
        return status;
    }
    if (wait)
        device->api.stream_sync(native); // a failure here will show again; the fault would not
    return describe_with_findings(device, &fault, report->records->findings);
}

// Clearing in the stream's own order keeps work that is already queued from reporting a second time.
ruda_status ruda_report_take_fault(ruda_stream *stream) {
    if (!ruda_report_has_fault(stream->report))
        return RUDA_OK;
    bool capturing;
    TRY(ruda_stream_capture(stream, &capturing, NULL));
    return take_fault(stream, capturing ? stream->device->side_stream : stream->native, false);
}

ruda_status ruda_report_collect(ruda_stream *stream) {
    if (has_lines(stream->report)) {
        TRY(ruda_native_sync(stream->device, stream->native)); // another thread may have launched since the wait
        TRY(flush_lines(stream->device, stream->report));
    }
    return ruda_report_has_fault(stream->report) ? take_fault(stream, stream->native, true) : RUDA_OK;
}
