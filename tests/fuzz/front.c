// libFuzzer's entry point for the front end: from the lexer through the checker and analysis to the diagnostics.
//
// Run it from the top of the tree, where `stdlib` is.
#include "sema/resolve/resolve.h"
#include "sema/sema.h"
#include "support/diag_print.h"

#include <ctype.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);
size_t LLVMFuzzerCustomMutator(uint8_t *data, size_t size, size_t max_size, unsigned seed);
size_t LLVMFuzzerMutate(uint8_t *data, size_t size, size_t max_size);

// A fuzzer writes many endless loops, so they get few steps.
static const SemaOptions sema_options = {.comptime_steps = 20000};
static const char *const capabilities[] = {"ptx", "sm_70", "sm_75", "sm_80", NULL};
static const TargetFacts target = {"sm_80", VENDOR_NVIDIA, 80, 32, 163 << 10, capabilities};

// A function that is given up on with no message would reach lowering.
static void check(const Package *package, Diags *diags) {
    const Program *program = sema_check(package, &target, &sema_options, diags);
    FOR_EACH (function, program->functions)
        if ((*function)->has_errors && diags->error_count == 0)
            abort();
}

static void print_and_discard(const Diags *diags) {
    char *text = NULL;
    size_t size = 0;
    FILE *out = open_memstream(&text, &size);
    diag_print(out, &diags, 1, true);
    fclose(out);
    free(text);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    int file = memfd_create("input", 0);
    if (write(file, data, size) != (ssize_t)size)
        abort();
    Arena arena = {0};
    SourceMap sources = {.arena = &arena};
    Diags diags = {.arena = &arena, .sources = &sources};
    ResolveOptions options = {arena_format(&arena, "/proc/self/fd/%d", file), .stdlib_dir = "stdlib"};
    Package package;
    ResolveStatus status = resolve_package(&options, &sources, &diags, &package);
    if (status > RESOLVE_SYNTAX_ERRORS || (status == RESOLVE_OK) != (diags.error_count == 0))
        abort();
    if (status != RESOLVE_SYNTAX_ERRORS)
        check(&package, &diags);
    print_and_discard(&diags);
    arena_release(&arena);
    close(file);
    return 0;
}

// ---- Mutations that tend to keep the syntax whole, so that the checker is reached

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
