// The shape of the trees that the parser builds.
#include "syntax/parse.h"
#include "support/test.h"

#include <string.h>

static Arena arena;
static SourceMap sources = {.arena = &arena};
static Diags diags = {.arena = &arena, .sources = &sources};
static ParseContext context = {.arena = &arena, .diags = &diags};

static const SourceFile *source(const char *text) {
    return source_add(&sources, "test.rk", arena_format(&arena, "%s", text), strlen(text));
}

static const AstExpr *expression(const char *text) {
    const AstExpr *expr = parse_expression(&context, source(text));
    ck_assert_msg(expr, "%s: %s", text, expr ? "" : diags.list.items[0].message);
    return expr;
}

static AstItems items(const char *text) {
    const AstFile *file = parse_file(&context, source(text));
    ck_assert_msg(file && !diags.error_count, "%s", diags.error_count ? diags.list.items[0].message : "");
    return file->items;
}

static const char *text_of(Span span) {
    const SourceFile *file = source_position(&sources, span).file;
    return arena_format(&arena, "%.*s", (int)(span.end - span.begin), file->text + (span.begin - file->base));
}

// Brackets every operator; anything else is shown as written.
static const char *show(const AstExpr *expr) {
    if (!expr)
        return "";
    switch (expr->kind) {
    case AST_UNARY:
        return arena_format(&arena, "(%s%s)", operator_text(expr->op), show(expr->left));
    case AST_DEREF:
        return arena_format(&arena, "(*%s)", show(expr->left));
    case AST_BORROW:
        return arena_format(&arena, "(&%s%s)", expr->is_mutable ? "mut " : "", show(expr->left));
    case AST_BINARY:
    case AST_ASSIGN:
        return arena_format(&arena, "(%s %s%s %s)", show(expr->left), operator_text(expr->op),
                            expr->kind == AST_ASSIGN ? "=" : "", show(expr->right));
    case AST_RANGE:
        return arena_format(&arena, "(%s..%s%s)", show(expr->left), expr->is_inclusive ? "=" : "", show(expr->right));
    case AST_CAST:
        return arena_format(&arena, "(%s as %s)", show(expr->left), text_of(expr->type->span));
    case AST_FIELD:
        return arena_format(&arena, "(%s.%s)", show(expr->left), expr->member->name);
    default:
        return text_of(expr->span);
    }
}

static const char *const groupings[][2] = {
    {"a - b - c * d % e", "((a - b) - ((c * d) % e))"},
    {"a || b && c == d | e ^ f & g << h + i", "(a || (b && (c == (d | (e ^ (f & (g << (h + i))))))))"},
    {"a + b >> c & d ^ e | f >= g && h || i", "((((((((a + b) >> c) & d) ^ e) | f) >= g) && h) || i)"},
    {"-a as u32 * b", "(((-a) as u32) * b)"},
    {"a as usize < b as T << c", "((a as usize) < ((b as T) << c))"},
    {"v as Vector<f32, 4> > w", "((v as Vector<f32, 4>) > w)"},
    {"f::<A<B<C>>>() >> <T as U>::N", "(f::<A<B<C>>>() >> <T as U>::N)"},
    {"*x.0.1 & &&mut y", "((*((x.0).1)) & (&(&mut y)))"},
    {"!a.b(c)[d]", "(!a.b(c)[d])"},
    {"a + 1..=b * 2", "((a + 1)..=(b * 2))"},
    {"0..1.5", "(0..1.5)"},
    {"host + shared * launch(kernel) - export", "((host + (shared * launch(kernel))) - export)"},
};

// The grammar spells its operators out for each of these three places.
TEST_LOOP(operators_group_alike_everywhere, LENGTH(groupings)) {
    const char *text = groupings[_i][0];
    ck_assert_str_eq(show(expression(text)), groupings[_i][1]);
    ck_assert_str_eq(show(expression(arena_format(&arena, "{ %s }", text))->block.result), groupings[_i][1]);
    ck_assert_str_eq(show(expression(arena_format(&arena, "if %s {}", text))->branch.condition), groupings[_i][1]);
}

TEST(assignments_group_to_the_right) {
    ck_assert_str_eq(show(expression("a >>= b <<= c = d..")), "(a >>= (b <<= (c = (d..))))");
}

TEST(a_block_ends_its_statement) {
    const AstExpr *block = expression("{ if a { b } *c = 1; match d {}.e(); loop {} }");
    ck_assert_uint_eq(block->block.statements.count, 3);
    ck_assert_str_eq(show(block->block.statements.items[1]), "((*c) = 1)");
    ck_assert_int_eq(block->block.statements.items[2]->kind, AST_METHOD);
    ck_assert_int_eq(block->block.result->kind, AST_LOOP);
}

TEST(while_let_is_a_loop_around_a_match) {
    const AstExpr *loop = expression("'a: while let Some(x) = y { z }");
    ck_assert_str_eq(loop->loop.label, "a");
    const AstExpr *match = loop->loop.body->block.result;
    ck_assert_str_eq(text_of(match->match.arms.items[0].pattern->span), "Some(x)");
    ck_assert_int_eq(match->match.arms.items[1].body->kind, AST_BREAK);
}

TEST(integers_have_their_values) {
    ck_assert_uint_eq(expression("18_446_744_073_709_551_615")->literal.integer, UINT64_MAX);
    ck_assert_uint_eq(expression("0x1f32")->literal.integer, 0x1F32);
    ck_assert_uint_eq(expression("0o17")->literal.integer, 15);
    ck_assert_uint_eq(expression("0b1_01u8")->literal.integer, 5);
    ck_assert_int_eq(expression("7_usize")->literal.suffix, PRIMITIVE_USIZE);
    ck_assert_str_eq(show(expression("0x1e+1")), "(0x1e + 1)");
}

TEST(floats_keep_their_digits) {
    ck_assert_str_eq(expression("1_0.5e-3f64")->literal.text, "10.5e-3");
    ck_assert_str_eq(expression("1e9")->literal.text, "1e9");
    ck_assert_int_eq(expression("0bf16")->kind, AST_FLOAT);
    ck_assert_int_eq(expression("1.max(2)")->kind, AST_METHOD);
}

TEST(strings_are_unescaped) {
    ck_assert_str_eq(expression("\"a\\n\\\"\\\\\\x41\\u{3b1}\\\n   b\"")->literal.text, "a\n\"\\A\xCE\xB1"
                                                                                        "b");
}

TEST(documentation_joins_around_attributes) {
    AstItems parsed = items("fn a() { /// Stray.\n }\n/// One.\n#[unchecked]\n///   Two.\n//// No.\npub fn b() {}\n"
                            "struct S { x: i32,\n /// Why.\n pub y: i32 }");
    ck_assert_ptr_null(parsed.items[0]->doc);
    ck_assert_str_eq(parsed.items[1]->doc, "One.\n  Two.");
    ck_assert_ptr_null(parsed.items[2]->variants.items[0].fields.items[0].doc);
    ck_assert_str_eq(parsed.items[2]->variants.items[0].fields.items[1].doc, "Why.");
}

TEST(every_form_of_item_parses) {
    AstItems parsed = items("pub use a::{self, b::*, c as d, e::{f as _},};"
                            "trait T<X = i32>: A + B<X> { type With<U>: C; const N: u32; host fn f(&mut self) -> !; }"
                            "impl<T, comptime N: usize = { 1 + 1 }> [T; N] { fn g(mut self, (a, ..): (T, &&[_],)) {} }"
                            "enum E { A, B(i32,), C { x: Option<<T as U>::V> } }"
                            "export kernel kernel(shared: S<-1, 2.5, true, \"s\">) { shared launch: [f32; 4]; }"
                            "export host = a::<_>; comptime {} static_assert(true);"
                            "host fn h() { launch(1, (2, 3, 4), 5) k::<T>(S { a, b: x[..], ..c });"
                            "  match x { | -1..=5 | 7.. if y => 1, E::C { mut x, .. } => {} _ => return, } }");
    ck_assert_uint_eq(parsed.count, 9);
    ck_assert(parsed.items[2]->members.items[0]->has_self);
    ck_assert(parsed.items[4]->is_exported);
    ck_assert_str_eq(parsed.items[4]->name, "kernel");
    ck_assert_uint_eq(parsed.items[8]->value->block.statements.items[0]->call.shape.count, 3);
}
