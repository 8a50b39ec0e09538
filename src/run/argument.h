// Arguments on the command line. Each function has said why if it returns false.
#pragma once

#include "run/session.h"

// The length of the name in a word of the form `name=value`, or 0.
size_t argument_name_length(const char *word);

// .npy or .npz, in either case.
bool argument_has_numpy_extension(const char *word);

// A parameter, and the word that was given for it or NULL.
typedef struct {
    const char *name, *word;
    bool is_empty; // its type has size 0, so it needs no word
} Slot;

typedef LIST(Slot) Slots;

// A word written `name=value` is that name's; the others fill what is left, in order. `usage` is for messages.
bool arguments_match(const Session *session, Slots slots, const char *usage);

// Stores the value in `bytes`, in the type's layout. The arrays that it refers to are added to the session.
bool argument_read(Session *session, const char *name, const char *word, const Type *type, uint8_t *bytes);

// An array of whatever dtype the file has; one that is written out is of i64 or f64.
bool argument_read_array(Session *session, const char *name, const char *word, Array *array);
