// The command line.
#pragma once

#include "backend/backend.h"
#include "driver/misuse.h"
#include "sema/resolve/resolve.h"
#include "sema/sema.h"

#include <ruda/runtime.h>

enum { EXIT_PROGRAM_ERROR = 1, EXIT_MISUSE = 2 };

typedef enum {
    ACTION_COMPILE,
    ACTION_HEADER,
    ACTION_CHECK,
    ACTION_RUN,
    ACTION_FORMAT,
    ACTION_SERVE,
    ACTION_HELP,
    ACTION_VERSION
} Action;

// What only `rudac run` has.
typedef struct {
    const char *item, *device; // either may be NULL
    Strings arguments;
    Strings saves;  // each -o
    ruda_grid grid; // zeros for what was not given
    bool is_library, is_bench, has_targets;
} RunOptions;

// What only `rudac fmt` has.
typedef struct {
    Strings paths;
    bool only_checks;
} FormatOptions;

typedef struct {
    Action action;
    ResolveOptions resolve;
    SemaOptions sema;
    BackendOptions backend;
    RunOptions run;
    FormatOptions format;
    TargetList targets;
    bool wants_report;
    const char *output_path;                // "-" is stdout
    const char *header_path, *depfile_path; // NULL if there is to be none
} Options;

// Fills in every default. Returns false, having said why, if the command line is misused.
bool options_parse(Arena *arena, int argc, char **argv, Options *options);

const char *options_help(Arena *arena);
