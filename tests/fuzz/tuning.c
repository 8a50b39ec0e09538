// libFuzzer's entry point for the reader of tuning files.
//
// Besides not crashing, a text must give the same records with a byte order mark and CRLF as without.
#include "tune/tune.h"

#include <stdlib.h>
#include <string.h>

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

static const char byte_order_mark[] = {'\xEF', '\xBB', '\xBF'};

static uint64_t digest(const char *data, size_t size) {
    Bytes text = {data, data + size};
    ruda_status status = ruda_tune_read_header(&text, "input");
    uint64_t hash = (uint64_t)status;
    for (Record record; status == RUDA_OK && ruda_tune_read_record(&text, "card 1x32", &record);)
        hash = ruda_tune_hash(ruda_tune_hash(hash + 1, record.key), record.choice);
    return hash;
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    char *saved = malloc(sizeof byte_order_mark + (2 * size));
    if (!saved)
        abort();
    bool has_mark = size >= sizeof byte_order_mark && memcmp(data, byte_order_mark, sizeof byte_order_mark) == 0;
    size_t used = has_mark ? 0 : sizeof byte_order_mark;
    memcpy(saved, byte_order_mark, used);
    for (size_t i = 0; i < size; i++) {
        if (data[i] == '\n')
            saved[used++] = '\r';
        saved[used++] = (char)data[i];
    }
    if (digest((const char *)data, size) != digest(saved, used))
        abort();
    free(saved);
    return 0;
}
