// What the parts of name resolution share.
//
// Loading a module parses it and declares its names, and resolves nothing. An import is followed when a lookup first
// meets it, so modules may import each other in any order. Items and bodies are then resolved one module at a time.
#pragma once

#include "sema/index.h"
#include "sema/resolve/resolve.h"
#include "support/suggestion.h"
#include "syntax/parse.h"

typedef enum { BINDING_PENDING, BINDING_IN_PROGRESS, BINDING_DONE } BindingState;

// An item, or one leaf of a `use`.
typedef struct Binding {
    Name name; // NULL for a glob
    Span span;
    Scope *owner;
    Visibility visibility;
    bool is_used;
    BindingState state;
    AstSegments path;     // of an import
    const Symbol *symbol; // stays NULL if the import fails
    Scope *source;        // where a glob takes its names from
    struct Binding *next; // with the same name
} Binding;

typedef LIST(Binding *) Bindings;

// The names of a module, or those that `use` can take from an enum or a trait.
struct Scope {
    Module *module;
    const AstItem *item; // the enum or trait, if there is no module
    Map names;           // Name -> Binding
    Bindings bindings, globs;
    bool has_tried_globs;
    bool is_incomplete; // names may be missing through an error that was reported already
    uint32_t last_search;

    const char *folder;       // holds the module's file
    const char *subfolder;    // holds its submodules
    Map siblings, submodules; // Name -> Symbol, filled on demand
    Map defined;              // Definition -> Symbol
    Map imported;             // AstItem -> Binding
};

typedef struct Local {
    Symbol symbol;
    bool is_used, is_constant;
    bool is_poisoned; // stands in for a name whose absence was reported
    uint32_t pattern; // which pattern declared it
    bool is_bound;    // by the alternative of that pattern that is being resolved
    struct Local *shadowed;
    void **slot;
} Local;

typedef LIST(Local *) Locals;

// What stands around an expression, for `break`, `continue` and `return` to look through.
typedef struct Enclosure {
    const AstExpr *loop;
    const char *barrier; // or something that no jump may leave
    bool is_closure;     // which `return` ends at
    const struct Enclosure *outer;
} Enclosure;

// A closure whose body is being resolved.
typedef struct OpenClosure {
    AstClosure *ast;
    Map captured; // Symbol -> Local
    struct OpenClosure *outer;
} OpenClosure;

typedef struct {
    Name name;
    const SourceFile *file;
    bool is_used;
} Definition;

typedef struct {
    AstItem *item;
    uint32_t definition;
} DefinedConstant;

typedef struct {
    const ResolveOptions *options;
    Arena *arena;
    SourceMap *sources;
    Diags *diags;
    Package *package;
    ParseContext syntax;
    Name self_name, self_type_name, std_name;
    bool has_lost_much; // to syntax errors

    Map files;        // real path -> Module
    Strings packages; // their folders: the stdlib's, then those of -I, then the root's
    const Symbol *std;
    Module *prelude;
    Scope *primitives;
    Map predefined;    // Name -> Symbol: what those two gave at the end of a path
    Map member_scopes; // AstItem -> Scope
    uint32_t search_count, import_depth;

    LIST(Definition) definitions;
    LIST(DefinedConstant) defined_constants;
    uint32_t visible_definitions; // a -D value sees only those before it

    // Where resolution is.
    Module *module;
    AstItem *item;
    const Enclosure *enclosure;
    OpenClosure *closure;
    Map locals; // Name -> Local; generics and `Self` are here too
    Locals local_stack, bound;
    uint32_t pattern_count;
    Locals watched; // those to warn of if they stay unused
} Resolver;

// Which of the things that may share a name is meant.
typedef enum {
    WANT_QUALIFIER, // before `::`: no function, constant or variable
    WANT_MEMBER,    // at the end of a path: no module
    WANT_ANY,       // at the end of an import
} Want;

// One segment of a path, and where it is sought.
typedef struct {
    Module *viewer;
    Scope *inside; // NULL for the first segment
    const AstSegment *segment;
    Want want;
} Lookup;

// A lookup's result. With no symbol and no flag set, there is no such name.
typedef struct {
    const Symbol *symbol;
    const Binding *hidden;  // a match that is private
    const Module *internal; // or one that only another package can name
    const Symbol *rival;    // another glob has a different meaning for the name
    bool is_poisoned;       // by an error that was reported already
    bool is_cyclic;         // an import of that name is waiting for this lookup
} Found;

// ---- load.c

void find_packages(Resolver *resolver);
// These two report a file that cannot be read.
bool load_prelude(Resolver *resolver);
Module *load_root(Resolver *resolver);
// These give NULL if there is no such file or folder.
const Symbol *load_sibling(Resolver *resolver, Scope *scope, const AstSegment *name);
const Symbol *load_submodule(Resolver *resolver, Scope *scope, const AstSegment *name);
Strings modules_in(Resolver *resolver, const char *folder); // their names

// ---- definition.c

bool definitions_parse(Resolver *resolver);
// The constant that -D gives the current module, or NULL.
const Symbol *definition_find(Resolver *resolver, Name name);
// Gives a top-level constant its value from -D, if there is one.
void definition_override(Resolver *resolver, AstItem *constant);
void definitions_resolve(Resolver *resolver);

// ---- scope.c

Symbol *symbol_new(Resolver *resolver, Symbol symbol);
bool symbol_is_item(const Symbol *symbol, AstItemKind kind);
bool symbols_agree(const Symbol *a, const Symbol *b);
bool symbol_suits(const Symbol *symbol, Want want);
const char *item_noun(const AstItem *item);
const char *symbol_noun(const Symbol *symbol);
void scope_bind(Resolver *resolver, Scope *scope, Binding binding);
void scope_declare_items(Resolver *resolver, Module *module);
Scope *scope_of_primitives(Resolver *resolver);
// What may follow `symbol::` in an import, or NULL.
Scope *scope_inside(Resolver *resolver, const Symbol *symbol);
// Searches a scope and its globs, as seen from the module `viewer`.
Found scope_find(Resolver *resolver, Scope *scope, const Module *viewer, Name name, Want want);
Found scope_find_own(Resolver *resolver, Scope *scope, const Module *viewer, Name name, Want want);
typedef void BindingVisitor(const Binding *binding, void *context);
// Visits every binding that `scope_find` could reach.
void scope_visit(Resolver *resolver, Scope *scope, const Module *viewer, BindingVisitor *visit, void *context);
void report_duplicate(Resolver *resolver, const char *what, Name name, Span span, Span earlier);

// ---- import.c

void import_declare(Resolver *resolver, Module *module, const AstItem *item);
void import_follow(Resolver *resolver, Binding *import);
void import_try_globs(Resolver *resolver, Scope *scope);
// Follows the imports that no lookup has met, and reports names that are bound twice.
void imports_finish(Resolver *resolver, Scope *scope);
// Needs every module's imports to be finished.
void imports_record(Resolver *resolver, Scope *scope);

// ---- path.c

Found find_in_module(Resolver *resolver, Module *module, Name name, Want want);
Found find_first_of_import(Resolver *resolver, Module *module, const AstSegment *segment, Want want);
Found find_inside(Resolver *resolver, Scope *scope, const Module *viewer, const AstSegment *segment, Want want);
// These two accept NULL.
void resolve_path(Resolver *resolver, AstPath *path);
void resolve_trait_path(Resolver *resolver, AstPath *path);

// ---- not_found.c

// Gives the symbol if `found` is one clear answer, and reports otherwise.
const Symbol *expect_found(Resolver *resolver, Found found, const Lookup *lookup);

// ---- candidates.c

// Gives the index all that the lookup could have found.
void offer_candidates(Resolver *resolver, const Lookup *lookup);

// ---- local.c

Local *local_find(const Resolver *resolver, Name name);
Local *local_declare(Resolver *resolver, Symbol symbol);
// Ends the scope of the locals declared since `local_stack` had that count.
void locals_close(Resolver *resolver, uint32_t count);
// Notes a use, and makes each closure between it and the declaration capture the local.
void local_use(Resolver *resolver, Local *local);

typedef enum {
    BIND_VARIABLE,  // `let`, `for`, `shared`, a parameter: a name is always a new variable
    BIND_CONSTANT,  // a local `const`
    BIND_ARM,       // a name may stand for a constant or a variant
    BIND_UNWATCHED, // a parameter that the function may have no use for
} BindMode;

void resolve_pattern(Resolver *resolver, AstPattern *pattern, BindMode mode);
void resolve_params(Resolver *resolver, AstParams params, BindMode mode);

// ---- expr.c. Each accepts NULL.

void resolve_expr(Resolver *resolver, AstExpr *expr);
// For an expression that is evaluated apart from the code around it, which `what` names.
void resolve_constant(Resolver *resolver, AstExpr *expr, const char *what);
void resolve_type(Resolver *resolver, AstType *type);
void resolve_types(Resolver *resolver, AstTypes types);

// ---- attribute.c

typedef enum {
    ON_OTHER = 0,
    ON_FOR = 1 << 0,
    ON_SHARED = 1 << 1,
    ON_FUNCTION = 1 << 2,
    ON_KERNEL = 1 << 3,
    ON_TRAIT_FUNCTION = 1 << 4,
    ON_BODYLESS_FUNCTION = 1 << 5,
    ON_VALUELESS_CONST = 1 << 6,
    ON_LOOP = 1 << 7,
} AttributePlace;

// `places` has every AttributePlace that describes the bearer.
void resolve_attributes(Resolver *resolver, AstAttributes *attributes, unsigned places);

// ---- item.c

void resolve_module_items(Resolver *resolver, Module *module);

// ---- unused.c

bool gets_warnings(const Resolver *resolver, const Module *module);
void warn_of_unused(Resolver *resolver);
