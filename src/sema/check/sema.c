// Checking one target's program: the roots, then every instance that they need.
//
// The roots are the exports, and whatever has no generics in the user's own modules.
#include "sema/analysis/analysis.h"
#include "sema/check/checker.h"

enum { SUSPECT_DEPTH = 12 };

static void add_export(Checker *c, const AstItem *item, Function *function) {
    if (!function)
        return;
    if (function->kind == FUNCTION_PLAIN)
        report(c, item->span, "`%s` is a plain fn; only a kernel or a host fn can be exported", function->name);
    else if (function->kind == FUNCTION_HOST && !type_is_unit(function->result) && !function->has_errors)
        report(c, item->span, "an exported host fn cannot return a value: its stub returns a status");
    for (uint32_t i = 0; i < function->param_count; i++)
        if (function->locals.items[i]->type->has_text)
            report(c, function->locals.items[i]->span, "C cannot pass a `str`; make it a comptime parameter");
    if (item->module == c->sema->root)
        list_push(c->sema->arena, &c->sema->program->exports,
                  (Export){item->name, item->span, item->doc ? item->doc : function->item->doc, function});
}

static void check_export(Checker *c, const AstItem *item) {
    Span span = item->value->span;
    Named named = resolve_named(c, item->value->path);
    if (named.kind == NAMES_FUNCTION) {
        if (prepare_callee(c, &named.function, span))
            add_export(c, item, function_instance(c, named.function, span));
    } else if (named.kind == NAMES_VARIANT || !is_error(named.value)) {
        report(c, span, "only a kernel or a host fn can be exported");
    }
}

// `env` has no generics.
static void check_plain_item(Checker *c, Env env) {
    const AstItem *item = env.item;
    Builtin unused;
    Checker inner = checker_in(c, env, (Span){0});
    if (builtin_of(item, &unused) || (missing_capability(c->sema, item) && !item->is_exported))
        return;
    if (item->is_exported && item->kind == ITEM_FUNCTION && prepare_callee(c, &env, item->span))
        add_export(c, item, function_instance(c, env, item->span));
    else if (item->kind == ITEM_FUNCTION)
        function_instance(c, env, item->span);
    else if (item->kind == ITEM_CONST && item->type)
        const_instance(c, env, item->span);
    else if (item->kind == ITEM_ALIAS)
        concrete(&inner, check_type(&inner, item->type), item->span);
    else if (item->kind == ITEM_STRUCT || item->kind == ITEM_ENUM)
        complete_type(c, type_of_item(c->sema, env), item->span);
    else if (item->kind == ITEM_EXPORT)
        check_export(c, item);
    else if (item->kind == ITEM_COMPTIME)
        comptime_value(c, check_expr(c, item->value, NULL));
}

static void check_members(Checker *c, const AstItem *impl) {
    const Type *header = concrete(c, impl_header(c, c->env), impl->type->span);
    if (header->kind == TYPE_ERROR)
        return;
    Env outer = {impl, header->args.items[0], NULL};
    FOR_EACH (member, impl->members)
        if ((*member)->generics.count == 0)
            check_plain_item(c, env_new(c, *member, &outer));
}

static void check_item(Sema *sema, const AstItem *item) {
    if (item->kind != ITEM_IMPL && item->generics.count)
        return;
    Checker c = {.sema = sema};
    init_instance(sema, sema->top, env_new(&c, item, NULL));
    c = enter_instance(sema, sema->top);
    if (item->kind == ITEM_IMPL)
        check_impl(&c, item);
    else
        check_plain_item(&c, c.env);
    if (item->kind == ITEM_IMPL && item->generics.count == 0)
        check_members(&c, item);
    leave_instance(&c, NULL);
}

static void index_module(Sema *sema, const Module *module) {
    value_of_text(sema, module->file->stable_path);
    FOR_EACH (item, module->items) {
        if ((*item)->kind == ITEM_IMPL)
            index_impl(sema, *item);
        else if ((*item)->kind == ITEM_TRAIT)
            index_operators(sema, *item);
    }
}

static bool should_go_on(const Sema *sema) {
    return sema->diags->error_count < MAX_ERRORS && !sema->has_given_up;
}

// Instances that each make several more would multiply for long before any was too deep. So from a depth that few
// programs reach, the newest is checked first.
static void check_deep_instances(Sema *sema) {
    const Functions *functions = &sema->program->functions;
    while (should_go_on(sema)) {
        Instance *newest = (Instance *)functions->items[functions->count - 1];
        if (newest->state != INSTANCE_WAITING || newest->depth < SUSPECT_DEPTH)
            return;
        check_function(sema, &newest->function, (Span){0});
    }
}

// Bodies are checked as soon as a root needs them, so that errors come in the order of the source.
static void check_module(Sema *sema, const Module *module, uint32_t *next_function) {
    const Functions *functions = &sema->program->functions;
    FOR_EACH (item, module->items) {
        if (should_go_on(sema))
            check_item(sema, *item);
        for (; *next_function < functions->count && should_go_on(sema); ++*next_function) {
            check_function(sema, functions->items[*next_function], (Span){0});
            check_deep_instances(sema);
        }
    }
}

static size_t allowance_for(const Package *package) {
    size_t bytes = 0;
    FOR_EACH (module, package->modules)
        bytes += (*module)->file->size;
    return 1 + bytes / SOURCE_BYTES_PER_ALLOWANCE;
}

Program *sema_check(const Package *package, const TargetFacts *target, const SemaOptions *options, Diags *diags) {
    Program *program = NEW(diags->arena, Program);
    *program = (Program){.target = target, .sources = diags->sources};
    if (package->index) {
        program->index = NEW(diags->arena, Index);
        *program->index = (Index){diags->arena, package->index->file, .probe = package->index->probe};
    }
    Sema sema = {.arena = diags->arena, .diags = diags, .options = options, .program = program, .root = package->root};
    sema.top = NEW(sema.arena, Instance);
    sema.allowance = allowance_for(package);
    sema.errors_trailed = diags->error_count;
    sema.comptime = comptime_new(&(ComptimeHost){diags, program, options->comptime_steps, check_function, &sema});
    types_init(&sema);
    FOR_EACH (module, package->modules)
        index_module(&sema, *module);
    uint32_t next_function = 0;
    FOR_EACH (module, package->modules)
        if (*module == package->root || !(*module)->file->is_stdlib)
            check_module(&sema, *module, &next_function);
    comptime_free(sema.comptime);
    analyze_program(program, diags);
    return program;
}
