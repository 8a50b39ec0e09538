// Constructors of the syntax tree.
//
// Each measures its node's depth. The parser's stack is no limit on that: `1 + 1 + ...` nests without growing it.
#include "syntax/syntax.h"

#include <string.h>

const char *const primitive_names[PRIMITIVE_COUNT] = {
    "bool", "i8",  "i16",  "i32",  "i64",  "isize", "u8",   "u16",    "u32",   "u64", "usize",  "f16",    "bf16",
    "f32",  "f64", "e4m3", "e5m2", "e2m3", "e3m2",  "e2m1", "e2m1x2", "ue8m0", "str", "Vector", "Tensor", "Atomic",
};

const AstAttribute *ast_attribute(AstAttributes attributes, AttributeKind kind) {
    FOR_EACH (attribute, attributes)
        if (attribute->kind == kind)
            return attribute;
    return NULL;
}

// ---- Depth

#define DEPTH(node) ((node) ? (unsigned)(node)->depth : 0)

static unsigned deeper(unsigned a, unsigned b) {
    return a > b ? a : b;
}

static unsigned depth_of_exprs(AstExprs exprs) {
    unsigned depth = 0;
    FOR_EACH (expr, exprs)
        depth = deeper(depth, DEPTH(*expr));
    return depth;
}

static unsigned depth_of_types(AstTypes types) {
    unsigned depth = 0;
    FOR_EACH (type, types)
        depth = deeper(depth, DEPTH(*type));
    return depth;
}

static unsigned depth_of_path(const AstPath *path) {
    if (!path)
        return 0;
    unsigned depth = deeper(DEPTH(path->self_type), depth_of_path(path->trait));
    FOR_EACH (segment, path->segments)
        depth = deeper(depth, depth_of_types(segment->args));
    return depth;
}

static unsigned depth_of_attributes(AstAttributes attributes) {
    unsigned depth = 0;
    FOR_EACH (attribute, attributes)
        depth = deeper(depth, depth_of_exprs(attribute->args));
    return depth;
}

static unsigned depth_of_call(const AstExpr *expr) {
    unsigned depth = deeper(depth_of_exprs(expr->call.args), depth_of_exprs(expr->call.shape));
    return deeper(deeper(depth, DEPTH(expr->call.callee)),
                  expr->call.member ? depth_of_types(expr->call.member->args) : 0);
}

static unsigned depth_of_record(const AstExpr *expr) {
    unsigned depth = deeper(depth_of_path(expr->record.path), DEPTH(expr->record.base));
    FOR_EACH (field, expr->record.fields)
        depth = deeper(depth, DEPTH(field->value));
    return depth;
}

static unsigned depth_of_match(const AstExpr *expr) {
    unsigned depth = DEPTH(expr->match.subject);
    FOR_EACH (arm, expr->match.arms)
        depth = deeper(deeper(depth, DEPTH(arm->pattern)), deeper(DEPTH(arm->guard), DEPTH(arm->body)));
    return depth;
}

static unsigned depth_of_closure(const AstClosure *closure) {
    unsigned depth = deeper(DEPTH(closure->result), DEPTH(closure->body));
    FOR_EACH (param, closure->params)
        depth = deeper(depth, deeper(DEPTH(param->pattern), DEPTH(param->type)));
    return depth;
}

static unsigned depth_of_parts(AstAttributes attributes, const AstPattern *pattern, unsigned first, unsigned second) {
    return deeper(deeper(depth_of_attributes(attributes), DEPTH(pattern)), deeper(first, second));
}

static unsigned depth_of_children(const AstExpr *expr) {
    switch (expr->kind) {
    case AST_INT:
    case AST_FLOAT:
    case AST_BOOL:
    case AST_STRING:
    case AST_ERROR:
        return 0;
    case AST_PATH:
        return depth_of_path(expr->path);
    case AST_CAST:
        return deeper(expr->left->depth, expr->type->depth);
    case AST_CALL:
    case AST_METHOD:
    case AST_LAUNCH:
        return depth_of_call(expr);
    case AST_TUPLE:
    case AST_ARRAY:
        return depth_of_exprs(expr->items);
    case AST_STRUCT:
        return depth_of_record(expr);
    case AST_CLOSURE:
        return depth_of_closure(expr->closure);
    case AST_BLOCK:
        return deeper(depth_of_exprs(expr->block.statements), DEPTH(expr->block.result));
    case AST_IF:
        return deeper(deeper(expr->branch.condition->depth, expr->branch.then->depth), DEPTH(expr->branch.otherwise));
    case AST_MATCH:
        return depth_of_match(expr);
    case AST_WHILE:
    case AST_LOOP:
    case AST_FOR:
        return depth_of_parts(expr->loop.attributes, expr->loop.pattern, DEPTH(expr->loop.head),
                              expr->loop.body->depth);
    case AST_BREAK:
    case AST_CONTINUE:
    case AST_RETURN:
        return DEPTH(expr->jump.value);
    case AST_LET:
    case AST_CONST:
    case AST_SHARED:
        return depth_of_parts(expr->let.attributes, expr->let.pattern, DEPTH(expr->let.type), DEPTH(expr->let.value));
    default:
        return deeper(DEPTH(expr->left), DEPTH(expr->right));
    }
}

static uint16_t depth_above(Parser *parser, Span span, unsigned children) {
    if (children < AST_MAX_DEPTH)
        return (uint16_t)(children + 1);
    parser_too_deep(parser, span);
    return AST_MAX_DEPTH;
}

AstExpr *ast_finish(Parser *parser, AstExpr *expr, Span span) {
    expr->span = span;
    expr->depth = depth_above(parser, span, depth_of_children(expr));
    return expr;
}

AstExpr *ast_expr(Parser *parser, AstExpr expr) {
    if (expr.kind == AST_LAUNCH && (expr.call.shape.count < 2 || expr.call.shape.count > 3))
        parser_error(parser, expr.span, "`launch` takes a ruda count, a ruda size, and optionally the shared bytes");
    return ast_finish(parser, arena_copy(parser->arena, &expr, sizeof expr), expr.span);
}

AstType *ast_type(Parser *parser, AstType type) {
    unsigned depth = deeper(depth_of_path(type.path), depth_of_types(type.members));
    type.depth = depth_above(parser, type.span, deeper(depth, deeper(DEPTH(type.element), DEPTH(type.value))));
    return arena_copy(parser->arena, &type, sizeof type);
}

AstPattern *ast_pattern(Parser *parser, AstPattern pattern) {
    unsigned depth = deeper(depth_of_path(pattern.path), deeper(DEPTH(pattern.value), DEPTH(pattern.end)));
    FOR_EACH (member, pattern.members)
        depth = deeper(depth, (*member)->depth);
    FOR_EACH (field, pattern.fields)
        depth = deeper(depth, field->pattern->depth);
    pattern.depth = depth_above(parser, pattern.span, depth);
    return arena_copy(parser->arena, &pattern, sizeof pattern);
}

// ---- Paths and patterns

// Most paths have one segment, so no room is left for a second.
AstPath *ast_path(Parser *parser, AstSegment first) {
    AstPath *path = NEW(parser->arena, AstPath);
    path->span = first.span;
    path->segments = (AstSegments){arena_copy(parser->arena, &first, sizeof first), 1, 1};
    return path;
}

AstPath *ast_qualified_path(Parser *parser, Span span, AstType *self_type, AstPath *trait, AstSegment first) {
    AstPath *path = ast_path(parser, first);
    path->span = span;
    path->self_type = self_type;
    path->trait = trait;
    return path;
}

// The checker builds one node on another for each segment, so their number is a depth too.
AstPath *ast_path_append(Parser *parser, AstPath *path, AstSegment segment) {
    depth_above(parser, segment.span, path->segments.count);
    list_push(parser->arena, &path->segments, segment);
    return path;
}

AstPath *ast_signature_bound(Parser *parser, AstPath *path, AstType *signature) {
    const AstSegment *first = path->segments.items;
    if (path->segments.count > 1 || first->args.count || strcmp(first->name, "Fn") != 0)
        parser_error(parser, path->span, "only `Fn` takes a signature; it serves for every closure and function");
    path->span = signature->span;
    path->signature = signature;
    return path;
}

AstPattern *ast_binding(Parser *parser, Span span, Name name, bool is_mutable) {
    return ast_pattern(parser, (AstPattern){AST_PATTERN_BINDING, span, .name = name, .is_mutable = is_mutable});
}

AstPattern *ast_path_pattern(Parser *parser, AstPath *path) {
    const AstSegment *first = path->segments.items;
    if (!path->self_type && path->segments.count == 1 && !first->args.count && strcmp(first->name, "Self") != 0)
        return ast_binding(parser, path->span, first->name, false);
    return ast_pattern(parser, (AstPattern){AST_PATTERN_VALUE, path->span, .value = ast_path_expr(parser, path)});
}

AstPattern *ast_range_pattern(Parser *parser, Span span, AstExpr *first, bool is_inclusive, AstExpr *end) {
    return ast_pattern(parser,
                       (AstPattern){AST_PATTERN_RANGE, span, .value = first, .end = end, .is_inclusive = is_inclusive});
}

// ---- Expressions

AstExpr *ast_path_expr(Parser *parser, AstPath *path) {
    return ast_expr(parser, (AstExpr){AST_PATH, path->span, .path = path});
}

AstExpr *ast_binary(Parser *parser, Span span, AstExprKind kind, AstExpr *left, Operator op, AstExpr *right) {
    return ast_expr(parser, (AstExpr){kind, span, .op = op, .left = left, .right = right});
}

AstExpr *ast_cast(Parser *parser, Span span, AstExpr *value, AstType *type) {
    return ast_expr(parser, (AstExpr){AST_CAST, span, .left = value, .type = type});
}

AstExpr *ast_range(Parser *parser, Span span, AstExpr *first, bool is_inclusive, AstExpr *end) {
    return ast_expr(parser, (AstExpr){AST_RANGE, span, .is_inclusive = is_inclusive, .left = first, .right = end});
}

AstExpr *ast_apply(Parser *parser, Span span, AstExpr *operation, AstExpr *operand) {
    if (operation->kind == AST_METHOD || operation->kind == AST_CALL)
        operation->call.callee = operand;
    else if (operation->left) // `&&` is two borrows
        ast_apply(parser, (Span){span.begin + 1, span.end}, operation->left, operand);
    else
        operation->left = operand;
    return ast_finish(parser, operation, span);
}

AstExpr *ast_member(Parser *parser, AstSegment member, const AstExprs *args) {
    AstSegment *kept = arena_copy(parser->arena, &member, sizeof member);
    if (args)
        return ast_expr(parser, (AstExpr){AST_METHOD, member.span, .call = {.member = kept, .args = *args}});
    return ast_expr(parser, (AstExpr){AST_FIELD, member.span, .member = kept});
}

AstExpr *ast_closure(Parser *parser, Span span, AstParams params, AstType *result, AstExpr *body) {
    AstClosure *closure = NEW(parser->arena, AstClosure);
    *closure = (AstClosure){.params = params, .result = result, .body = body};
    return ast_expr(parser, (AstExpr){AST_CLOSURE, span, .closure = closure});
}

AstExpr *ast_if(Parser *parser, Span span, AstExpr *condition, AstExpr *then, AstExpr *otherwise) {
    return ast_expr(parser, (AstExpr){AST_IF, span, .branch = {condition, then, otherwise}});
}

AstExpr *ast_if_let(Parser *parser, Span span, AstPattern *pattern, AstExpr *subject, AstExpr *then,
                    AstExpr *otherwise) {
    AstExpr match = {AST_MATCH, span, .match.subject = subject};
    AstPattern *anything = ast_pattern(parser, (AstPattern){AST_PATTERN_WILDCARD, .span = pattern->span});
    if (!otherwise)
        otherwise = ast_expr(parser, (AstExpr){AST_BLOCK, .span = span});
    list_push(parser->arena, &match.match.arms, (AstArm){pattern, NULL, then});
    list_push(parser->arena, &match.match.arms, (AstArm){anything, NULL, otherwise});
    return ast_expr(parser, match);
}

AstExpr *ast_loop(Parser *parser, Span span, AstExprKind kind, AstPattern *pattern, AstExpr *head, AstExpr *body) {
    return ast_expr(parser, (AstExpr){kind, span, .loop = {.pattern = pattern, .head = head, .body = body}});
}

AstExpr *ast_while_let(Parser *parser, Span span, AstPattern *pattern, AstExpr *subject, AstExpr *body) {
    AstExpr *leave = ast_expr(parser, (AstExpr){AST_BREAK, .span = pattern->span});
    AstExpr *match = ast_if_let(parser, span, pattern, subject, body, leave);
    return ast_loop(parser, span, AST_LOOP, NULL, NULL,
                    ast_expr(parser, (AstExpr){AST_BLOCK, span, .block.result = match}));
}

AstExpr *ast_let(Parser *parser, Span span, AstExprKind kind, AstPattern *pattern, AstType *type, AstExpr *value) {
    return ast_expr(parser, (AstExpr){kind, span, .let = {.pattern = pattern, .type = type, .value = value}});
}

AstExpr *ast_block_add(Parser *parser, AstExpr *block, AstExpr *last) {
    if (block->block.result)
        list_push(parser->arena, &block->block.statements, block->block.result);
    block->block.result = last;
    return block;
}

// ---- Items

AstParam ast_self_param(Parser *parser, Span span, bool is_reference, bool is_mutable) {
    AstPath *path = ast_path(parser, (AstSegment){parser_name(parser, "Self"), .span = span});
    AstType *type = ast_type(parser, (AstType){AST_TYPE_PATH, span, .path = path});
    if (is_reference)
        type = ast_type(parser, (AstType){AST_TYPE_REF, span, .is_mutable = is_mutable, .element = type});
    return (AstParam){span, ast_binding(parser, span, parser_name(parser, "self"), is_mutable && !is_reference), type};
}

AstVariant ast_variant_add(Parser *parser, AstVariant variant, AstField field) {
    if (!field.name)
        field.name = parser_name(parser, arena_format(&parser->scratch, "%u", variant.fields.count));
    list_push(parser->arena, &variant.fields, field);
    return variant;
}

AstItem *ast_item(Parser *parser, AstItem item) {
    return arena_copy(parser->arena, &item, sizeof item);
}

AstItem *ast_function(Parser *parser, AstItem *signature, FunctionKind kind, AstSegment name, AstGenerics generics) {
    signature->function_kind = kind;
    signature->name = name.name;
    signature->span = name.span;
    signature->generics = generics;
    signature->has_self =
        signature->params.count && signature->params.items[0].pattern->name == parser_name(parser, "self");
    return signature;
}

AstItem *ast_struct(Parser *parser, AstSegment name, AstGenerics generics, AstVariant body) {
    AstItem *item =
        ast_item(parser, (AstItem){ITEM_STRUCT, .name = name.name, .span = name.span, .generics = generics});
    body.name = name.name;
    body.span = name.span;
    list_push(parser->arena, &item->variants, body);
    return item;
}

AstPath *ast_trait_of_impl(Parser *parser, const AstType *written) {
    if (written->kind != AST_TYPE_PATH)
        parser_error(parser, written->span, "expected a trait before `for`");
    return written->path;
}

AstItem *ast_decorate(Parser *parser, AstItem *item, Span prefix, AstAttributes attributes, Visibility visibility) {
    item->doc = parser_doc(parser, prefix.begin, item->span.begin);
    item->attributes = attributes;
    item->visibility = visibility;
    parser_drop_tokens(parser);
    return item;
}
