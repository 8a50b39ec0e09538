// Expressions with no control flow of their own. Every operator is printed in parentheses.
#include "generator.h"

#include <inttypes.h>
#include <math.h>
#include <string.h>

static const Type *builtin(const Generator *g, int index) {
    return &g->types->items[index];
}

static Value of_cell(Cell cell) {
    return (Value){{cell}};
}

Cell scalar(Generator *g, const Type *type, bool is_hinted) {
    return expression(g, type, is_hinted).cells[0];
}

bool condition(Generator *g) {
    return scalar(g, builtin(g, TYPE_BOOL), false).bits;
}

// ---- Leaves

static Cell integer_literal(Generator *g, const Type *type) {
    uint64_t high = greatest(type).bits, bits = random_bits(&g->random);
    const uint64_t edges[] = {0, 1, -1, high, high - 2, high + 1, bits, bits % 70, bits % 9};
    Cell cell = integer_cell(type, edges[below(g, LENGTH(edges))]);
    if (type->kind == SIGNED)
        say(g, "%" PRId64, (int64_t)cell.bits);
    else
        say(g, "%" PRIu64, cell.bits);
    return cell;
}

static Cell float_literal(Generator *g, const Type *type) {
    static const char *const formats[] = {"%.0f", "%.1f", "%.3f"};
    static const double steps[] = {1, 0.5, 0.125};
    int form = below(g, LENGTH(formats));
    double real = (below(g, 600) - 200) * steps[form];
    say(g, formats[form], real);
    return float_cell(type, real);
}

static Cell literal(Generator *g, const Type *type, bool is_hinted) {
    if (type->kind == BOOL) {
        bool holds = one_in(g, 2);
        say(g, holds ? "true" : "false");
        return (Cell){.bits = holds};
    }
    say(g, "(");
    Cell cell = type->kind == FLOAT ? float_literal(g, type) : integer_literal(g, type);
    say(g, "%s)", is_hinted ? "" : type->name);
    return cell;
}

// It depends on the input, and on every effect so far.
static Cell from_hash(Generator *g, const Type *type) {
    int shift = below(g, 64);
    Cell cell = {.bits = *g->hash >> shift};
    if (type->kind == BOOL) {
        say(g, "(*h >> %d & 1 == 1)", shift);
        return integer_cell(type, cell.bits);
    }
    const Type *through = type->kind == FLOAT ? builtin(g, TYPE_I16) : type;
    say(g, "((*h >> %d) as %s as %s)", shift, through->name, type->name);
    return convert(through, type, integer_cell(through, cell.bits));
}

// ---- Places

static bool suits(const Variable *variable, const Type *type, bool is_written, bool is_hinted) {
    return contains(variable->type, type) && (variable->is_mutable || !is_written) && (is_hinted || !variable->is_open);
}

bool has_place(const Generator *g, const Type *type, bool is_written, bool is_hinted) {
    for (int i = 0; i < g->variable_count; i++)
        if (suits(&g->variables[i], type, is_written, is_hinted))
            return true;
    return false;
}

static int select_member(Generator *g, const Type *whole, const Type *part) {
    int member = below(g, whole->count);
    while (!contains(whole->members[member], part))
        member = below(g, whole->count);
    if (whole->kind > ARRAY || one_in(g, 2)) {
        say(g, whole->kind == STRUCT ? ".m%d" : whole->kind == TUPLE ? ".%d " : "[%d]", member);
        return member;
    }
    bool is_sliced = whole->kind == ARRAY && one_in(g, 3);
    int first = is_sliced ? member : 0;
    say(g, is_sliced ? "[%d..][" : "[", first);
    Cell index = scalar(g, builtin(g, TYPE_U8 + below(g, 3)), false);
    say(g, " %% %d]", whole->count - first);
    return first + (int)(index.bits % (whole->count - first));
}

Cell *place(Generator *g, const Type *type, bool is_written, bool is_hinted) {
    if (!has_place(g, type, is_written, is_hinted))
        return NULL;
    int index = below(g, g->variable_count);
    while (!suits(&g->variables[index], type, is_written, is_hinted))
        index = below(g, g->variable_count);
    Variable variable = g->variables[index];
    say(g, variable.is_reference ? "(*_v%d)" : "_v%d", index);
    while (variable.type != type) {
        int member = select_member(g, variable.type, type);
        variable.cells += offset_of(variable.type, member);
        variable.type = variable.type->members[member];
    }
    return variable.cells;
}

// ---- Constructors

static void fill_member(Generator *g, const Type *type, int member, bool is_hinted, Value *whole) {
    Value value = expression(g, type->members[member], is_hinted);
    int offset = type->kind == ENUM ? 1 : offset_of(type, member);
    memcpy(whole->cells + offset, value.cells, type->members[member]->cells * sizeof(Cell));
}

// Fields come in any order, and the last may be left to `..`.
static Value record(Generator *g, const Type *type) {
    Value value = {0};
    int first = below(g, type->count), given = type->count - one_in(g, 3);
    say(g, "(%s { ", type->name);
    for (int i = 0; i < given; i++) {
        say(g, "m%d: ", (first + i) % type->count);
        fill_member(g, type, (first + i) % type->count, true, &value);
        say(g, ", ");
    }
    if (given < type->count) {
        int member = (first + given) % type->count, offset = offset_of(type, member);
        say(g, "..");
        Value base = expression(g, type, true);
        memcpy(value.cells + offset, base.cells + offset, type->members[member]->cells * sizeof(Cell));
    }
    say(g, " })");
    return value;
}

static Value variant(Generator *g, const Type *type) {
    int index = below(g, type->count);
    Value value = of_cell((Cell){.bits = index});
    say(g, "%s::V%d%s", type->name, index, index ? "(" : "");
    if (index) {
        fill_member(g, type, index, true, &value);
        say(g, ")");
    }
    return value;
}

static Value constructor(Generator *g, const Type *type, bool is_hinted) {
    if (type->kind >= STRUCT)
        return type->kind == STRUCT ? record(g, type) : variant(g, type);
    Value value = {0};
    if (type->kind == VECTOR)
        say(g, "%s::from_array(", type->name);
    say(g, type->kind == TUPLE ? "(" : "[");
    for (int i = 0; i < type->count; i++) {
        say(g, i ? ", " : "");
        fill_member(g, type, i, is_hinted || type->kind == VECTOR, &value);
    }
    say(g, type->kind == TUPLE ? ")" : type->kind == VECTOR ? "])" : "]");
    return value;
}

static Value leaf(Generator *g, const Type *type, bool is_hinted) {
    const Cell *cells = one_in(g, 4) ? NULL : place(g, type, false, is_hinted);
    Value value = {0};
    if (cells)
        memcpy(value.cells, cells, type->cells * sizeof(Cell));
    else if (type->kind >= VECTOR)
        value = constructor(g, type, is_hinted);
    else
        value.cells[0] = one_in(g, 2) ? literal(g, type, is_hinted) : from_hash(g, type);
    return value;
}

// ---- Operators, on scalars and vectors

Operator any_operator(Generator *g, const Type *type) {
    Kind kind = lane_of(type)->kind;
    return (Operator)(kind == BOOL ? AND + below(g, 3) : below(g, kind == FLOAT ? AND : OPERATOR_COUNT));
}

Value right_operand(Generator *g, Operator op, const Type *type) {
    const Type *lane = lane_of(type), *own = op >= SHL ? any_integer(g) : one_in(g, 3) ? lane : type;
    bool is_divisor = (op == DIV || op == REM) && is_integer(lane);
    say(g, "(");
    Value value = expression(g, own, op < SHL);
    say(g, is_divisor ? " | 1)" : ")");
    for (int i = type->cells - 1; i >= 0; i--)
        value.cells[i].bits = value.cells[own == type ? i : 0].bits | is_divisor;
    return value;
}

static Value binary(Generator *g, const Type *type, bool is_hinted) {
    Operator op = any_operator(g, type);
    say(g, "(");
    // A quotient of bare integer literals stays an integer, if its own statement does not make it a float.
    Value left = expression(g, type, is_hinted && (op != DIV || is_integer(lane_of(type))));
    say(g, " %s ", operator_texts[op]);
    Value right = right_operand(g, op, type);
    say(g, ")");
    for (int i = 0; i < type->cells; i++)
        left.cells[i] = apply(op, lane_of(type), left.cells[i], right.cells[i]);
    return left;
}

static Value unary(Generator *g, const Type *type, bool is_hinted) {
    const Type *lane = lane_of(type);
    bool negates = lane->kind == FLOAT || (lane->kind == SIGNED && one_in(g, 2));
    say(g, negates ? "(-same(" : "(!(");
    Value value = expression(g, type, is_hinted);
    say(g, "))");
    for (Cell *cell = value.cells; cell < value.cells + type->cells; cell++)
        *cell = lane->kind == FLOAT ? (Cell){.real = -cell->real} : integer_cell(lane, ~cell->bits + negates);
    return value;
}

// A scalar or a vector with as many lanes as `type`.
static const Type *same_shape(Generator *g, const Type *type) {
    const Type *other = type->kind == VECTOR ? type_of_kind(g, VECTOR) : type_between(g, 0, SCALARS_END);
    return other->cells == type->cells ? other : type;
}

static Value cast(Generator *g, const Type *type) {
    const Type *from = one_in(g, 4) ? type_between(g, 0, SCALARS_END) : same_shape(g, type);
    say(g, "(");
    Value value = expression(g, from, false);
    say(g, " as %s)", type->name);
    for (int i = type->cells - 1; i >= 0; i--)
        value.cells[i] = convert(lane_of(from), lane_of(type), value.cells[from->kind == VECTOR ? i : 0]);
    return value;
}

static Value comparison(Generator *g, const Type *type) {
    const Type *compared = same_shape(g, type);
    Comparison which = (Comparison)below(g, COMPARISON_COUNT);
    bool left_is_hinted = one_in(g, 2);
    say(g, "(");
    Value left = expression(g, compared, left_is_hinted);
    say(g, " %s ", comparison_texts[which]);
    Value right = expression(g, compared, !left_is_hinted);
    say(g, ")");
    for (int i = 0; i < type->cells; i++)
        left.cells[i].bits = compare(which, lane_of(compared), left.cells[i], right.cells[i]);
    return left;
}

static Value short_circuit(Generator *g) {
    bool is_or = one_in(g, 2);
    say(g, "(");
    bool left = condition(g);
    say(g, is_or ? " || " : " && ");
    g->untaken += left == is_or;
    bool right = condition(g);
    g->untaken -= left == is_or;
    say(g, ")");
    return of_cell((Cell){.bits = left == is_or ? left : right});
}

static Value float_method(Generator *g, const Type *type) {
    static const char *const names[] = {"abs", "floor", "ceil", "trunc", "sqrt"};
    static double (*const functions[])(double) = {fabs, floor, ceil, trunc, sqrt};
    int which = below(g, LENGTH(names));
    Value value = expression(g, type, false);
    say(g, ".%s()", names[which]);
    for (int i = 0; i < type->cells; i++)
        value.cells[i] = float_cell(lane_of(type), functions[which](value.cells[i].real));
    return value;
}

static Value extreme(Generator *g, const Type *type, bool is_hinted) {
    bool is_min = one_in(g, 2);
    say(g, is_min ? "min(" : "max(");
    Value left = expression(g, type, is_hinted);
    say(g, ", ");
    Value right = expression(g, type, true);
    say(g, ")");
    for (int i = 0; i < type->cells; i++)
        if (compare(is_min ? LT : GT, lane_of(type), right.cells[i], left.cells[i]))
            left.cells[i] = right.cells[i];
    return left;
}

static Value operation(Generator *g, const Type *type, bool is_hinted) {
    Kind kind = lane_of(type)->kind;
    int which = below(g, 8);
    if (which == 0)
        return unary(g, type, is_hinted);
    if (kind == BOOL && which > 1)
        return which == 2 && type->kind == BOOL ? short_circuit(g) : comparison(g, type);
    if (kind == BOOL || which > 3)
        return binary(g, type, is_hinted);
    if (which > 1)
        return cast(g, type);
    return kind == FLOAT ? float_method(g, type) : extreme(g, type, is_hinted);
}

// ---- Any type

static Value selection(Generator *g, const Type *type, bool is_hinted) {
    say(g, "select(");
    bool holds = condition(g);
    say(g, ", ");
    Value first = expression(g, type, is_hinted);
    say(g, ", ");
    Value second = expression(g, type, true);
    say(g, ")");
    return holds ? first : second;
}

static Value with_control(Generator *g, const Type *type, bool is_hinted) {
    say(g, "(");
    Value value = one_in(g, 3) ? block(g, type, is_hinted) : choice(g, type, is_hinted);
    say(g, ")");
    return value;
}

static Value nested(Generator *g, const Type *type, bool is_hinted) {
    for (int i = 0; i < g->function_count; i++)
        if (g->functions[i].result == type && has_place(g, g->functions[i].by_reference, true, false) && one_in(g, 2))
            return call(g, i);
    if (one_in(g, 7))
        return with_control(g, type, is_hinted);
    if (one_in(g, 16))
        return selection(g, type, is_hinted);
    return type->kind <= VECTOR ? operation(g, type, is_hinted) : constructor(g, type, is_hinted);
}

Value expression(Generator *g, const Type *type, bool is_hinted) {
    bool is_leaf = g->depth <= 0 || one_in(g, 5);
    g->depth--;
    Value value = is_leaf ? leaf(g, type, is_hinted) : nested(g, type, is_hinted);
    g->depth++;
    return value;
}
