// What the two halves of `rudac run std` share. Each function has said why if it returns false or NULL.
#pragma once

#include "run/argument.h"

enum { MAX_PARAMS = 6 };

// Names and defaults. A parameter with no default must be given.
typedef const char *Params[MAX_PARAMS][2];
#define SAME_BITS {"same_bits", "false"}

// library.c: reductions, scans and sorts, whose results lie along an axis of one array.

// Gives each parameter its word from the command line, or its default.
bool library_match(Session *session, const char *operation, const Params params, const char *words[MAX_PARAMS]);
bool library_read_flag(Session *session, const char *name, const char *word, unsigned *flags);
bool library_resolve_axis(int32_t *axis, int rank);
void *library_function(const char *symbol);

// The function of a `call`, with the type of `name`.
#define AS(name) ((__typeof__(name) *)call->function)

// primitives.c: all other operations, each of which has a recipe.
typedef struct Recipe Recipe;

// NULL, with nothing said, if there is none.
const Recipe *recipe_named(const char *name);
const char *recipe_names(Arena *arena, const char *earlier);
int run_recipe(Session *session, const Recipe *recipe);
