// Prints diagnostics for people and editors: `file:line:col: error: message`, the source line, and a caret.
#pragma once

#include "support/diag.h"

#include <stdio.h>

// Prints the lists in order. An error or warning that was printed already, as happens when several targets find the
// same fault, is dropped together with its notes. One with an empty span at offset 0 starts `rudac: ` instead.
void diag_print(FILE *out, const Diags *const *lists, size_t list_count, bool use_colour);
