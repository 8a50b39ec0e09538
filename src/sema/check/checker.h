// The checker: from the syntax tree to the typed tree, one instance at a time.
//
// A body is read once, top to bottom, with its generics known. What is not known yet, above all a literal's type, is a
// type variable, and a node that depends on one keeps a Pending. Settling resolves those: at the end of the body, or
// earlier for an expression whose value is needed. Operators over constants fold through the comptime interpreter.
//
// A mistake is reported once and gives the error type, about which everything else stays silent.
#pragma once

#include "sema/comptime/comptime.h"
#include "sema/index.h"
#include "sema/sema.h"
#include "support/map.h"
#include "support/suggestion.h"

enum {
    MAX_INSTANCE_DEPTH = 128,
    MAX_INSTANCES = 200000,
    DEEP_INSTANCE = 32,
    MAX_DEEP_INSTANCES = 10000, // stops a generic that branches for ever, long before MAX_INSTANCES would
    MAX_REFERRED_TYPES = 10000,
    MAX_TYPE_WEIGHT = 1024,
    MAX_TYPE_NESTING = 2048, // through aliases and defaults
    MAX_MEMORY_MIB = 512,
    TRIAL_MEMORY_MIB = 64, // in place of the first MAX_MEMORY_MIB
    SOURCE_BYTES_PER_ALLOWANCE = 4 << 20,
    MAX_UNROLLED = 65536, // iterations in one instance
    MAX_LANES = 256,
    MAX_ERRORS = 100,
};
#define MAX_TYPE_BYTES (UINT64_C(1) << 30)

typedef struct Checker Checker;
typedef struct Closure Closure;
typedef struct Deferred Deferred;
typedef struct Loop Loop;
typedef struct Coverage Coverage;
typedef LIST(Closure *) Closures;

// An item with its generics given: those of its impl or trait first, then its own.
typedef struct {
    const AstItem *item;
    const Type *self;
    const Type **args;
} Env;

struct Pending {
    Env callee;         // of a call
    const char *digits; // of a float literal
    Expr *guess;        // what the node would be if its open literals took their default types
    bool is_exact;      // an integer whose type is still open has this value
    __int128 exact;
};

typedef enum { INSTANCE_WAITING, INSTANCE_CHECKING, INSTANCE_DONE } InstanceState;

// A function or a constant for one set of generic arguments, and what checking it leaves for the end.
typedef struct {
    Function function;
    Env env;
    InstanceState state;
    const Value *constant;
    uint32_t depth, unrolled;
    LIST(Deferred *) deferred;
    Exprs peeked, unsettled;
    Types divided; // the open types of integer literals that the statements under way divide
    LIST(Coverage *) matches;
    Closures closures, waiting; // those written in it; and of them, those whose bodies may be still to check
} Instance;

typedef struct {
    Arena *arena;
    Diags *diags;
    const SemaOptions *options;
    const Module *root;
    Program *program;
    Comptime *comptime;
    Map types, values, texts, instances, impls, conformances, operators, aliases, function_values;
    const Type *error, *never, *unit, *scalars[PRIMITIVE_STR + 1];
    const Value *unit_value;
    Expr *implied_unit;
    size_t allowance;  // multiplies the limits on instances and memory, which are for runaways, not for long sources
    Types unlaid;      // met behind a reference while another type was being laid out
    Instance *top;     // in which each top-level item is checked in turn
    Instance *current; // whose trail follows a new error
    uint32_t errors_trailed, instance_count, deep_count, nesting, layout_depth, bound_depth, type_depth;
    const AstItem *runaway; // the last whose instances nested too deep
    bool has_given_up;      // past a limit, after which every expression and type is an error
} Sema;

// What a local name stands for.
typedef struct {
    Local *local;
    bool is_captured; // `local` refers to a closure's copy, or with `&mut` to a `shared` variable
    Expr *constant;
    uint32_t declared_at; // of a constant that a pattern binds
    bool is_untyped;      // an unrolled loop's variable: `integer`, typed at each use
    __int128 integer;
} Binding;

// Where checking stands: in an instance's body, or in another item's signature on its behalf.
struct Checker {
    Sema *sema;
    Instance *instance;
    Env env;
    Span origin; // the use that led into another item
    Binding *bindings;
    Closure *closure; // the innermost whose body this is, or NULL
    Expr *body;       // the block that `return` leaves
    Loop *loop;
    bool is_checked, is_comptime;
    bool is_naming_value; // the path being resolved stands in an expression, where defaults yield to inference
    bool is_blocked;      // the type being resolved needs a generic that is not inferred yet
};

#define PRIMITIVE(c, name) ((c)->sema->scalars[PRIMITIVE_##name])
#define INDEX(c) ((c)->sema->program->index)
#define TEXT(c, type) type_text((c)->sema->arena, type)

// ---- report.c

// Both give an expression of the error type; `poison` is for a mistake that was reported already.
Expr *report(Checker *c, Span span, const char *format, ...) __attribute__((format(printf, 3, 4)));
Expr *poison(Checker *c, Span span);
// Reports, and is false.
#define refuse(...) (report(__VA_ARGS__), false)
Expr *report_mismatch(Checker *c, Span span, const Type *expected, const Type *found);
// For generic arguments past the `count` that `name` takes.
Expr *report_extra_generics(Checker *c, Name name, AstTypes given, uint32_t count);
// False once the checker has given up, as it does here if it has used too much memory.
bool may_go_on(Checker *c, Span span);
// Ends the errors so far with the current instance's trail.
void flush_trail(Sema *sema);

// ---- intern.c

void types_init(Sema *sema);
// These give the error type if an argument is one.
const Type *type_with_args(Sema *sema, const Type *shape, const Type *const *args, uint32_t count);
const Type *type_tuple(Sema *sema, const Type *const *members, uint32_t count);
const Type *type_around(Sema *sema, TypeKind kind, const Type *element);
const Type *type_sequence(Sema *sema, TypeKind kind, const Type *element, const Type *length);
const Type *type_ref(Sema *sema, const Type *element, bool is_mutable);
const Type *type_of_item(Sema *sema, Env env);
const Type *type_of_value(Sema *sema, const Value *value);
// An integer generic argument. Its type is left out, so that `N: u32` can be an array's length.
const Type *type_of_integer(Sema *sema, __int128 integer);
const Value *value_intern(Sema *sema, const Type *type, const void *bytes);
const Value *value_of_integer(Sema *sema, const Type *type, __int128 integer);
const Value *value_of_text(Sema *sema, const char *text);
bool integer_fits(const Type *type, __int128 integer);

// ---- layout.c

// Lays out a concrete type and those it refers to. False if it is wrong, which is reported once.
bool complete_type(Checker *c, const Type *type, Span span);
const Type *field_type(Checker *c, const Type *type, uint32_t variant, uint32_t field, Span span);

// ---- infer.c

const Type *new_variable(Checker *c, VariableKind may_be);
const Type *replace_bound_variables(Checker *c, const Type *type);

static inline const Type *resolved(Checker *c, const Type *type) {
    return type->has_variable ? replace_bound_variables(c, type) : type;
}

static inline const Type *type_of(Checker *c, Expr *expr) {
    return expr->type = resolved(c, expr->type);
}

// Whether two types have arguments, and could differ in those alone.
bool type_same_shape(const Type *a, const Type *b);
bool unify(Checker *c, const Type *a, const Type *b);
// Whether a variable of that kind could become `type`.
bool admits(VariableKind may_be, const Type *type);
// Whether `type` is an integer; a literal's open type is held to that.
bool narrow_to_integer(Checker *c, const Type *type);
// If nothing else decides the open type of a float literal, it becomes `f64`.
void widen_default(Checker *c, const Type *type);
// Only its own statement can make a division of integer literals a float's: at its end, those from `first` on are
// integers if they are still open.
void note_division(Checker *c, const Type *type);
void settle_divisions(Checker *c, uint32_t first);
// Gives a variable that is still open its generic's default, if it has one.
void apply_fallback(Checker *c, const Type *type);
// Whether the outermost part of the type can be made known now, which this does.
bool can_infer(Checker *c, const Type *variable);
// The outermost part of the type, or all of it, made known now: literals take their default types.
const Type *known(Checker *c, const Type *type, Span span);
const Type *concrete(Checker *c, const Type *type, Span span);
// With each literal's open type replaced by its default. Nothing is bound.
const Type *defaulted(Checker *c, const Type *type);
// A variable for a type, or a value of type `wanted`, to be resolved once more of the generics are inferred.
const Type *defer(Checker *c, const AstType *type, const AstExpr *value, const Type *wanted);
void retry_deferred(Checker *c, uint32_t first);
void finish_deferred(Checker *c);

// ---- literals.c

Expr *untyped_integer(Checker *c, Span span, __int128 integer, const Type *expected);
Expr *check_literal(Checker *c, const AstExpr *ast, const Type *expected);
// For a literal whose type is known by now. NULL if it does not fit, which is reported.
const Value *literal_value(Checker *c, const Expr *literal);

// ---- constant.c

Expr *constant(Checker *c, Span span, const Value *value);
Expr *integer_constant(Checker *c, Span span, const Type *type, __int128 integer);
// Marks an operator over comptime operands as comptime, and computes it if their types are known.
Expr *fold(Checker *c, Expr *expr);
// Resolves everything pending in `expr`. False if it holds an error.
bool settle(Checker *c, Expr *expr);
// For where a constant is required. NULL or false after an error.
const Value *comptime_value(Checker *c, Expr *expr);

// ---- peek.c

// The exact value of integer arithmetic over literals. False, with no report, for anything else.
bool peek(Checker *c, Expr *expr, __int128 *result);
// Of an integer or a bool. Leaves the type of bare literals open.
bool comptime_integer(Checker *c, Expr *expr, __int128 *result);
void verify_peeked(Checker *c);

// ---- env.c

uint32_t generic_count(const AstItem *item);
const AstGeneric *generic_at(const AstItem *item, uint32_t index);
Types env_args(Env env);
// Equal for equal arguments; it has a variable if any of them has.
const Type *env_key(Checker *c, Env env);
// Self and the arguments of `outer`, an impl or trait, with those of `item` still to be bound.
Env env_new(Checker *c, const AstItem *item, const Env *outer);
Env env_of_type(const Type *type);
Checker checker_in(const Checker *c, Env env, Span use);
// Gives `c` its bindings now, so that its copies share them.
void prepare_bindings(Checker *c);
Binding *binding_of(Checker *c, const Symbol *symbol);
// Binds the item's own generics to what `segment` gives, which may be NULL; the rest get their defaults, or variables.
void bind_generics(Checker *c, Env *env, const AstSegment *segment, bool use_defaults, Span span);
Expr *generic_value(Checker *c, uint32_t index, Span span);
bool make_concrete(Checker *c, Env *env, Span span);

// ---- type_syntax.c

const Type *check_type(Checker *c, const AstType *ast);
const Type *resolve_value(Checker *c, const AstExpr *ast, const Type *wanted);
const Type *resolve_argument(Checker *c, const AstType *ast, const Type *value_type);
// The type that the path's segments before `end` name.
const Type *resolve_path_type(Checker *c, const AstPath *path, uint32_t end);
// The member that segment `index` names, with its generics bound. `owner` is the type before it, or NULL for a trait.
bool resolve_member(Checker *c, const AstPath *path, uint32_t index, const Type *owner, Env *member);
// Whether the segment before `index` names a trait.
bool path_has_trait(const AstPath *path, uint32_t index);
bool resolve_trait(Checker *c, const AstPath *path, const Type *self, Env *trait);
const Type *associated_type(Checker *c, Env member, Span span);

// ---- impls.c, members.c, conformance.c

typedef struct {
    const AstItem *item, *trait;
    const Type *header; // Self and the trait's arguments, as a tuple with placeholders
} Impl;

typedef LIST(Impl *) Impls;
typedef enum { MATCH_NO, MATCH_MAYBE, MATCH_YES } Match;

void index_impl(Sema *sema, const AstItem *item);
// The impls of a trait, with a member of a name, or for NULL all, that might apply to `type`. `bucket` is 0 or 1.
Impls impls_for(Sema *sema, const void *trait_or_name, const Type *type, unsigned bucket);
// `trait_args` may be NULL. On a match, `env` is the impl's.
Match match_impl(Checker *c, Impl *impl, const Type *self, const Type *const *trait_args, Env *env);
// Infers what follows from `impl` being the one that applies.
void adopt_impl(Checker *c, const Impl *impl, const Env *env, const Type *const *trait_args);
// MATCH_YES when exactly one impl of `trait` can apply to Self and the arguments of `env`; `impl` is then its.
Match select_impl(Checker *c, const AstItem *trait, Env env, Env *impl);
// Self and the trait's arguments, as a tuple, for the impl and generics in `env`.
const Type *impl_header(Checker *c, Env env);
// Lets the bounds of `env` tell what the closures and functions among its arguments take and give, and the reverse.
void infer_from_callables(Checker *c, Env env);
// Lets the bounds of a callee tell what its literal arguments are.
void narrow_by_bounds(Checker *c, Env env);
bool check_bounds(Checker *c, Env env, Span span);
bool require_trait(Checker *c, const AstItem *trait, Env env, Span span);
// `bound` stands in the item that `owner` is in. One that names no trait was reported already, and passes.
bool require_bound(Checker *c, Checker *owner, const AstPath *bound, const Type *self, Span span);
// For before `env` is concrete: the `Fn` bounds alone, of the arguments that are known.
bool check_signatures(Checker *c, Env env, Span span);
const AstItem *member_named(const AstItem *container, Name name);

// False, with no report, if `type` has none of that name.
bool find_member(Checker *c, const Type *type, const AstSegment *name, Env *member);
// Whether the bounds of the item being checked promise `type` a member of that name.
bool bounds_give_member(Checker *c, const Type *type, Name name);
void suggest_member(Checker *c, const Type *type, Suggestion *suggestion);
// Gives the index the members of `type` as candidates; after a dot, its fields and methods.
void offer_members(Checker *c, const Type *type, bool is_after_dot);
// From a trait's member to the one that its impl gives. Sets `is_blocked` while several impls may apply.
bool dispatch(Checker *c, Env *member, Span span);
void index_operators(Sema *sema, const AstItem *trait);
// `right` is the type of a binary operator's right operand, or NULL.
bool find_operator(Checker *c, const char *text, const Type *self, const Type *right, Span span, Env *function);

bool member_has_default(const AstItem *member);
bool members_agree(const AstItem *given, const AstItem *declared);
void check_impl(Checker *c, const AstItem *impl);
void check_signature_conforms(Checker *c);

// ---- instance.c

void init_instance(Sema *sema, Instance *instance, Env env);
Checker enter_instance(Sema *sema, Instance *instance);
void leave_instance(Checker *c, Instance *outer);
// `env` is concrete. NULL after an error.
Function *function_instance(Checker *c, Env env, Span use);
Expr *const_instance(Checker *c, Env env, Span use);
bool check_function(void *sema, Function *function, Span use);
void declare_param(Checker *c, const AstPattern *pattern, const Type *type);
// The parameters from `first` on are the patterns' values.
void bind_params(Checker *c, AstParams params, uint32_t first);
// Once its body is settled: completes its locals and its list of operations.
void finish_function(Checker *c, Function *function);
// The first capability that `item` needs and the target lacks, or NULL.
const char *missing_capability(const Sema *sema, const AstItem *item);

// ---- callable.c, closures.c

// The item of a callable type. That type's arguments are its parameters as a tuple, its result, and then for a
// function the key of its generics, and for a closure the type of each field.
typedef struct {
    AstItem item;
    const AstItem *function; // or else
    Closure *closure;
    LIST(Name) fields;
} Callable;

enum { CALLABLE_PARAMS, CALLABLE_RESULT, CALLABLE_REST };

// A closure's body is a function of its own, but is inferred together with the instance that it is written in.
struct Closure {
    Instance instance; // only its function is used
    Checker site;
    const AstExpr *ast;
    const Type *type;
    Binding *seen; // what each captured name stood for at the site
    Exprs values;  // of its fields
    bool is_waiting, may_use_host;
    Span host_use; // the first, which makes it a host fn
};

static inline const Callable *callable_of(const Type *type) {
    return (const Callable *)type->item;
}

Callable *new_callable(Checker *c, const char *name, Span span);
const Type *type_of_callable(Checker *c, const Callable *callable, Types args);
Expr *function_value(Checker *c, Env function, Span span);
Env function_of_value(Checker *c, const Type *type);
// The callable type that `type` is, or refers to; NULL if there is none.
const Type *find_callable(Checker *c, const Type *type);
// Whether a closure or a function whose signature is not all known is a part of `type`.
bool holds_open_callable(const Type *type);
// The parameters and the result as a pair: of a callable type, and of a bound in the item that `owner` is in.
const Type *signature_of(Checker *c, const Type *callable);
const Type *signature_of_bound(Checker *owner, const AstPath *bound);
// Infers from as much of the two as agrees. False if not all of them does.
bool unify_signatures(Checker *c, const Type *wanted, const Type *given);
bool require_signature(Checker *c, const Type *wanted, const Type *self, Span span);

Expr *check_closure(Checker *c, const AstExpr *ast, const Type *expected);
Expr *call_closure(Checker *c, Expr *callee, const AstExpr *ast);
// Checks the bodies of the closures whose parameters have types by now; and of all the rest too.
void check_ready_closures(Checker *c);
void check_waiting_closures(Checker *c);
// Makes its function whole. False if that has errors.
bool finish_closure(Closure *closure);

// The function that new locals belong to.
static inline Function *current_function(Checker *c) {
    return c->closure ? &c->closure->instance.function : &c->instance->function;
}

// ---- nodes.c: constructors of the typed tree

Expr *new_expr(Checker *c, ExprKind kind, Span span, const Type *type);
Expr *new_unary(Checker *c, ExprKind kind, Span span, const Type *type, Expr *operand);
Expr *new_binary(Checker *c, Operator op, Span span, const Type *type, Expr *left, Expr *right);
Expr *new_cast(Checker *c, Span span, const Type *type, Expr *operand);
Expr *new_field(Checker *c, Span span, Expr *base, uint32_t variant, uint32_t field);
Expr *new_index(Checker *c, Span span, const Type *type, Expr *base, Expr *index);
Expr *new_borrow(Checker *c, Expr *place, bool is_mutable);
Expr *new_builtin(Checker *c, BuiltinUse use, Span span, const Type *type, Expr *operand);
Expr *new_if(Checker *c, Span span, const Type *type, Expr *condition, Expr *then, Expr *otherwise);
Expr *new_exit(Checker *c, Span span, Expr *target, Expr *value);
Expr *new_assign(Checker *c, Operator op, Span span, Expr *place, Expr *value);
Expr *new_unit(Checker *c, Span span);
// One node for every `()` that nobody wrote and no message can be about.
Expr *implied_unit(Checker *c);
Expr *new_bool(Checker *c, Span span, bool value);
Expr *new_block(Checker *c, Span span);
// The value of `expr` at another span, and no longer a place.
Expr *as_value(Checker *c, Expr *expr, Span span);
void add_operand(Checker *c, Expr *expr, Expr *operand);
// Ends `block` with `result` and gives it its type; or gives `result` alone if the block would add nothing.
Expr *close_block(Checker *c, Expr *block, Expr *result);
Local *new_local(Checker *c, Name name, Span span, const Type *type);
Expr *read_local(Checker *c, Local *local, Span span);
Local *declare(Checker *c, Expr *block, Name name, Expr *value, bool is_mutable);
// An expression that can be used many times and keeps the value that `value` has now.
Expr *spill(Checker *c, Expr *block, Expr *value);
bool is_error(const Expr *expr);
bool diverges(Checker *c, Expr *expr);

// ---- expr.c, coerce.c

// `expected` is a hint, and may be NULL; `check_as` also converts the result to it.
Expr *check_expr(Checker *c, const AstExpr *ast, const Type *expected);
Expr *check_as(Checker *c, const AstExpr *ast, const Type *type);
Expr *check_integer(Checker *c, const AstExpr *ast, const char *what);
Expr *coerce(Checker *c, Expr *expr, const Type *type);
// `expr` as a `usize`, if `other` is one and no value can be lost.
Expr *widen_like(Checker *c, Expr *expr, Expr *other);
// Not to a slice or a tensor.
bool is_plain_reference(const Type *type);
Expr *dereference(Checker *c, Expr *reference);
// What the plain references around a value refer to.
Expr *look_through(Checker *c, Expr *expr);
Expr *array_as_slice(Checker *c, Expr *reference);

// ---- path.c

typedef enum { NAMES_VALUE, NAMES_FUNCTION, NAMES_VARIANT } NamedKind;

typedef struct {
    NamedKind kind;
    Expr *value; // also after an error
    Env function;
    const Type *type; // a struct or an enum
    uint32_t variant;
} Named;

Named resolve_named(Checker *c, const AstPath *path);
// The place of a binding that has a local.
Expr *read_binding(Checker *c, const Binding *binding, Span span);
Expr *check_path(Checker *c, const AstExpr *ast, const Type *expected);

// ---- operators.c, places.c, aggregates.c

Expr *check_unary(Checker *c, const AstExpr *ast, const Type *expected);
Expr *check_binary(Checker *c, const AstExpr *ast);
Expr *check_assign(Checker *c, const AstExpr *ast);
Expr *check_cast(Checker *c, const AstExpr *ast);
Expr *apply_binary(Checker *c, Operator op, Span span, Expr *left, Expr *right);

Expr *check_deref(Checker *c, const AstExpr *ast);
Expr *check_borrow(Checker *c, const AstExpr *ast);
Expr *check_field(Checker *c, const AstExpr *ast);
Expr *check_index(Checker *c, const AstExpr *ast);
bool is_writable(Checker *c, Expr *place);
// Reports why `place`, which `ast` wrote, cannot be the object of `verb`.
bool require_writable(Checker *c, const AstExpr *ast, Expr *place, const char *verb);
Expr *borrow_mutably(Checker *c, const AstExpr *ast, Expr *place);
// -1 after an error.
int find_field(Checker *c, const Type *type, uint32_t variant, Name name, Span span);

Expr *check_tuple(Checker *c, const AstExpr *ast, const Type *expected);
Expr *check_array(Checker *c, const AstExpr *ast, const Type *expected);
Expr *check_repeat(Checker *c, const AstExpr *ast, const Type *expected);
Expr *check_record(Checker *c, const AstExpr *ast, const Type *expected);
Expr *check_constructor(Checker *c, Named named, AstExprs args, Span span, const Type *expected);
bool require_shape(Checker *c, Named named, VariantShape shape, Span span);

// ---- calls.c, builtin_calls.c, builtin_answers.c, format.c

Expr *check_call(Checker *c, const AstExpr *ast, const Type *expected);
// Refuses a call with another number of arguments than `wanted`.
bool check_argument_count(Checker *c, const AstItem *callee, uint32_t wanted, uint32_t given, Span span);
Expr *check_method(Checker *c, const AstExpr *ast);
// Gives the index all that could follow a dot after a value of that type.
void offer_after_dot(Checker *c, const Type *receiver);
Expr *check_launch(Checker *c, const AstExpr *ast);
// Borrows an operand that the function takes by reference. `right` may be NULL.
Expr *call_operator(Checker *c, Env function, Span span, Expr *left, Expr *right);
bool finish_call(Checker *c, Expr *call);
// Makes `env` concrete, checks its bounds and needs, and moves from a trait's member to the impl's.
bool prepare_callee(Checker *c, Env *env, Span span);
// Refuses a host-only `item` outside a host fn.
bool check_where_used(Checker *c, const AstItem *item, Span span);
bool require_host(Checker *c, Span span, const char *what);

// Whether `item` is a built-in, asm or an intrinsic.
bool builtin_of(const AstItem *item, Builtin *id);
// The number in `#[builtin("name", number)]`, or -1.
int builtin_fixed_option(const AstItem *item);
// Replaces a call of a built-in that sema itself answers; NULL for any other.
Expr *answer_builtin(Checker *c, Builtin id, Env env, Expr *call);
// Turns `call` into the built-in that `env` declares.
bool finish_builtin(Checker *c, Builtin id, Env env, Expr *call);
Expr *check_formatted(Checker *c, Builtin id, const AstExpr *ast);

// ---- blocks.c, choices.c, loops.c, jumps.c

// The one type of several arms. It is NULL until an arm that finishes gives it.
Expr *join(Checker *c, const Type **type, Expr *arm);

struct Loop {
    const AstExpr *ast;
    Expr *exit, *next; // the blocks that `break` and `continue` leave
    const Type *type;
    Loop *outer;
};

Expr *check_block(Checker *c, const AstExpr *ast, const Type *expected);
Expr *check_comptime(Checker *c, const AstExpr *ast, const Type *expected);
Expr *check_if(Checker *c, const AstExpr *ast, const Type *expected);
Expr *check_logic(Checker *c, const AstExpr *ast);
Expr *check_match(Checker *c, const AstExpr *ast, const Type *expected);
Expr *check_jump(Checker *c, const AstExpr *ast);
// 0 or 1 for a comptime condition, else -1.
int decide(Checker *c, Expr *condition);

Expr *check_loop(Checker *c, const AstExpr *ast, const Type *expected);
Expr *check_for(Checker *c, const AstExpr *ast);

// ---- patterns.c, coverage.c

// What a pattern covers.
typedef struct Cover Cover;
typedef LIST(Cover *) Covers;

struct Cover {
    enum { COVER_ALL, COVER_VARIANT, COVER_RANGE, COVER_ANY_OF } kind;
    uint32_t variant;
    Covers members;
    Expr *low, *high; // either may be NULL
    bool is_inclusive;
};

typedef struct {
    const AstPattern *ast;
    Expr *value;
} Capture;

typedef LIST(Capture) Captures;

typedef struct {
    Expr *test; // a bool with no effects
    Cover *cover;
    Captures captures;
} Pattern;

// `subject` must be usable many times.
Pattern check_pattern(Checker *c, const AstPattern *ast, Expr *subject);
void bind_captures(Checker *c, Expr *block, Captures captures);
// For `let`, `for` and parameters, whose patterns must match every value.
void bind_pattern(Checker *c, Expr *block, const AstPattern *ast, Expr *value);

// Checked at the end of the body, when the types of literals are known.
void require_coverage(Checker *c, Span span, const Type *type, Covers covers, bool is_match);
void check_coverage(Checker *c);
