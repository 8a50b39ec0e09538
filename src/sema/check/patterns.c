// Patterns. Each becomes a test on its subject, a list of the values that it binds, and a record of what it covers.
//
// Over a comptime subject the test folds and the bound values are comptime too. Through `&mut` a pattern binds
// references; through `&`, values.
#include "sema/check/checker.h"

static Pattern match_pattern(Checker *c, const AstPattern *ast, Expr *subject, bool by_reference);

static Pattern new_pattern(Checker *c, Expr *test, Cover cover) {
    return (Pattern){.test = test, .cover = arena_copy(c->sema->arena, &cover, sizeof cover)};
}

static Pattern always(Checker *c, Span span) {
    return new_pattern(c, new_bool(c, span, true), (Cover){.kind = COVER_ALL});
}

static void capture_errors(Checker *c, const AstPattern *ast, Pattern *pattern) {
    if (ast->kind == AST_PATTERN_BINDING)
        list_push(c->sema->arena, &pattern->captures, (Capture){ast, poison(c, ast->span)});
    FOR_EACH (member, ast->members)
        capture_errors(c, *member, pattern);
    FOR_EACH (field, ast->fields)
        capture_errors(c, field->pattern, pattern);
}

// After an error: its names are still bound, and it covers everything, so that nothing more is said.
static Pattern broken(Checker *c, const AstPattern *ast) {
    Pattern pattern = new_pattern(c, poison(c, ast->span), (Cover){.kind = COVER_ALL});
    capture_errors(c, ast, &pattern);
    return pattern;
}

// `a && b`, or with `is_or`, `a || b`.
static Expr *connect(Checker *c, Expr *a, Expr *b, bool is_or) {
    int holds = decide(c, a);
    if (holds >= 0)
        return holds == is_or ? a : b;
    if (decide(c, b) == !is_or)
        return a;
    Expr *early = new_bool(c, a->span, is_or);
    return new_if(c, a->span, early->type, a, is_or ? early : b, is_or ? b : early);
}

static Expr *tag_is(Checker *c, Expr *subject, uint32_t variant, Span span) {
    if (subject->type->kind != TYPE_ENUM)
        return new_bool(c, span, true);
    if (subject->is_comptime && subject->kind == EXPR_AGGREGATE)
        return new_bool(c, span, subject->variant == variant);
    const Type *u32 = PRIMITIVE(c, U32);
    Expr *tag = fold(c, new_unary(c, EXPR_TAG, span, u32, subject));
    return new_binary(c, OP_EQ, span, PRIMITIVE(c, BOOL), tag, integer_constant(c, span, u32, variant));
}

// ---- Tuples, structs and variants

// Puts the pattern of each of `count` fields into `members`, leaving NULL where `..` stands.
static bool place_positional(Checker *c, const AstPattern *ast, const AstPattern **members, uint32_t count) {
    uint32_t given = ast->members.count, rest = given;
    for (uint32_t i = 0; i < given && rest == given; i++)
        if (ast->members.items[i]->kind == AST_PATTERN_REST)
            rest = i;
    if (rest < given ? given - 1 > count : given != count)
        return refuse(c, ast->span, "this pattern has %u field%s, but its value has %u", given, plural(given), count);
    for (uint32_t i = 0; i < given; i++)
        if (i != rest)
            members[i < rest ? i : count - (given - i)] = ast->members.items[i];
    return true;
}

static bool place_named(Checker *c, const AstPattern *ast, Named named, const AstPattern **members) {
    FOR_EACH (given, ast->fields) {
        int field = find_field(c, named.type, named.variant, given->name, given->span);
        if (field < 0 || (members[field] && !refuse(c, given->span, "field `%s` is given twice", given->name)))
            return false;
        members[field] = given->pattern;
    }
    const AstVariant *variant = &named.type->item->variants.items[named.variant];
    for (uint32_t i = 0; i < variant->fields.count && !ast->has_rest; i++)
        if (!members[i])
            return refuse(c, ast->span, "this pattern lacks field `%s`; add it, or `..`",
                          variant->fields.items[i].name);
    return true;
}

static Pattern match_fields(Checker *c, const AstPattern *ast, Named named, Expr *subject, bool by_reference) {
    const Type *type = named.type = type_of(c, subject);
    uint32_t count = type->item ? type->item->variants.items[named.variant].fields.count : type->args.count;
    const AstPattern **members = NEW_ARRAY(c->sema->arena, const AstPattern *, count);
    if (!(ast->kind == AST_PATTERN_STRUCT ? place_named(c, ast, named, members)
                                          : place_positional(c, ast, members, count)))
        return broken(c, ast);
    Pattern pattern = new_pattern(c, tag_is(c, subject, named.variant, ast->span),
                                  (Cover){.kind = COVER_VARIANT, .variant = named.variant});
    if (decide(c, pattern.test) == 0) // a constant of another variant has no such fields to fold
        subject = new_unary(c, EXPR_BLOCK, ast->span, type, subject);
    for (uint32_t i = 0; i < count; i++) {
        Pattern member =
            members[i]
                ? match_pattern(c, members[i], new_field(c, members[i]->span, subject, named.variant, i), by_reference)
                : always(c, ast->span);
        pattern.test = connect(c, pattern.test, member.test, false);
        list_push(c->sema->arena, &pattern.cover->members, member.cover);
        FOR_EACH (capture, member.captures)
            list_push(c->sema->arena, &pattern.captures, *capture);
    }
    return pattern;
}

static Pattern match_variant(Checker *c, const AstPattern *ast, Named named, Expr *subject, bool by_reference) {
    VariantShape shape = ast->kind == AST_PATTERN_STRUCT  ? SHAPE_NAMED
                         : ast->kind == AST_PATTERN_TUPLE ? SHAPE_TUPLE
                                                          : SHAPE_UNIT;
    if (named.kind != NAMES_VARIANT) {
        if (named.kind == NAMES_FUNCTION || !is_error(named.value))
            report(c, ast->span, "expected a struct or a variant");
        return broken(c, ast);
    }
    if (!require_shape(c, named, shape, ast->span))
        return broken(c, ast);
    if (unify(c, named.type, subject->type))
        return match_fields(c, ast, named, subject, by_reference);
    report_mismatch(c, ast->span, subject->type, named.type);
    return broken(c, ast);
}

static Pattern match_tuple(Checker *c, const AstPattern *ast, Expr *subject, bool by_reference) {
    if (subject->type->kind == TYPE_TUPLE)
        return match_fields(c, ast, (Named){0}, subject, by_reference);
    report(c, ast->span, "expected `%s`, found a tuple", TEXT(c, subject->type));
    return broken(c, ast);
}

// ---- Constants and ranges

static Expr *pattern_constant(Checker *c, Expr *value, const Expr *subject) {
    value = coerce(c, value, subject->type);
    return value->is_comptime || is_error(value) ? value : report(c, value->span, "a pattern needs a constant");
}

static Pattern match_value(Checker *c, const AstPattern *ast, Expr *subject, bool by_reference) {
    Named named = ast->value->kind == AST_PATH
                      ? resolve_named(c, ast->value->path)
                      : (Named){.kind = NAMES_VALUE, .value = check_expr(c, ast->value, subject->type)};
    if (named.kind != NAMES_VALUE)
        return match_variant(c, ast, named, subject, by_reference);
    Expr *value = pattern_constant(c, named.value, subject), *test = apply_binary(c, OP_EQ, ast->span, subject, value);
    test = coerce(c, test, PRIMITIVE(c, BOOL));
    if (is_error(test))
        return broken(c, ast);
    return new_pattern(c, test, (Cover){.kind = COVER_RANGE, .low = value, .high = value, .is_inclusive = true});
}

static Pattern match_range(Checker *c, const AstPattern *ast, Expr *subject) {
    if (subject->type->kind != TYPE_INT && subject->type->kind != TYPE_FLOAT && !type_is_literal(subject->type)) {
        report(c, ast->span, "a range matches numbers, not `%s`", TEXT(c, subject->type));
        return broken(c, ast);
    }
    Expr *low = ast->value ? pattern_constant(c, check_expr(c, ast->value, subject->type), subject) : NULL;
    Expr *high = ast->end ? pattern_constant(c, check_expr(c, ast->end, subject->type), subject) : NULL;
    if ((low && is_error(low)) || (high && is_error(high)))
        return broken(c, ast);
    Expr *test = low ? apply_binary(c, OP_GE, ast->span, subject, low) : new_bool(c, ast->span, true);
    if (high)
        test = connect(c, test, apply_binary(c, ast->is_inclusive ? OP_LE : OP_LT, ast->span, subject, high), false);
    return new_pattern(c, test,
                       (Cover){.kind = COVER_RANGE, .low = low, .high = high, .is_inclusive = ast->is_inclusive});
}

// ---- Alternatives

// Each name takes its value from the earlier alternatives if one of those matched, else from `later`.
static void merge_captures(Checker *c, Pattern *earlier, const Pattern *later) {
    int matched = decide(c, earlier->test);
    FOR_EACH (capture, earlier->captures) {
        FOR_EACH (other, later->captures) {
            if (other->ast->symbol != capture->ast->symbol)
                continue;
            Expr *value = coerce(c, other->value, capture->value->type);
            if (matched < 0)
                value = new_if(c, value->span, capture->value->type, earlier->test, capture->value, value);
            capture->value = matched == 1 ? capture->value : value;
        }
    }
}

static Pattern match_any(Checker *c, const AstPattern *ast, Expr *subject, bool by_reference) {
    Pattern pattern = new_pattern(c, new_bool(c, ast->span, false), (Cover){.kind = COVER_ANY_OF});
    FOR_EACH (member, ast->members) {
        Pattern alternative = match_pattern(c, *member, subject, by_reference);
        if (member == ast->members.items)
            pattern.captures = alternative.captures;
        else
            merge_captures(c, &pattern, &alternative);
        pattern.test = connect(c, pattern.test, alternative.test, true);
        list_push(c->sema->arena, &pattern.cover->members, alternative.cover);
    }
    return pattern;
}

static Pattern match_pattern(Checker *c, const AstPattern *ast, Expr *subject, bool by_reference) {
    if (ast->kind == AST_PATTERN_WILDCARD)
        return always(c, ast->span);
    if (ast->kind == AST_PATTERN_BINDING) {
        Pattern pattern = always(c, ast->span);
        list_push(c->sema->arena, &pattern.captures,
                  (Capture){ast, by_reference ? new_borrow(c, subject, true) : subject});
        return pattern;
    }
    if (ast->kind == AST_PATTERN_OR)
        return match_any(c, ast, subject, by_reference);
    Expr *value = look_through(c, subject);
    if (value != subject)
        by_reference = is_writable(c, value);
    if (is_error(value))
        return broken(c, ast);
    if (ast->kind == AST_PATTERN_VALUE)
        return match_value(c, ast, value, by_reference);
    if (ast->kind == AST_PATTERN_RANGE)
        return match_range(c, ast, value);
    if (ast->kind == AST_PATTERN_REST) {
        report(c, ast->span, "`..` can stand only once, among the fields of a pattern");
        return broken(c, ast);
    }
    return ast->path ? match_variant(c, ast, resolve_named(c, ast->path), value, by_reference)
                     : match_tuple(c, ast, value, by_reference);
}

Pattern check_pattern(Checker *c, const AstPattern *ast, Expr *subject) {
    return match_pattern(c, ast, subject, false);
}

static void bind_name(Checker *c, Expr *block, const AstPattern *ast, Expr *value) {
    index_type(INDEX(c), ast->span, value->type);
    Binding binding = {.constant = value, .declared_at = ast->span.begin};
    if (ast->is_mutable || !value->is_comptime) {
        binding = (Binding){.local = declare(c, block, ast->name, value, ast->is_mutable)};
        binding.local->span = ast->span;
    } else if (!value->is_settled) {
        list_push(c->sema->arena, &c->instance->unsettled, value); // even if unused, its literals must fit their types
    }
    *binding_of(c, ast->symbol) = binding;
}

void bind_captures(Checker *c, Expr *block, Captures captures) {
    FOR_EACH (capture, captures)
        bind_name(c, block, capture->ast, capture->value);
}

void bind_pattern(Checker *c, Expr *block, const AstPattern *ast, Expr *value) {
    if (ast->kind == AST_PATTERN_BINDING) {
        bind_name(c, block, ast, value);
        return;
    }
    Pattern pattern = check_pattern(c, ast, spill(c, block, value));
    if (decide(c, pattern.test) != 1)
        require_coverage(c, ast->span, value->type,
                         (Covers){arena_copy(c->sema->arena, (void *)&pattern.cover, sizeof(Cover *)), 1, 1}, false);
    bind_captures(c, block, pattern.captures);
}
