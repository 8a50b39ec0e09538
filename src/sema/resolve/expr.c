// Walks types and expressions, opening a scope for each block, arm and loop, and finding the loop of each jump.
#include "sema/resolve/resolver.h"

void resolve_types(Resolver *resolver, AstTypes types) {
    FOR_EACH (type, types)
        resolve_type(resolver, *type);
}

void resolve_type(Resolver *resolver, AstType *type) {
    if (!type)
        return;
    resolve_path(resolver, type->path);
    resolve_type(resolver, type->element);
    resolve_constant(resolver, type->value, "a type");
    resolve_types(resolver, type->members);
}

static void resolve_enclosed(Resolver *resolver, AstExpr *expr, Enclosure enclosure) {
    enclosure.outer = resolver->enclosure;
    resolver->enclosure = &enclosure;
    resolve_expr(resolver, expr);
    resolver->enclosure = enclosure.outer;
}

void resolve_constant(Resolver *resolver, AstExpr *expr, const char *what) {
    resolve_enclosed(resolver, expr, (Enclosure){.barrier = what});
}

static void resolve_exprs(Resolver *resolver, AstExprs exprs) {
    FOR_EACH (expr, exprs)
        resolve_expr(resolver, *expr);
}

static void resolve_call(Resolver *resolver, const AstExpr *expr) {
    resolve_exprs(resolver, expr->call.shape);
    resolve_expr(resolver, expr->call.callee);
    if (expr->call.member)
        resolve_types(resolver, expr->call.member->args);
    resolve_exprs(resolver, expr->call.args);
}

static void resolve_record(Resolver *resolver, const AstExpr *expr) {
    resolve_path(resolver, expr->record.path);
    FOR_EACH (field, expr->record.fields)
        resolve_expr(resolver, field->value);
    resolve_expr(resolver, expr->record.base);
}

static void resolve_closure(Resolver *resolver, AstClosure *closure) {
    uint32_t outer = resolver->local_stack.count;
    FOR_EACH (param, closure->params)
        resolve_type(resolver, param->type);
    resolve_type(resolver, closure->result);
    OpenClosure open = {.ast = closure, .outer = resolver->closure};
    resolver->closure = &open;
    closure->first_slot = resolver->item->slot_count;
    resolve_params(resolver, closure->params, BIND_VARIABLE);
    resolve_enclosed(resolver, closure->body, (Enclosure){.barrier = "a closure", .is_closure = true});
    closure->slot_count = resolver->item->slot_count - closure->first_slot;
    resolver->closure = open.outer;
    locals_close(resolver, outer);
}

static void resolve_block(Resolver *resolver, const AstExpr *expr) {
    uint32_t outer = resolver->local_stack.count;
    resolve_exprs(resolver, expr->block.statements);
    resolve_expr(resolver, expr->block.result);
    locals_close(resolver, outer);
}

static void resolve_if(Resolver *resolver, const AstExpr *expr) {
    resolve_expr(resolver, expr->branch.condition);
    resolve_expr(resolver, expr->branch.then);
    resolve_expr(resolver, expr->branch.otherwise);
}

static void resolve_match(Resolver *resolver, const AstExpr *expr) {
    resolve_expr(resolver, expr->match.subject);
    uint32_t outer = resolver->local_stack.count;
    FOR_EACH (arm, expr->match.arms) {
        resolve_pattern(resolver, arm->pattern, BIND_ARM);
        resolve_expr(resolver, arm->guard);
        resolve_expr(resolver, arm->body);
        locals_close(resolver, outer);
    }
}

// A jump in a `while` condition belongs to that loop; one in a `for`'s range, to the loop around it.
static void resolve_loop(Resolver *resolver, AstExpr *expr) {
    uint32_t outer = resolver->local_stack.count;
    resolve_attributes(resolver, &expr->loop.attributes, expr->kind == AST_FOR ? ON_FOR | ON_LOOP : ON_LOOP);
    if (expr->kind == AST_FOR) {
        resolve_expr(resolver, expr->loop.head);
        resolve_pattern(resolver, expr->loop.pattern, BIND_VARIABLE);
    } else {
        resolve_enclosed(resolver, expr->loop.head, (Enclosure){.loop = expr});
    }
    resolve_enclosed(resolver, expr->loop.body, (Enclosure){.loop = expr});
    locals_close(resolver, outer);
}

static void report_loopless(Resolver *resolver, const AstExpr *expr, const char *keyword) {
    if (!expr->jump.label) {
        diag_error(resolver->diags, expr->span, "`%s` is not inside a loop", keyword);
        return;
    }
    Suggestion suggestion = {.wanted = expr->jump.label};
    for (const Enclosure *around = resolver->enclosure; around; around = around->outer)
        if (around->loop && around->loop->loop.label)
            suggestion_offer(&suggestion, around->loop->loop.label);
    diag_error(resolver->diags, expr->span, "no loop around this `%s` has the label `'%s`%s", keyword, expr->jump.label,
               suggestion_text(resolver->arena, &suggestion));
}

static bool is_target(const AstExpr *jump, const Enclosure *around) {
    if (jump->kind == AST_RETURN)
        return around->is_closure;
    return around->loop && (!jump->jump.label || jump->jump.label == around->loop->loop.label);
}

static void resolve_jump(Resolver *resolver, AstExpr *expr, const char *keyword) {
    resolve_expr(resolver, expr->jump.value);
    const char *barrier = NULL;
    const Enclosure *around = resolver->enclosure;
    for (; around && !is_target(expr, around); around = around->outer)
        barrier = barrier ? barrier : around->barrier;
    if (!around && expr->kind != AST_RETURN)
        report_loopless(resolver, expr, keyword);
    else if (barrier)
        diag_error(resolver->diags, expr->span, "`%s` cannot leave %s", keyword, barrier);
    else if (around)
        expr->jump.loop = around->loop;
}

// The value comes first: in `let x = x + 1` it sees the earlier `x`.
static void resolve_declaration(Resolver *resolver, AstExpr *expr) {
    bool is_constant = expr->kind == AST_CONST;
    resolve_attributes(resolver, &expr->let.attributes, expr->kind == AST_SHARED ? ON_SHARED : ON_OTHER);
    resolve_type(resolver, expr->let.type);
    if (is_constant)
        resolve_constant(resolver, expr->let.value, "a constant");
    else
        resolve_expr(resolver, expr->let.value);
    resolve_pattern(resolver, expr->let.pattern, is_constant ? BIND_CONSTANT : BIND_VARIABLE);
    index_declaration(resolver->package->index, expr->let.pattern,
                      (Declaration){expr->let.type, expr->let.value, resolver->item});
}

static void declare_lost_locals(Resolver *resolver, Names names) {
    FOR_EACH (name, names)
        local_declare(resolver, (Symbol){SYMBOL_LOCAL, .name = *name})->is_poisoned = true;
}

void resolve_expr(Resolver *resolver, AstExpr *expr) {
    if (!expr)
        return;
    if (expr->kind == AST_FIELD || expr->kind == AST_METHOD)
        index_member_use(resolver->package->index, expr, resolver->item);
    switch (expr->kind) {
    case AST_INT:
    case AST_FLOAT:
    case AST_BOOL:
    case AST_STRING:
        break;
    case AST_PATH:
        resolve_path(resolver, expr->path);
        break;
    case AST_UNARY:
    case AST_DEREF:
    case AST_BORROW:
    case AST_BINARY:
    case AST_ASSIGN:
    case AST_RANGE:
    case AST_INDEX:
    case AST_FIELD:
    case AST_REPEAT:
        resolve_expr(resolver, expr->left);
        resolve_expr(resolver, expr->right);
        break;
    case AST_CAST:
        resolve_expr(resolver, expr->left);
        resolve_type(resolver, expr->type);
        break;
    case AST_CALL:
    case AST_METHOD:
    case AST_LAUNCH:
        resolve_call(resolver, expr);
        break;
    case AST_TUPLE:
    case AST_ARRAY:
        resolve_exprs(resolver, expr->items);
        break;
    case AST_STRUCT:
        resolve_record(resolver, expr);
        break;
    case AST_CLOSURE:
        resolve_closure(resolver, expr->closure);
        break;
    case AST_BLOCK:
        resolve_block(resolver, expr);
        break;
    case AST_COMPTIME:
        resolve_constant(resolver, expr->left, "a comptime block");
        break;
    case AST_IF:
        resolve_if(resolver, expr);
        break;
    case AST_MATCH:
        resolve_match(resolver, expr);
        break;
    case AST_WHILE:
    case AST_LOOP:
    case AST_FOR:
        resolve_loop(resolver, expr);
        break;
    case AST_BREAK:
        resolve_jump(resolver, expr, "break");
        break;
    case AST_CONTINUE:
        resolve_jump(resolver, expr, "continue");
        break;
    case AST_RETURN:
        resolve_jump(resolver, expr, "return");
        break;
    case AST_LET:
    case AST_CONST:
    case AST_SHARED:
        resolve_declaration(resolver, expr);
        break;
    case AST_ERROR:
        declare_lost_locals(resolver, expr->names);
        break;
    }
}
