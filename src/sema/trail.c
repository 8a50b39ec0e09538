// The notes that lead from an error in a generic instance back to the user's own line.
#include "sema/wording.h"

enum { MAX_SHOWN_BYTES = 100, MAX_TRAIL_NOTES = 6 };

static bool has_trail(const Function *function) {
    return function && function->is_generic && function->first_use.begin;
}

// The steps inside the stdlib are left out, and so is the middle of a long trail.
void diag_trail(Diags *diags, const Function *function) {
    for (unsigned shown = 0; has_trail(function); function = function->first_user) {
        bool is_last = !has_trail(function->first_user);
        if (!is_last && (shown >= MAX_TRAIL_NOTES || span_is_in_stdlib(diags->sources, function->first_use)))
            continue;
        diag_note(diags, function->first_use, "in `%.*s%s`, instantiated from here", MAX_SHOWN_BYTES, function->name,
                  strlen(function->name) > MAX_SHOWN_BYTES ? "..." : "");
        shown++;
    }
}
