// Messages, each a header that gives its length and then JSON. Input is not buffered, so that it can be polled.
#include "lsp/server.h"

#include <poll.h>
#include <stdlib.h>
#include <strings.h>

enum { MAX_HEADER_BYTES = 256 };
#define MAX_MESSAGE_BYTES (8ULL * SOURCE_MAX_BYTES)

static bool read_length(unsigned long long *length) {
    static const char field[] = "Content-Length:";
    char line[MAX_HEADER_BYTES];
    *length = 0;
    while (fgets(line, sizeof line, stdin)) {
        if (strncasecmp(line, field, strlen(field)) == 0)
            *length = strtoull(line + strlen(field), NULL, 10);
        if (!line[strspn(line, "\r\n")])
            return (*length && *length <= MAX_MESSAGE_BYTES) || misuse("a message has no usable Content-Length");
    }
    return false;
}

bool receive_message(json_t **message) {
    unsigned long long length;
    if (!read_length(&length))
        return false;
    char *text = malloc(length);
    if (!text)
        out_of_memory();
    bool is_whole = fread(text, 1, length, stdin) == length;
    *message = is_whole ? json_loadb(text, length, JSON_ALLOW_NUL, NULL) : NULL;
    free(text);
    return is_whole;
}

bool is_input_waiting(void) {
    return poll(&(struct pollfd){.fd = fileno(stdin), .events = POLLIN}, 1, 0) > 0;
}

void send_message(json_t *message) {
    json_object_set_new(message, "jsonrpc", json_string("2.0"));
    char *text = json_dumps(message, JSON_COMPACT);
    if (!text)
        out_of_memory();
    printf("Content-Length: %zu\r\n\r\n%s", strlen(text), text);
    fflush(stdout);
    free(text);
    json_decref(message);
}
