/* The grammar.
 *
 * Operators are spelled out three times, because the first operand is restricted in two places. A `condition` holds
 * no struct literal, whose brace would be taken for the body's. A `statement_expr` does not start with a block, which
 * ends its statement. Nodes live in the arena, so error recovery frees nothing.
 */
%require "3.8"
%define api.pure full
%define api.value.type union
%define api.location.type {Span}
%define api.token.prefix {TOKEN_}
%define parse.error custom
%locations
%param {Parser *parser}
%expect 0
%initial-action { (void)yynerrs; }

%code requires {
#include "syntax/syntax.h"
}

%code {
#include <string.h>

// An empty rule sits at the end of whatever came before it.
#define YYLLOC_DEFAULT(span, rhs, n) \
    ((span) = (Span){(n) ? YYRHSLOC(rhs, 1).begin : YYRHSLOC(rhs, 0).end, YYRHSLOC(rhs, n).end})

#define EXPR(k, s, ...) ast_expr(parser, (AstExpr){.kind = (k), .span = (s), __VA_ARGS__})
#define TYPE(k, s, ...) ast_type(parser, (AstType){.kind = (k), .span = (s), __VA_ARGS__})
#define PATTERN(k, s, ...) ast_pattern(parser, (AstPattern){.kind = (k), .span = (s), __VA_ARGS__})
#define ITEM(k, s, ...) ast_item(parser, (AstItem){.kind = (k), .span = (s), __VA_ARGS__})
#define USE(...) arena_copy(parser->arena, &(AstUse){__VA_ARGS__}, sizeof(AstUse))
#define BINARY(span, left, op, right) ast_binary(parser, span, AST_BINARY, left, op, right)
#define PUSH(list, ...) list_push(parser->arena, &(list), __VA_ARGS__)
#define EMPTY(value) memset(&(value), 0, sizeof(value))
#define FIRST(list, ...) EMPTY(list); PUSH(list, __VA_ARGS__)
#define RECOVER(skipped) if (!(skipped)) YYABORT; yyclearin; yyerrok
#define MARK(span, role) parser_mark(parser, span, ROLE_##role)
#define PAIR(open, close) MARK(open, OPENS); MARK(close, CLOSES)

static int yylex(YYSTYPE *value, Span *span, Parser *parser);
static void yyerror(const Span *span, Parser *parser, const char *message);
}

%token END 0 "the end of the file"
%token START_FILE START_EXPRESSION INVALID
%token <Name> NAME "a name" LABEL "a label" POSITION "a tuple index" SELF "self" SELF_TYPE "Self"
%token <AstExpr *> NUMBER "a number" LITERAL "a literal"
%token <Operator> ASSIGN "+="
%token AS "as" BREAK "break" COMPTIME "comptime" CONST "const" CONTINUE "continue" ELSE "else" ENUM "enum" FN "fn"
%token FOR "for" IF "if" IMPL "impl" IN "in" LET "let" LOOP "loop" MATCH "match" MUT "mut" PUB "pub" RETURN "return"
%token STRUCT "struct" TRAIT "trait" TYPE "type" USE "use" WHILE "while"
/* parse.c tells these from a `pub` and a `#` by what follows them. */
%token PUB_IN "pub(crate)" INTERNAL "#![internal]"
/* These five are names, except where parse.c finds them used as keywords. */
%token EXPORT "export" HOST "host" KERNEL "kernel" LAUNCH "launch" SHARED "shared"
%token SCOPE "::" TURBOFISH "::<" ARROW "->" FAT_ARROW "=>" DOTS ".." DOTS_INCLUSIVE "..="
%token AND "&&" OR "||" EQ "==" NE "!=" LE "<=" LT_OF_SHL GT_OF_GE GT_OF_SHR GT_OF_SHR_ASSIGN

%left "||"
%left "&&"
%nonassoc "==" "!=" '<' "<=" '>' GT_OF_GE
%left '|'
%left '^'
%left '&'
%left LT_OF_SHL GT_OF_SHR
%left '+' '-'
%left '*' '/' '%'
%precedence "as"
%precedence PREFIX
/* `x.f(...)` calls a method, not the field. */
%precedence FIELD
%precedence '('

%type <bool> mutability dots
%type <Visibility> visibility
%type <Name> optional_label
%type <Operator> assign_op compare_op shift_op sum_op product_op
%type <FunctionKind> function_keyword
%type <AstSegment> name member first_segment type_segment first_type_segment
%type <AstSegments> use_path
%type <AstPath *> path type_path plain_type_path bound
%type <AstPaths> bounds optional_bounds
%type <AstAttribute> attribute
%type <AstAttributes> attributes optional_attributes
%type <AstType *> type plain_type bracketed_type cast_type generic_arg optional_type result_type
%type <AstTypes> types optional_types generic_args generic_arg_list turbofish
%type <AstPattern *> pattern alternative alternatives field_patterns field_pattern_list
%type <AstPatterns> patterns pattern_list
%type <AstFieldPattern> field_pattern
%type <AstExpr *> expr binary postfix condition condition_binary condition_postfix
%type <AstExpr *> statement_expr statement_binary statement_postfix
%type <AstExpr *> prefix suffix member_suffix primary literal range_bound jump closure record record_fields field_values
%type <AstExpr *> block block_like statements declaration if else match arms labelled_loop loop optional_value body
%type <AstExprs> exprs expr_list args
%type <AstFieldValue> field_value
%type <AstArm> arm_head
%type <AstGeneric> generic
%type <AstGenerics> generics generic_list
%type <AstParam> param closure_param
%type <AstParams> closure_params closure_param_list
%type <AstField> named_field positional_field
%type <AstVariant> variant variant_body named_body named_fields positional_body positional_fields
%type <AstUse *> use_tree use_trees use_ending
%type <AstItem *> item function params param_list variants variant_list
%type <AstItems> items members

%%

start
  : START_FILE items                            { parser->items = $items; }
  | START_FILE INTERNAL '!' '[' NAME ']' items  { parser->items = $items; parser->is_internal = true; MARK(@3, PREFIX); }
  | START_EXPRESSION expr                       { parser->expression = $expr; }
  ;

/* ---- Items */

items
  : %empty                                      { EMPTY($$); }
  | items optional_attributes[a] visibility item { $$ = $1; $item->extent = @item; PUSH($$, ast_decorate(parser, $item, @a, $a, $visibility)); }
  | items error                                 { $$ = $1; @$ = @1; RECOVER(syntax_skip_item(parser, &@$.end)); }
  ;

members: '{' items '}'                          { $$ = $items; };

item
  : function
  | "export" function                           { $$ = $function; $$->is_exported = true; }
  | "export" name '=' path ';'                  { $$ = ITEM(ITEM_EXPORT, @name, .name = $name.name, .value = ast_path_expr(parser, $path)); }
  | "struct" name generics named_body           { $$ = ast_struct(parser, $name, $generics, $named_body); }
  | "struct" name generics positional_body ';'  { $$ = ast_struct(parser, $name, $generics, $positional_body); }
  | "struct" name generics ';'                  { $$ = ast_struct(parser, $name, $generics, (AstVariant){.shape = SHAPE_UNIT}); }
  | "enum" name generics variants               { $$ = ITEM(ITEM_ENUM, @name, .name = $name.name, .generics = $generics, .variants = $variants->variants); }
  | "trait" name generics optional_bounds[b] members { $$ = ITEM(ITEM_TRAIT, @name, .name = $name.name, .generics = $generics, .bounds = $b, .members = $members); }
  | "impl" generics plain_type[t] members       { $$ = ITEM(ITEM_IMPL, ((Span){@1.begin, @t.end}), .generics = $generics, .type = $t, .members = $members); }
  | "impl" generics plain_type[trait] "for" type members
                                                { $$ = ITEM(ITEM_IMPL, ((Span){@1.begin, @type.end}), .generics = $generics, .type = $type, .members = $members,
                                                            .trait = ast_trait_of_impl(parser, $trait)); }
  | "const" name ':' type optional_value[v] ';' { $$ = ITEM(ITEM_CONST, @name, .name = $name.name, .type = $type, .value = $v); }
  | "type" name generics optional_bounds[b] ';' { $$ = ITEM(ITEM_ALIAS, @name, .name = $name.name, .generics = $generics, .bounds = $b); }
  | "type" name generics optional_bounds[b] '=' type ';'
                                                { $$ = ITEM(ITEM_ALIAS, @name, .name = $name.name, .generics = $generics, .bounds = $b, .type = $type); }
  | "use" use_tree ';'                          { $$ = ITEM(ITEM_USE, @use_tree, .use = $use_tree); }
  | "comptime" block                            { $$ = ITEM(ITEM_COMPTIME, @1, .value = EXPR(AST_COMPTIME, @$, .left = $block)); }
  | path args ';'                               { $$ = ITEM(ITEM_COMPTIME, @path, .value = EXPR(AST_CALL, ((Span){@path.begin, @args.end}),
                                                                                                .call = {ast_path_expr(parser, $path), .args = $args})); }
  ;

visibility
  : %empty                                      { $$ = VISIBLE_IN_FILE; }
  | PUB_IN '(' NAME ')'                         { $$ = VISIBLE_IN_PACKAGE; }
  | "pub"                                       { $$ = VISIBLE_ANYWHERE; }
  ;

function: function_keyword[kind] name generics params result_type body
                                                { $$ = ast_function(parser, $params, $kind, $name, $generics); $$->type = $result_type; $$->value = $body; };

function_keyword
  : "fn"                                        { $$ = FUNCTION_PLAIN; }
  | "host" "fn"                                 { $$ = FUNCTION_HOST; }
  | "kernel"                                    { $$ = FUNCTION_KERNEL; }
  ;

params
  : '(' ')'                                     { $$ = ITEM(ITEM_FUNCTION, @$); }
  | '(' param_list ')'                          { $$ = $param_list; }
  | '(' param_list ',' ')'                      { $$ = $param_list; }
  ;

param_list
  : param                                       { $$ = ITEM(ITEM_FUNCTION, @$); PUSH($$->params, $param); }
  | param_list ',' param                        { $$ = $1; PUSH($$->params, $param); }
  ;

param
  : alternative ':' type                        { $$ = (AstParam){@$, $alternative, $type}; }
  | "self"                                      { $$ = ast_self_param(parser, @$, false, false); }
  | "mut" "self"                                { $$ = ast_self_param(parser, @$, false, true); }
  | '&' mutability "self"                       { MARK(@1, PREFIX); $$ = ast_self_param(parser, @$, true, $mutability); }
  ;

result_type
  : %empty                                      { $$ = NULL; }
  | "->" type                                   { $$ = $type; }
  ;

body
  : block
  | ';'                                         { $$ = NULL; }
  ;

generics
  : %empty                                      { EMPTY($$); }
  | '<' generic_list close_angle                { MARK(@1, OPENS); $$ = $generic_list; }
  | '<' generic_list ',' close_angle            { MARK(@1, OPENS); $$ = $generic_list; }
  ;

generic_list
  : generic                                     { FIRST($$, $generic); }
  | generic '=' generic_arg                     { $generic.fallback = $generic_arg; FIRST($$, $generic); }
  | generic_list ',' generic                    { $$ = $1; PUSH($$, $generic); }
  | generic_list ',' generic '=' generic_arg    { $generic.fallback = $generic_arg; $$ = $1; PUSH($$, $generic); }
  ;

generic
  : name optional_bounds                        { $$ = (AstGeneric){$name.name, @name, .bounds = $optional_bounds}; }
  | "comptime" name ':' type                    { $$ = (AstGeneric){$name.name, @name, .value_type = $type}; }
  ;

optional_bounds
  : %empty                                      { EMPTY($$); }
  | ':' bounds                                  { $$ = $bounds; }
  ;

bounds
  : bound                                       { FIRST($$, $bound); }
  | bounds '+' bound                            { $$ = $1; PUSH($$, $bound); }
  ;

bound
  : plain_type_path
  | plain_type_path[path] '(' optional_types[t] ')' result_type[r]
                                                { $$ = ast_signature_bound(parser, $path, TYPE(AST_TYPE_TUPLE, @$, .members = $t, .element = $r)); }
  ;

variants
  : '{' '}'                                     { $$ = ITEM(ITEM_ENUM, @$); }
  | '{' variant_list '}'                        { $$ = $variant_list; }
  | '{' variant_list ',' '}'                    { $$ = $variant_list; }
  ;

variant_list
  : variant                                     { $$ = ITEM(ITEM_ENUM, @$); PUSH($$->variants, $variant); }
  | variant_list ',' variant                    { $$ = $1; PUSH($$->variants, $variant); }
  ;

variant: here name variant_body                 { $$ = $variant_body; $$.name = $name.name; $$.span = @name; $$.doc = parser_doc(parser, @here.begin, @name.begin); };

here: %empty;

variant_body
  : %empty                                      { $$ = (AstVariant){.shape = SHAPE_UNIT}; }
  | named_body
  | positional_body
  ;

named_body
  : '{' '}'                                     { $$ = (AstVariant){.shape = SHAPE_NAMED}; }
  | '{' named_fields '}'                        { $$ = $named_fields; }
  | '{' named_fields ',' '}'                    { $$ = $named_fields; }
  ;

named_fields
  : named_field                                 { $$ = ast_variant_add(parser, (AstVariant){.shape = SHAPE_NAMED}, $named_field); }
  | named_fields ',' named_field                { $$ = ast_variant_add(parser, $1, $named_field); }
  ;

named_field: here visibility name ':' type      { $$ = (AstField){$name.name, @name, parser_doc(parser, @here.begin, @name.begin), $visibility, $type}; };

positional_body
  : '(' ')'                                     { $$ = (AstVariant){.shape = SHAPE_TUPLE}; }
  | '(' positional_fields ')'                   { $$ = $positional_fields; }
  | '(' positional_fields ',' ')'               { $$ = $positional_fields; }
  ;

positional_fields
  : positional_field                            { $$ = ast_variant_add(parser, (AstVariant){.shape = SHAPE_TUPLE}, $positional_field); }
  | positional_fields ',' positional_field      { $$ = ast_variant_add(parser, $1, $positional_field); }
  ;

positional_field: here visibility type          { $$ = (AstField){NULL, @type, parser_doc(parser, @here.begin, @type.begin), $visibility, $type}; };

use_tree
  : use_path                                    { $$ = USE(@$, .segments = $use_path); }
  | use_path "as" name                          { $$ = USE(@$, $use_path, .alias = $name.name); }
  | use_path "as" '_'                           { $$ = USE(@$, $use_path, .alias = parser_name(parser, "_")); }
  | use_path "::" use_ending                    { $$ = $use_ending; $$->span = @$; $$->segments = $use_path; }
  | use_ending
  ;

use_ending
  : '*'                                         { $$ = USE(@$, .is_glob = true); }
  | '{' use_trees '}'                           { PAIR(@1, @3); $$ = $use_trees; }
  | '{' use_trees ',' '}'                       { PAIR(@1, @4); $$ = $use_trees; }
  ;

use_trees
  : use_tree                                    { $$ = USE(@$, .is_group = true); PUSH($$->children, $use_tree); }
  | use_trees ',' use_tree                      { $$ = $1; PUSH($$->children, $use_tree); }
  ;

use_path
  : name                                        { FIRST($$, $name); }
  | "self"                                      { FIRST($$, (AstSegment){$1, .span = @1}); }
  | use_path "::" name                          { $$ = $1; PUSH($$, $name); }
  ;

optional_attributes
  : %empty                                      { EMPTY($$); }
  | optional_attributes attribute               { $$ = $1; PUSH($$, $attribute); }
  ;

attributes
  : attribute                                   { FIRST($$, $attribute); }
  | attributes attribute                        { $$ = $1; PUSH($$, $attribute); }
  ;

attribute
  : '#' '[' name ']'                            { $$ = (AstAttribute){$name.name, .span = @name}; }
  | '#' '[' name args ']'                       { $$ = (AstAttribute){$name.name, @name, .args = $args}; }
  ;

/* ---- Paths */

name: NAME                                      { $$ = (AstSegment){$1, .span = @1}; };

first_segment
  : NAME                                        { $$ = (AstSegment){$1, .span = @1}; }
  | "self"                                      { $$ = (AstSegment){$1, .span = @1}; }
  | "Self"                                      { $$ = (AstSegment){$1, .span = @1}; }
  | NAME turbofish                              { $$ = (AstSegment){$1, @1, $turbofish}; }
  ;

member
  : name
  | name turbofish                              { $$ = $name; $$.args = $turbofish; }
  ;

path
  : first_segment                               { $$ = ast_path(parser, $1); $$->span = @$; }
  | open_angle type close_angle "::" member     { $$ = ast_qualified_path(parser, @$, $type, NULL, $member); }
  | open_angle type "as" plain_type_path[trait] close_angle "::" member
                                                { $$ = ast_qualified_path(parser, @$, $type, $trait, $member); }
  | path "::" member                            { $$ = ast_path_append(parser, $1, $member); $$->span = @$; }
  ;

first_type_segment
  : first_segment
  | NAME open_angle generic_args                { $$ = (AstSegment){$1, @1, $generic_args}; }
  ;

type_segment
  : member
  | name open_angle generic_args                { $$ = $name; $$.args = $generic_args; }
  ;

plain_type_path
  : first_type_segment                          { $$ = ast_path(parser, $1); $$->span = @$; }
  | plain_type_path "::" type_segment           { $$ = ast_path_append(parser, $1, $type_segment); $$->span = @$; }
  ;

/* Only the qualified ones, which may not follow `impl`. */
type_path
  : open_angle type close_angle "::" type_segment { $$ = ast_qualified_path(parser, @$, $type, NULL, $type_segment); }
  | open_angle type "as" plain_type_path[trait] close_angle "::" type_segment
                                                { $$ = ast_qualified_path(parser, @$, $type, $trait, $type_segment); }
  | type_path "::" type_segment                 { $$ = ast_path_append(parser, $1, $type_segment); $$->span = @$; }
  ;

turbofish: "::<" generic_args                   { MARK(@1, OPENS); $$ = $generic_args; };

generic_args
  : generic_arg_list close_angle
  | generic_arg_list ',' close_angle
  ;

generic_arg_list
  : generic_arg                                 { FIRST($$, $generic_arg); }
  | generic_arg_list ',' generic_arg            { $$ = $1; PUSH($$, $generic_arg); }
  ;

generic_arg
  : type
  | literal                                     { $$ = TYPE(AST_TYPE_VALUE, @$, .value = $literal); }
  | block                                       { $$ = TYPE(AST_TYPE_VALUE, @$, .value = $block); }
  ;

open_angle
  : '<'                                         { MARK(@1, OPENS); }
  | LT_OF_SHL                                   { MARK(@1, OPENS); }
  ;

close_angle: any_greater                        { MARK(@1, CLOSES); };
any_greater: '>' | GT_OF_GE | GT_OF_SHR | GT_OF_SHR_ASSIGN;

/* ---- Types */

type
  : plain_type
  | type_path                                   { $$ = TYPE(AST_TYPE_PATH, @$, .path = $1); }
  ;

plain_type
  : plain_type_path                             { $$ = TYPE(AST_TYPE_PATH, @$, .path = $1); }
  | bracketed_type
  | '&' mutability type                         { MARK(@1, PREFIX); $$ = TYPE(AST_TYPE_REF, @$, .is_mutable = $mutability, .element = $type); }
  | "&&" mutability type                        { MARK(@1, PREFIX); $$ = TYPE(AST_TYPE_REF, @$, .element = TYPE(AST_TYPE_REF, @$, .is_mutable = $mutability, .element = $type)); }
  | '!'                                         { $$ = TYPE(AST_TYPE_NEVER, @$); }
  | '_'                                         { $$ = TYPE(AST_TYPE_INFER, @$); }
  ;

bracketed_type
  : '[' type ']'                                { $$ = TYPE(AST_TYPE_SLICE, @$, .element = $type); }
  | '[' type ';' expr ']'                       { $$ = TYPE(AST_TYPE_ARRAY, @$, .element = $type, .value = $expr); }
  | '(' ')'                                     { $$ = TYPE(AST_TYPE_TUPLE, @$); }
  | '(' types ')'                               { $$ = $types.count == 1 ? $types.items[0] : TYPE(AST_TYPE_TUPLE, @$, .members = $types); }
  | '(' types ',' ')'                           { $$ = TYPE(AST_TYPE_TUPLE, @$, .members = $types); }
  ;

/* An expression's path, so that `x as usize < n` is a comparison. */
cast_type
  : path                                        { $$ = TYPE(AST_TYPE_PATH, @$, .path = $path); }
  | bracketed_type
  | '&' mutability cast_type[element]           { MARK(@1, PREFIX); $$ = TYPE(AST_TYPE_REF, @$, .is_mutable = $mutability, .element = $element); }
  | '_'                                         { $$ = TYPE(AST_TYPE_INFER, @$); }
  ;

types
  : type                                        { FIRST($$, $type); }
  | types ',' type                              { $$ = $1; PUSH($$, $type); }
  ;

optional_types
  : %empty                                      { EMPTY($$); }
  | types
  | types ','
  ;

optional_type
  : %empty                                      { $$ = NULL; }
  | ':' type                                    { $$ = $type; }
  ;

mutability
  : %empty                                      { $$ = false; }
  | "mut"                                       { $$ = true; }
  ;

/* ---- Patterns */

pattern
  : alternative
  | alternatives                                { $$ = PATTERN(AST_PATTERN_OR, @$, .members = $1->members); }
  ;

alternatives
  : alternative[a] '|' alternative[b]           { $$ = PATTERN(AST_PATTERN_OR, @$); PUSH($$->members, $a); PUSH($$->members, $b); }
  | alternatives '|' alternative                { $$ = $1; PUSH($$->members, $alternative); }
  ;

alternative
  : '_'                                         { $$ = PATTERN(AST_PATTERN_WILDCARD, @$); }
  | ".."                                        { MARK(@1, SUFFIX); $$ = PATTERN(AST_PATTERN_REST, @$); }
  | "mut" name                                  { $$ = ast_binding(parser, @name, $name.name, true); }
  | path                                        { $$ = ast_path_pattern(parser, $path); }
  | literal                                     { $$ = PATTERN(AST_PATTERN_VALUE, @$, .value = $literal); }
  | range_bound[a] dots range_bound[b]          { $$ = ast_range_pattern(parser, @$, $a, $dots, $b); }
  | range_bound ".."                            { MARK(@2, SUFFIX); $$ = ast_range_pattern(parser, @$, $range_bound, false, NULL); }
  | dots range_bound                            { $$ = ast_range_pattern(parser, @$, NULL, $dots, $range_bound); }
  | '(' ')'                                     { $$ = PATTERN(AST_PATTERN_TUPLE, @$); }
  | '(' pattern_list[p] ')'                     { $$ = $p.count == 1 && $p.items[0]->kind != AST_PATTERN_REST ? $p.items[0] : PATTERN(AST_PATTERN_TUPLE, @$, .members = $p); }
  | '(' pattern_list[p] ',' ')'                 { $$ = PATTERN(AST_PATTERN_TUPLE, @$, .members = $p); }
  | path '(' patterns ')'                       { $$ = PATTERN(AST_PATTERN_TUPLE, @$, .path = $path, .members = $patterns); }
  | path '{' field_patterns[f] '}'              { $$ = PATTERN(AST_PATTERN_STRUCT, @$, .path = $path, .fields = $f->fields, .has_rest = $f->has_rest); }
  ;

range_bound
  : literal
  | path                                        { $$ = ast_path_expr(parser, $path); }
  ;

literal
  : NUMBER
  | LITERAL
  | '-' NUMBER                                  { MARK(@1, PREFIX); $$ = EXPR(AST_UNARY, @$, .op = OP_NEG, .left = $2); }
  ;

patterns
  : %empty                                      { EMPTY($$); }
  | pattern_list
  | pattern_list ','
  ;

pattern_list
  : pattern                                     { FIRST($$, $pattern); }
  | pattern_list ',' pattern                    { $$ = $1; PUSH($$, $pattern); }
  ;

field_patterns
  : %empty                                      { $$ = PATTERN(AST_PATTERN_STRUCT, @$); }
  | ".."                                        { $$ = PATTERN(AST_PATTERN_STRUCT, @$, .has_rest = true); }
  | field_pattern_list
  | field_pattern_list ','
  | field_pattern_list ',' ".."                 { $$ = $1; $$->has_rest = true; }
  ;

field_pattern_list
  : field_pattern                               { $$ = PATTERN(AST_PATTERN_STRUCT, @$); PUSH($$->fields, $field_pattern); }
  | field_pattern_list ',' field_pattern        { $$ = $1; PUSH($$->fields, $field_pattern); }
  ;

field_pattern
  : name ':' pattern                            { $$ = (AstFieldPattern){$name.name, @name, $pattern}; }
  | name                                        { $$ = (AstFieldPattern){$name.name, @name, ast_binding(parser, @name, $name.name, false)}; }
  | "mut" name                                  { $$ = (AstFieldPattern){$name.name, @name, ast_binding(parser, @name, $name.name, true)}; }
  ;

/* ---- Statements */

block
  : '{' statements '}'                          { $$ = ast_finish(parser, $statements, @$); }
  | '{' statements statement_expr[last] '}'     { $$ = ast_finish(parser, ast_block_add(parser, $statements, $last), @$); }
  ;

statements
  : %empty                                      { $$ = EXPR(AST_BLOCK, @$); }
  | statements ';'                              { $$ = ast_block_add(parser, $1, NULL); }
  | statements block_like                       { $$ = ast_block_add(parser, $1, $2); }
  | statements statement_expr ';'               { $$ = ast_block_add(parser, ast_block_add(parser, $1, $2), NULL); }
  | statements declaration ';'                  { $$ = ast_block_add(parser, ast_block_add(parser, $1, $2), NULL); }
  | statements attributes declaration ';'       { $3->let.attributes = $2; $$ = ast_block_add(parser, ast_block_add(parser, $1, ast_finish(parser, $3, @3)), NULL); }
  | statements error                            { $$ = $1; @$ = @1; RECOVER(syntax_skip_statement(parser, &@$.end, $$)); }
  ;

declaration
  : "let" pattern optional_type[t] optional_value[v] { $$ = ast_let(parser, @$, AST_LET, $pattern, $t, $v); }
  | "const" name optional_type[t] '=' expr      { $$ = ast_let(parser, @$, AST_CONST, ast_binding(parser, @name, $name.name, false), $t, $expr); }
  | "shared" name ':' type                      { $$ = ast_let(parser, @$, AST_SHARED, ast_binding(parser, @name, $name.name, false), $type, NULL); }
  ;

optional_value
  : %empty                                      { $$ = NULL; }
  | '=' expr                                    { $$ = $expr; }
  ;

block_like
  : block
  | "comptime" block                            { $$ = EXPR(AST_COMPTIME, @$, .left = $block); }
  | if
  | match
  | labelled_loop
  | attributes labelled_loop                    { $2->loop.attributes = $attributes; $$ = ast_finish(parser, $2, @2); }
  ;

if
  : "if" condition block else                   { $$ = ast_if(parser, @$, $condition, $block, $else); }
  | "if" "let" pattern '=' condition block else { $$ = ast_if_let(parser, @$, $pattern, $condition, $block, $else); }
  ;

else
  : %empty                                      { $$ = NULL; }
  | "else" block                                { $$ = $2; }
  | "else" if                                   { $$ = $2; }
  ;

match
  : "match" condition '{' arms '}'              { $arms->match.subject = $condition; $$ = ast_finish(parser, $arms, @$); }
  | "match" condition '{' arms arm_head[arm] statement_expr[body] '}'
                                                { $arm.body = $body; PUSH($arms->match.arms, $arm); $arms->match.subject = $condition; $$ = ast_finish(parser, $arms, @$); }
  ;

arms
  : %empty                                      { $$ = EXPR(AST_MATCH, @$); }
  | arms arm_head[arm] statement_expr[body] ',' { $$ = $1; $arm.body = $body; PUSH($$->match.arms, $arm); }
  | arms arm_head[arm] block_like[body] ','     { $$ = $1; $arm.body = $body; PUSH($$->match.arms, $arm); }
  | arms arm_head[arm] block_like[body]         { $$ = $1; $arm.body = $body; PUSH($$->match.arms, $arm); }
  ;

arm_head
  : pattern "=>"                                { $$ = (AstArm){.pattern = $pattern}; }
  | pattern "if" expr "=>"                      { $$ = (AstArm){.pattern = $pattern, .guard = $expr}; }
  | '|' arm_head                                { $$ = $2; }
  ;

labelled_loop
  : loop
  | LABEL ':' loop                              { $$ = $loop; $$->loop.label = $LABEL; }
  ;

loop
  : "loop" block                                { $$ = ast_loop(parser, @$, AST_LOOP, NULL, NULL, $block); }
  | "while" condition block                     { $$ = ast_loop(parser, @$, AST_WHILE, NULL, $condition, $block); }
  | "while" "let" pattern '=' condition block   { $$ = ast_while_let(parser, @$, $pattern, $condition, $block); }
  | "for" pattern "in" condition block          { $$ = ast_loop(parser, @$, AST_FOR, $pattern, $condition, $block); }
  ;

jump
  : "return"                                    { $$ = EXPR(AST_RETURN, @$); }
  | "return" expr                               { $$ = EXPR(AST_RETURN, @$, .jump.value = $expr); }
  | "continue" optional_label                   { $$ = EXPR(AST_CONTINUE, @$, .jump.label = $2); }
  | "break" optional_label                      { $$ = EXPR(AST_BREAK, @$, .jump.label = $2); }
  | "break" expr                                { $$ = EXPR(AST_BREAK, @$, .jump.value = $expr); }
  | "break" LABEL expr                          { $$ = EXPR(AST_BREAK, @$, .jump = {$LABEL, .value = $expr}); }
  ;

optional_label
  : %empty                                      { $$ = NULL; }
  | LABEL
  ;

/* ---- Closures */

closure
  : closure_params[p] expr                      { $$ = ast_closure(parser, @$, $p, NULL, $expr); }
  | closure_params[p] "->" type block           { $$ = ast_closure(parser, @$, $p, $type, $block); }
  | prefix closure[inner]                       { $$ = ast_apply(parser, @$, $prefix, $inner); }
  ;

closure_params
  : "||"                                        { EMPTY($$); }
  | '|' '|'                                     { PAIR(@1, @2); EMPTY($$); }
  | '|' closure_param_list[list] '|'            { PAIR(@1, @3); $$ = $list; }
  | '|' closure_param_list[list] ',' '|'        { PAIR(@1, @4); $$ = $list; }
  ;

closure_param_list
  : closure_param                               { FIRST($$, $closure_param); }
  | closure_param_list ',' closure_param        { $$ = $1; PUSH($$, $closure_param); }
  ;

closure_param: alternative optional_type        { $$ = (AstParam){@$, $alternative, $optional_type}; };

/* ---- Expressions */

expr
  : binary
  | jump
  | closure
  | binary assign_op expr                       { $$ = ast_binary(parser, @$, AST_ASSIGN, $1, $2, $3); }
  | binary dots binary                          { $$ = ast_range(parser, @$, $1, $2, $3); }
  | binary ".."                                 { $$ = ast_range(parser, @$, $1, false, NULL); }
  | dots binary                                 { $$ = ast_range(parser, @$, NULL, $1, $2); }
  | ".."                                        { $$ = ast_range(parser, @$, NULL, false, NULL); }
  ;

binary
  : postfix
  | prefix binary %prec PREFIX                  { $$ = ast_apply(parser, @$, $1, $2); }
  | binary "as" cast_type                       { $$ = ast_cast(parser, @$, $1, $3); }
  | binary product_op binary %prec '*'          { $$ = BINARY(@$, $1, $2, $3); }
  | binary sum_op binary %prec '+'              { $$ = BINARY(@$, $1, $2, $3); }
  | binary shift_op binary %prec LT_OF_SHL      { $$ = BINARY(@$, $1, $2, $3); }
  | binary '&' binary                           { $$ = BINARY(@$, $1, OP_BIT_AND, $3); }
  | binary '^' binary                           { $$ = BINARY(@$, $1, OP_BIT_XOR, $3); }
  | binary '|' binary                           { $$ = BINARY(@$, $1, OP_BIT_OR, $3); }
  | binary compare_op binary %prec '<'          { $$ = BINARY(@$, $1, $2, $3); }
  | binary "&&" binary                          { $$ = BINARY(@$, $1, OP_AND, $3); }
  | binary "||" binary                          { $$ = BINARY(@$, $1, OP_OR, $3); }
  ;

postfix
  : primary
  | record
  | block_like
  | postfix suffix                              { $$ = ast_apply(parser, @$, $2, $1); }
  ;

condition
  : condition_binary
  | condition_binary dots condition_binary      { $$ = ast_range(parser, @$, $1, $2, $3); }
  | condition_binary ".."                       { $$ = ast_range(parser, @$, $1, false, NULL); }
  ;

condition_binary
  : condition_postfix
  | prefix condition_binary %prec PREFIX                         { $$ = ast_apply(parser, @$, $1, $2); }
  | condition_binary "as" cast_type                              { $$ = ast_cast(parser, @$, $1, $3); }
  | condition_binary product_op condition_binary %prec '*'       { $$ = BINARY(@$, $1, $2, $3); }
  | condition_binary sum_op condition_binary %prec '+'           { $$ = BINARY(@$, $1, $2, $3); }
  | condition_binary shift_op condition_binary %prec LT_OF_SHL   { $$ = BINARY(@$, $1, $2, $3); }
  | condition_binary '&' condition_binary                        { $$ = BINARY(@$, $1, OP_BIT_AND, $3); }
  | condition_binary '^' condition_binary                        { $$ = BINARY(@$, $1, OP_BIT_XOR, $3); }
  | condition_binary '|' condition_binary                        { $$ = BINARY(@$, $1, OP_BIT_OR, $3); }
  | condition_binary compare_op condition_binary %prec '<'       { $$ = BINARY(@$, $1, $2, $3); }
  | condition_binary "&&" condition_binary                       { $$ = BINARY(@$, $1, OP_AND, $3); }
  | condition_binary "||" condition_binary                       { $$ = BINARY(@$, $1, OP_OR, $3); }
  ;

condition_postfix
  : primary
  | if
  | match
  | "comptime" block                            { $$ = EXPR(AST_COMPTIME, @$, .left = $block); }
  | condition_postfix suffix                    { $$ = ast_apply(parser, @$, $2, $1); }
  ;

statement_expr
  : statement_binary
  | jump
  | closure
  | statement_binary assign_op expr             { $$ = ast_binary(parser, @$, AST_ASSIGN, $1, $2, $3); }
  | statement_binary dots binary                { $$ = ast_range(parser, @$, $1, $2, $3); }
  | statement_binary ".."                       { $$ = ast_range(parser, @$, $1, false, NULL); }
  ;

statement_binary
  : statement_postfix
  | prefix binary %prec PREFIX                       { $$ = ast_apply(parser, @$, $1, $2); }
  | statement_binary "as" cast_type                  { $$ = ast_cast(parser, @$, $1, $3); }
  | statement_binary product_op binary %prec '*'     { $$ = BINARY(@$, $1, $2, $3); }
  | statement_binary sum_op binary %prec '+'         { $$ = BINARY(@$, $1, $2, $3); }
  | statement_binary shift_op binary %prec LT_OF_SHL { $$ = BINARY(@$, $1, $2, $3); }
  | statement_binary '&' binary                      { $$ = BINARY(@$, $1, OP_BIT_AND, $3); }
  | statement_binary '^' binary                      { $$ = BINARY(@$, $1, OP_BIT_XOR, $3); }
  | statement_binary '|' binary                      { $$ = BINARY(@$, $1, OP_BIT_OR, $3); }
  | statement_binary compare_op binary %prec '<'     { $$ = BINARY(@$, $1, $2, $3); }
  | statement_binary "&&" binary                     { $$ = BINARY(@$, $1, OP_AND, $3); }
  | statement_binary "||" binary                     { $$ = BINARY(@$, $1, OP_OR, $3); }
  ;

statement_postfix
  : primary
  | record
  | block_like member_suffix                    { $$ = ast_apply(parser, @$, $2, $1); }
  | statement_postfix suffix                    { $$ = ast_apply(parser, @$, $2, $1); }
  ;

prefix
  : '-'                                         { MARK(@1, PREFIX); $$ = EXPR(AST_UNARY, @$, .op = OP_NEG); }
  | '!'                                         { MARK(@1, PREFIX); $$ = EXPR(AST_UNARY, @$, .op = OP_NOT); }
  | '*'                                         { MARK(@1, PREFIX); $$ = EXPR(AST_DEREF, @$); }
  | '&' mutability                              { MARK(@1, PREFIX); $$ = EXPR(AST_BORROW, @$, .is_mutable = $mutability); }
  | "&&" mutability                             { MARK(@1, PREFIX); $$ = EXPR(AST_BORROW, @$, .left = EXPR(AST_BORROW, @$, .is_mutable = $mutability)); }
  ;

suffix
  : member_suffix
  | '[' expr ']'                                { MARK(@1, SUFFIX); $$ = EXPR(AST_INDEX, @$, .right = $expr); }
  | args                                        { $$ = EXPR(AST_CALL, @$, .call.args = $args); }
  ;

member_suffix
  : '.' name %prec FIELD                        { $$ = ast_member(parser, $name, NULL); }
  | '.' name args                               { $$ = ast_member(parser, $name, &$args); }
  | '.' name turbofish args                     { $name.args = $turbofish; $$ = ast_member(parser, $name, &$args); }
  | POSITION                                    { $$ = ast_member(parser, (AstSegment){$1, .span = {@1.begin + 1, @1.end}}, NULL); }
  ;

primary
  : NUMBER
  | LITERAL
  | path                                        { $$ = ast_path_expr(parser, $path); }
  | "launch" args[shape] path args[a]           { $$ = EXPR(AST_LAUNCH, @$, .call = {ast_path_expr(parser, $path), .args = $a, .shape = $shape}); }
  | '(' ')'                                     { $$ = EXPR(AST_TUPLE, @$); }
  | '(' expr_list[e] ')'                        { $$ = $e.count == 1 ? $e.items[0] : EXPR(AST_TUPLE, @$, .items = $e); }
  | '(' expr_list[e] ',' ')'                    { $$ = EXPR(AST_TUPLE, @$, .items = $e); }
  | '[' exprs ']'                               { $$ = EXPR(AST_ARRAY, @$, .items = $exprs); }
  | '[' expr[value] ';' expr[count] ']'         { $$ = EXPR(AST_REPEAT, @$, .left = $value, .right = $count); }
  ;

record: path '{' record_fields[fields] '}'      { $fields->record.path = $path; $$ = ast_finish(parser, $fields, @$); };

record_fields
  : %empty                                      { $$ = EXPR(AST_STRUCT, @$); }
  | ".." expr                                   { $$ = EXPR(AST_STRUCT, @$, .record.base = $expr); }
  | field_values
  | field_values ','
  | field_values ',' ".." expr                  { $$ = $1; $$->record.base = $expr; }
  ;

field_values
  : field_value                                 { $$ = EXPR(AST_STRUCT, @$); PUSH($$->record.fields, $field_value); }
  | field_values ',' field_value                { $$ = $1; PUSH($$->record.fields, $field_value); }
  ;

field_value
  : name ':' expr                               { $$ = (AstFieldValue){$name.name, @name, $expr}; }
  | name                                        { $$ = (AstFieldValue){$name.name, @name, ast_path_expr(parser, ast_path(parser, $name))}; }
  ;

args
  : '(' ')'                                     { EMPTY($$); }
  | '(' expr_list ')'                           { $$ = $expr_list; }
  | '(' expr_list ',' ')'                       { $$ = $expr_list; }
  ;

exprs
  : %empty                                      { EMPTY($$); }
  | expr_list
  | expr_list ','
  ;

expr_list
  : expr                                        { FIRST($$, $expr); }
  | expr_list ',' expr                          { $$ = $1; PUSH($$, $expr); }
  ;

dots
  : ".."                                        { $$ = false; }
  | "..="                                       { $$ = true; }
  ;

assign_op
  : '='                                         { $$ = OP_NONE; }
  | "+="
  | GT_OF_SHR_ASSIGN GT_OF_GE '='               { $$ = OP_SHR; }
  ;

compare_op
  : "=="                                        { $$ = OP_EQ; }
  | "!="                                        { $$ = OP_NE; }
  | '<'                                         { $$ = OP_LT; }
  | "<="                                        { $$ = OP_LE; }
  | '>'                                         { $$ = OP_GT; }
  | GT_OF_GE '='                                { $$ = OP_GE; }
  ;

shift_op
  : LT_OF_SHL '<'                               { $$ = OP_SHL; }
  | GT_OF_SHR '>'                               { $$ = OP_SHR; }
  ;

sum_op
  : '+'                                         { $$ = OP_ADD; }
  | '-'                                         { $$ = OP_SUB; }
  ;

product_op
  : '*'                                         { $$ = OP_MUL; }
  | '/'                                         { $$ = OP_DIV; }
  | '%'                                         { $$ = OP_REM; }
  ;

%%

static int yylex(YYSTYPE *value, Span *span, Parser *parser) {
    const Token *token = parser_advance(parser);
    *span = token->span;
    if (token->kind == TOKEN_NUMBER || token->kind == TOKEN_LITERAL)
        value->TOKEN_NUMBER = token->literal;
    else if (token->kind == TOKEN_ASSIGN)
        value->TOKEN_ASSIGN = token->op;
    else
        value->TOKEN_NAME = token->name;
    return token->kind;
}

static int yyreport_syntax_error(const yypcontext_t *context, Parser *parser) {
    yysymbol_kind_t kinds[YYNTOKENS];
    const char *names[YYNTOKENS];
    int count = yypcontext_expected_tokens(context, kinds, YYNTOKENS);
    for (int i = 0; i < count; i++)
        names[i] = yysymbol_name(kinds[i]);
    syntax_error(parser, names, count);
    return 0;
}

// Syntax errors are reported above, which leaves only a full stack.
static void yyerror(const Span *span, Parser *parser, const char *message) {
    (void)message;
    parser_too_deep(parser, *span);
}
