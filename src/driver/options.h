// The command line.
#pragma once

#include "backend/backend.h"
#include "sema/resolve/resolve.h"
#include "sema/sema.h"

enum { EXIT_PROGRAM_ERROR = 1, EXIT_MISUSE = 2 };

typedef enum { ACTION_COMPILE, ACTION_HEADER, ACTION_CHECK, ACTION_HELP, ACTION_VERSION } Action;

typedef struct {
    Action action;
    ResolveOptions resolve;
    SemaOptions sema;
    BackendOptions backend;
    TargetList targets;
    const char *output_path;                // "-" is stdout
    const char *header_path, *depfile_path; // NULL if there is to be none
} Options;

// Fills in every default. Returns false, having said why, if the command line is misused.
bool options_parse(Arena *arena, int argc, char **argv, Options *options);

const char *options_help(Arena *arena);

// Prints `rudac: error: ...`, and returns false.
bool misuse(const char *format, ...) __attribute__((format(printf, 1, 2)));
