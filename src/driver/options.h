// The command line.
#pragma once

#include "backend/backend.h"
#include "sema/resolve/resolve.h"
#include "sema/sema.h"

#include <ruda/runtime.h>

enum { EXIT_PROGRAM_ERROR = 1, EXIT_MISUSE = 2 };

typedef enum { ACTION_COMPILE, ACTION_HEADER, ACTION_CHECK, ACTION_RUN, ACTION_HELP, ACTION_VERSION } Action;

// What only `rudac run` has.
typedef struct {
    const char *item, *device; // either may be NULL
    Strings arguments;
    Strings saves;  // each -o
    ruda_grid grid; // zeros for what was not given
    bool is_library, is_bench, has_targets;
} RunOptions;

typedef struct {
    Action action;
    ResolveOptions resolve;
    SemaOptions sema;
    BackendOptions backend;
    RunOptions run;
    TargetList targets;
    bool wants_report;
    const char *output_path;                // "-" is stdout
    const char *header_path, *depfile_path; // NULL if there is to be none
} Options;

// Fills in every default. Returns false, having said why, if the command line is misused.
bool options_parse(Arena *arena, int argc, char **argv, Options *options);

const char *options_help(Arena *arena);

// Adds an item to a list for a message, which starts as NULL.
const char *options_join(Arena *arena, const char *list, const char *item);

// The length of the name in a word of the form `name=value`, or 0.
size_t options_name_length(const char *word);

// Prints `rudac: error: ...`, and returns false.
bool misuse(const char *format, ...) __attribute__((format(printf, 1, 2)));
