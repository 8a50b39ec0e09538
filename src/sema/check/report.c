// Errors, and the notes that lead from each back to the user's own line.
#include "sema/check/checker.h"

void flush_trail(Sema *sema) {
    if (sema->diags->error_count > sema->errors_trailed && sema->current)
        diag_trail(sema->diags, &sema->current->function);
    sema->errors_trailed = sema->diags->error_count;
}

Expr *poison(Checker *c, Span span) {
    c->instance->function.has_errors = true;
    return new_expr(c, EXPR_ERROR, span, c->sema->error);
}

Expr *report(Checker *c, Span span, const char *format, ...) {
    if (c->sema->has_given_up)
        return poison(c, span);
    flush_trail(c->sema);
    va_list args;
    va_start(args, format);
    diag_error(c->sema->diags, span, "%s", arena_vformat(c->sema->arena, format, args));
    va_end(args);
    if (c->origin.begin && c->origin.begin != span.begin)
        diag_note(c->sema->diags, c->origin, "required by this use");
    return poison(c, span);
}

Expr *report_mismatch(Checker *c, Span span, const Type *expected, const Type *found) {
    expected = resolved(c, expected);
    found = resolved(c, found);
    if (expected->kind == TYPE_VALUE)
        return report(c, span, "expected a length or comptime argument of %s, found %s", TEXT(c, expected),
                      TEXT(c, found));
    const char *advice = "";
    if (type_is_scalar(found) && type_is_scalar(expected) && expected->kind != TYPE_BOOL)
        advice = arena_format(c->sema->arena, "; convert it with `as %s`", TEXT(c, expected));
    else if (found->kind == TYPE_ATOMIC || expected->kind == TYPE_ATOMIC)
        advice = "; an atomic is read with `load()` and written with `store()`";
    else if (type_is_callable(found) && type_is_callable(expected))
        advice = "; each closure and each function has a type of its own";
    else if (type_is_callable(found))
        advice = "; call it with `(...)`";
    else if (expected->kind == TYPE_REF && (found->kind == TYPE_ARRAY || found == expected->element))
        advice = expected->is_mutable ? "; borrow it with `&mut`" : "; borrow it with `&`";
    return report(c, span, "expected `%s`, found `%s`%s", TEXT(c, expected), TEXT(c, found), advice);
}

Expr *report_extra_generics(Checker *c, Name name, AstTypes given, uint32_t count) {
    return report(c, given.items[count]->span, "`%s` takes %u generic argument%s, not %u", name, count, plural(count),
                  given.count);
}

bool may_go_on(Checker *c, Span span) {
    Sema *sema = c->sema;
    size_t limit = MAX_MEMORY_MIB * sema->allowance;
    if (sema->options->is_trial)
        limit -= MAX_MEMORY_MIB - TRIAL_MEMORY_MIB;
    if (!sema->has_given_up && sema->arena->reserved >> 20 > limit) {
        report(c, span, "checking this program needs more than %zu MiB of memory, which is the limit", limit);
        sema->has_given_up = true;
        sema->program->outgrew_trial = sema->options->is_trial;
    }
    if (sema->has_given_up)
        c->instance->function.has_errors = true;
    return !sema->has_given_up;
}
