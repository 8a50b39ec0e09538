// Whether patterns cover every value, and if not, an example of one that they miss.
//
// The patterns are rows, and the parts of the value still to be looked at are columns. The first column is split into
// cases (an enum's variants, or the intervals between an integer's patterns), and each case keeps the rows that admit
// it. A case with no row left is a value that nothing matches.
#include "sema/check/checker.h"

enum { MAX_STEPS = 1000000, ROWS_PER_STEP = 64 };

struct Coverage {
    Span span;
    const Type *type;
    Covers covers;
    bool is_match;
};

// Rows, columns and examples are all linked lists, which share their tails.
typedef struct Cell {
    union {
        const Cover *cover;
        const Type *type;
        const char *text;
    };
    const struct Cell *next;
} Cell;

typedef LIST(const Cell *) Rows;

typedef struct {
    Arena *arena;
    uint32_t steps;
} Search;

static const Cover anything = {.kind = COVER_ALL};

// False if the rows cover the columns; otherwise `example` gets a text for each column.
static bool find_gap(Search *search, Rows given, const Cell *columns, const Cell **example);

static const Cell *prepend(Search *search, Cell cell, const Cell *next) {
    cell.next = next;
    search->steps++;
    return arena_copy(search->arena, &cell, sizeof cell);
}

static void add_row(Search *search, Rows *rows, const Cover *first, const Cell *rest) {
    if (first->kind != COVER_ANY_OF)
        list_push(search->arena, rows, prepend(search, (Cell){.cover = first}, rest));
    else
        FOR_EACH (member, first->members)
            add_row(search, rows, *member, rest);
}

// Of an integer, a bool or a constant enum: the least and the greatest that `cover` matches.
static void range_of(const Cover *cover, __int128 *low, __int128 *high) {
    if (cover->low)
        *low = value_integer(cover->low->value);
    if (cover->high)
        *high = value_integer(cover->high->value) - !cover->is_inclusive;
}

static const char *variant_example(Search *search, const Type *type, uint32_t index, const Cell **members) {
    const AstVariant *variant = type->item ? &type->item->variants.items[index] : NULL;
    bool is_named = variant && variant->shape == SHAPE_NAMED;
    const char *text = "";
    FOR_EACH (field, type->variants.items[index]) {
        text = arena_format(search->arena, "%s%s%s%s%s", text, *text ? ", " : "", is_named ? field->name : "",
                            is_named ? ": " : "", (*members)->text);
        *members = (*members)->next;
    }
    if (!variant || variant->shape != SHAPE_UNIT)
        text = arena_format(search->arena, "%s%s%s", is_named ? " { " : "(", text, is_named ? " }" : ")");
    bool is_enum = variant && type->kind == TYPE_ENUM;
    return arena_format(search->arena, "%s%s%s%s", is_enum ? type->item->name : "", is_enum ? "::" : "",
                        variant ? variant->name : "", text);
}

static bool admits_variant(const Cover *cover, uint32_t variant, Fields fields) {
    if (cover->kind == COVER_RANGE)
        return cover->low->type->kind == TYPE_ENUM && fields.count == 0 && value_integer(cover->low->value) == variant;
    return cover->kind == COVER_ALL || cover->variant == variant;
}

static bool find_variant_gap(Search *search, Rows rows, const Type *type, const Cell *columns, const Cell **example) {
    for (uint32_t variant = 0; variant < type->variants.count; variant++) {
        Fields fields = type->variants.items[variant];
        Rows kept = {0};
        FOR_EACH (row, rows) {
            const Cover *cover = (*row)->cover;
            if (!admits_variant(cover, variant, fields))
                continue;
            const Cell *cells = (*row)->next;
            for (uint32_t i = fields.count; i-- > 0;)
                cells = prepend(search, (Cell){.cover = cover->kind == COVER_ALL ? &anything : cover->members.items[i]},
                                cells);
            list_push(search->arena, &kept, cells);
        }
        const Cell *wider = columns;
        for (uint32_t i = fields.count; i-- > 0;)
            wider = prepend(search, (Cell){.type = fields.items[i].type}, wider);
        if (find_gap(search, kept, wider, example)) {
            const char *text = variant_example(search, type, variant, example);
            *example = prepend(search, (Cell){.text = text}, *example);
            return true;
        }
    }
    return false;
}

static bool find_integer_gap(Search *search, Rows rows, const Type *type, const Cell *columns, const Cell **example) {
    __int128 count = type->kind == TYPE_BOOL ? 2 : (__int128)1 << type->size * 8;
    __int128 least = type->is_signed ? -count / 2 : 0, greatest = least + count - 1;
    for (__int128 at = least, next; at <= greatest && search->steps <= MAX_STEPS; at = next) {
        search->steps += rows.count / ROWS_PER_STEP;
        Rows kept = {0};
        next = greatest + 1;
        FOR_EACH (row, rows) {
            __int128 low = least, high = greatest;
            range_of((*row)->cover, &low, &high);
            __int128 change = low > at ? low : high + 1;
            if (change > at && change < next)
                next = change;
            if (low <= at && at <= high)
                list_push(search->arena, &kept, (*row)->next);
        }
        if (find_gap(search, kept, columns, example)) {
            __int128 shown = at < 0 && next > 0 ? 0 : at < 0 ? next - 1 : at;
            const char *text = type->kind != TYPE_BOOL ? integer_text(search->arena, shown) : at ? "true" : "false";
            *example = prepend(search, (Cell){.text = text}, *example);
            return true;
        }
    }
    return false;
}

static bool find_gap(Search *search, Rows given, const Cell *columns, const Cell **example) {
    *example = NULL;
    if (!columns || search->steps > MAX_STEPS)
        return !columns && given.count == 0;
    Rows rows = {0}, wildcards = {0};
    FOR_EACH (row, given)
        add_row(search, &rows, (*row)->cover, (*row)->next);
    FOR_EACH (row, rows)
        if ((*row)->cover->kind == COVER_ALL)
            list_push(search->arena, &wildcards, (*row)->next);
    const Type *type = columns->type;
    while (type->kind == TYPE_REF)
        type = type->element;
    if (wildcards.count < rows.count && type->variants.count)
        return find_variant_gap(search, rows, type, columns->next, example);
    if (wildcards.count < rows.count && (type->kind == TYPE_INT || type->kind == TYPE_BOOL))
        return find_integer_gap(search, rows, type, columns->next, example);
    if (!find_gap(search, wildcards, columns->next, example))
        return false;
    *example = prepend(search, (Cell){.text = "_"}, *example);
    return true;
}

static bool settle_cover(Checker *c, Cover *cover) {
    bool is_sound = (!cover->low || comptime_value(c, cover->low)) && (!cover->high || comptime_value(c, cover->high));
    FOR_EACH (member, cover->members)
        is_sound &= settle_cover(c, *member);
    return is_sound;
}

static void check_one(Checker *c, const Coverage *coverage) {
    Arena *arena = c->sema->arena;
    Search search = {arena, 0};
    const Type *type = concrete(c, coverage->type, coverage->span);
    Rows rows = {0};
    FOR_EACH (cover, coverage->covers) {
        if ((*cover)->kind == COVER_ALL || !settle_cover(c, *cover))
            return;
        list_push(arena, &rows, prepend(&search, (Cell){.cover = *cover}, NULL));
    }
    const Cell *example;
    if (complete_type(c, type, coverage->span) && find_gap(&search, rows, &(Cell){.type = type}, &example))
        report(c, coverage->span,
               coverage->is_match ? "no arm matches `%s`" : "this pattern does not match `%s`; use `if let` or `match`",
               example->text);
    else if (search.steps > MAX_STEPS)
        report(c, coverage->span, "these patterns are too many to check for gaps; end with a `_` arm");
}

void require_coverage(Checker *c, Span span, const Type *type, Covers covers, bool is_match) {
    Coverage *coverage = NEW(c->sema->arena, Coverage);
    *coverage = (Coverage){span, type, covers, is_match};
    list_push(c->sema->arena, &c->instance->matches, coverage);
}

void check_coverage(Checker *c) {
    for (uint32_t i = 0; i < c->instance->matches.count; i++)
        check_one(c, c->instance->matches.items[i]);
    c->instance->matches.count = 0;
}
