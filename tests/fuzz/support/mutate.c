// Mutations of source text that tend to keep the syntax whole, so that the checker is reached.
#include "support/arena.h"

#include <ctype.h>
#include <stdlib.h>
#include <string.h>

size_t LLVMFuzzerCustomMutator(uint8_t *data, size_t size, size_t max_size, unsigned seed);
size_t LLVMFuzzerMutate(uint8_t *data, size_t size, size_t max_size);

typedef struct {
    size_t begin, end;
} Extent;

static bool is_word(uint8_t byte) {
    return isalnum(byte) || byte == '_';
}

// The next word, with the brackets that follow it if `with_brackets`.
static Extent term_at(const uint8_t *data, size_t size, size_t at, bool with_brackets) {
    while (at < size && !is_word(data[at]))
        at++;
    Extent term = {at, at};
    while (term.begin > 0 && is_word(data[term.begin - 1]))
        term.begin--;
    for (int depth = 0; term.end < size; term.end++) {
        uint8_t byte = data[term.end];
        bool opens = with_brackets && byte && strchr("([{", byte);
        if (depth == 0 && !opens && !is_word(byte))
            break;
        depth += opens - (byte && strchr(")]}", byte));
    }
    return term;
}

size_t LLVMFuzzerCustomMutator(uint8_t *data, size_t size, size_t max_size, unsigned seed) {
    static const char *const terms[] = {"0",        "1.5",      "(-1)", "true", "None",     "Some(1)",
                                        "(return)", "(break)",  "()",   "_",    "[]",       "[1]",
                                        "(1, 2.0)", "(&mut 1)", "Self", "!",    "\"\"",     "Vector",
                                        "Option",   "u8",       "f16",  "str",  "(loop {})"};
    if (size == 0 || rand_r(&seed) % 8 == 0)
        return LLVMFuzzerMutate(data, size, max_size);
    Extent old = term_at(data, size, rand_r(&seed) % size, rand_r(&seed) % 2);
    Extent other = term_at(data, size, rand_r(&seed) % size, rand_r(&seed) % 2);
    char *text = rand_r(&seed) % 3 ? strndup((const char *)data + other.begin, other.end - other.begin)
                                   : strdup(terms[rand_r(&seed) % COUNT_OF(terms)]);
    size_t length = strlen(text), new_size = size - (old.end - old.begin) + length;
    if (new_size <= max_size) {
        memmove(data + old.begin + length, data + old.end, size - old.end);
        // NOLINTNEXTLINE(bugprone-not-null-terminated-result): the input is no string
        memcpy(data + old.begin, text, length);
    }
    free(text);
    return new_size <= max_size ? new_size : size;
}
