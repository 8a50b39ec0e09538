// Questions about the typed tree that several stages ask.
#include "sema/tree.h"

#include <ruda/module.h>

const char RECURSION_FAULT[] = "recursion has filled 1 MiB of the stack, which is the limit";

uint64_t text_id(const char *text) {
    uint64_t id = RUDA_TEXT_BASIS;
    for (; *text; text++)
        id = (id ^ (uint8_t)*text) * RUDA_TEXT_PRIME;
    return id;
}

const char *program_text(const Program *program, uint64_t id) {
    FOR_EACH (text, program->texts)
        if (text_id(*text) == id)
            return *text;
    return "";
}

bool expr_is_place(const Expr *expr) {
    if (expr->kind != EXPR_FIELD && expr->kind != EXPR_INDEX)
        return expr->kind == EXPR_LOCAL || expr->kind == EXPR_DEREF;
    const Expr *base = expr->operands.items[0];
    return base->type->kind == TYPE_REF || expr_is_place(base);
}
