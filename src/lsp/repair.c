// Makes sense of a statement that is half typed.
#include "lsp/server.h"
#include "parser.h"

typedef LIST(const Token *) Tokens;

static const SourceFile *file_of(Arena *arena, char *text) {
    return source_add(&(SourceMap){.arena = arena}, "", text, strlen(text));
}

// The tokens of the text up to `end`, and of them the brackets that are still open there. Offsets start at 1.
static Tokens open_brackets(Arena *arena, const char *text, uint32_t end, const Token **last) {
    ParseContext context = {.arena = arena};
    Parser lexer = {
        .context = &context, .arena = arena, .file = file_of(arena, arena_format(arena, "%.*s", (int)end, text))};
    list_push(&lexer.scratch, &lexer.tokens, (Token){.kind = TOKEN_START_FILE});
    lex_begin(&lexer);
    while (lex_token(&lexer) != TOKEN_END)
        continue;
    lex_end(&lexer);
    const Token *token = arena_copy(arena, lexer.tokens.items, lexer.tokens.count * sizeof(Token));
    arena_release(&lexer.scratch);
    Tokens open = {0};
    for (; token->kind != TOKEN_END; token++) {
        if (token->kind == '(' || token->kind == '[' || token->kind == '{')
            list_push(arena, &open, token);
        open.count -= open.count && (token->kind == ')' || token->kind == ']' || token->kind == '}');
    }
    *last = token;
    return open;
}

// From the innermost outwards: up to a brace, or `all` of them.
static const char *closers(Arena *arena, Tokens open, bool all) {
    char *text = arena_alloc(arena, open.count + 1);
    for (char *to = text; open.count && (all || open.items[open.count - 1]->kind != '{'); to++)
        *to = strchr("()[]{}", open.items[--open.count]->kind)[1];
    return text;
}

static uint64_t error_count(const char *text) {
    Arena arena = {0};
    Diags diags = {.arena = &arena};
    const AstFile *parsed = parse_file(&(ParseContext){&arena, .diags = &diags}, file_of(&arena, (char *)text));
    arena_release(&arena);
    return parsed ? diags.error_count : UINT32_MAX;
}

// Of some likely endings, the first that leaves the fewest errors wins. The last few drop the rest of the file.
Bytes repaired(const Query *query, uint32_t begin, uint32_t end, const char *name) {
    Arena *arena = query->arena;
    const char *text = query->document->file->text, *rest = text + end, *best = NULL;
    Tokens open = open_brackets(arena, text, begin, &(const Token *){NULL});
    const char *near = closers(arena, open, false), *far = closers(arena, open, true) + strlen(near);
    const char *const endings[][3] = {
        {"", "", rest},     {"", ";", rest},    {"", ",", rest},    {near, "", rest},
        {near, ";", rest},  {near, "{}", rest}, {near, "};", rest}, {near, "}", rest},
        {"", "=>{}", rest}, {near, "", far},    {near, ";", far},   {near, "{}", far},
    };
    uint64_t fewest = UINT64_MAX, cost_of_dropping = rest[strspn(rest, " \t\n")] ? 2 : 0;
    for (size_t i = 0; i < COUNT_OF(endings) && fewest; i++) {
        const char *const *ending = endings[i];
        const char *tried =
            arena_format(arena, "%.*s%s%s%s%s", (int)begin, text, name, ending[0], ending[1], ending[2]);
        uint64_t errors = error_count(tried) + (ending[2] == rest ? 0 : cost_of_dropping);
        if (!best || errors < fewest) {
            best = tried;
            fewest = errors;
        }
    }
    return (Bytes){best, strlen(best)};
}

static int angle_change(int kind) {
    return (kind == '<' || kind == TOKEN_LT_OF_SHL || kind == TOKEN_TURBOFISH) -
           (kind == '>' || kind == TOKEN_GT_OF_GE || kind == TOKEN_GT_OF_SHR || kind == TOKEN_GT_OF_SHR_ASSIGN);
}

// The name before a `(`, past any generic arguments; or NULL.
static const Token *callee_before(const Token *token) {
    int depth = 0;
    token--;
    if (angle_change(token->kind) < 0)
        do
            depth += angle_change(token->kind);
        while ((--token)->kind != TOKEN_START_FILE && depth);
    return token->kind == TOKEN_NAME ? token : NULL;
}

static uint32_t commas_between(const Token *open, const Token *end) {
    uint32_t commas = 0;
    int depth = 0, angles = 0;
    for (const Token *token = open + 1; token < end; token++) {
        depth += token->kind == '(' || token->kind == '[' || token->kind == '{';
        depth -= token->kind == ')' || token->kind == ']' || token->kind == '}';
        angles += angles || token->kind == TOKEN_TURBOFISH ? angle_change(token->kind) : 0;
        commas += token->kind == ',' && !depth && !angles;
    }
    return commas;
}

bool find_call(const Query *query, uint32_t *callee, uint32_t *argument) {
    const Token *end;
    Tokens open = open_brackets(query->arena, query->document->file->text, query->offset, &end);
    while (open.count) {
        const Token *bracket = open.items[--open.count];
        const Token *name = bracket->kind == '(' ? callee_before(bracket) : NULL;
        if (name) {
            *callee = name->span.begin - 1;
            *argument = commas_between(bracket, end);
            return true;
        }
    }
    return false;
}
