// The capabilities that `TARGET.has` and `#[needs]` name. Their table is the runtime's too.
#include "sema/target.h"

#include "support/suggestion.h"

#include <ruda/features.h>

bool target_has(const TargetFacts *target, const char *capability) {
    return ruda_target_has(target->name, capability);
}

bool check_capability(Diags *diags, Span span, const char *capability) {
    if (ruda_capability_find(capability))
        return true;
    Suggestion suggestion = {.wanted = capability};
    for (const ruda_capability *row = ruda_capabilities(); row->name; row++)
        suggestion_offer(&suggestion, row->name);
    diag_error(diags, span, "there is no capability `%s`%s", capability, suggestion_text(diags->arena, &suggestion));
    return false;
}
