// The command line between its reading (options.c) and its settling (settle.c).
#pragma once

#include "driver/options.h"

#define DEFAULT_TARGETS "sm_80,sm_90,gfx90a,gfx942,gfx1100,cpu"

// A kind of output, as --emit names it.
typedef struct {
    const char *name, *extension;
    Action action;
    EmitKind kind;
    bool is_binary;
} Emit;

// The options so far, and what was given that they have no place for.
typedef struct {
    Arena *arena;
    Options *options;
    const Emit *emit;
    Strings target_names;
    bool wants_depfile;
} Reader;

// Fills in every default. Returns false, having said why, if the options do not go together.
bool settle_options(Reader *reader);

// Every name that --target takes, for a message.
const char *known_targets(Arena *arena);

// `names`, then those of a list with commas.
Strings add_names(Arena *arena, Strings names, const char *list);
