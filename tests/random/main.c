// `generate FIRST COUNT` prints a file of the programs with those numbers. tests/run/language/random.c runs it.
//
// A program is some functions, and a kernel that calls the last of them for each unit. Every third kernel then has its
// units cooperate. The first unit's call is also made at compile time, and for a file's first programs by the host fn.
#include "generator.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

// Host code is lowered by the same code as a kernel's, and would be a third of the time.
enum { HOST_PROGRAMS = 12 };

// The last one is the entry.
static void print_functions(Generator *g, Function *functions) {
    for (int i = 0; i < g->function_count; i++) {
        Function *function = &functions[i];
        function->random = (Random){random_bits(&g->random)};
        function->by_value = any_type(g);
        function->by_reference = any_type(g);
        function->result = any_type(g);
        Value zeros[3] = {0};
        const Variable arguments[] = {
            {function->by_value, zeros[0].cells, .is_mutable = true},
            {function->by_reference, zeros[1].cells, .is_mutable = true, .is_reference = true},
            {.type = &g->types->items[TYPE_U32], .cells = zeros[2].cells}};
        bool is_entry = i == g->function_count - 1;
        if (is_entry)
            say(g, "fn p%" PRIu64 "(h: &mut u64)", g->program);
        else
            say(g, "pub fn p%" PRIu64 "_%d<T, comptime _v2: u32>(h: &mut u64, mut _v0: T, _v1: &mut %s)", g->program, i,
                function->by_reference->name);
        say(g, " -> %s {\n", function->result->name);
        run_function(g, i, g->out, is_entry ? NULL : arguments);
        say(g, "\n");
    }
}

static uint64_t run_entry(Generator *g, int unit) {
    int entry = g->function_count - 1;
    *g->hash = mixed(0, unit);
    Value result = run_function(g, entry, NULL, NULL);
    return mixed_value(*g->hash, g->functions[entry].result, result.cells);
}

// The sum of the units' results. The statements are printed for the narrower plane.
static uint64_t total_at(Generator g, int plane_dim, const uint64_t results[UNITS]) {
    uint64_t hashes[UNITS], total = 0;
    memcpy(hashes, results, sizeof hashes);
    g.out = plane_dim == 32 ? g.out : NULL;
    if (g.program % 3 == 0)
        cooperate(&g, plane_dim, hashes);
    for (int unit = 0; unit < UNITS; unit++)
        total += hashes[unit];
    return total;
}

static void print_program(const Types *types, uint64_t number, uint64_t count) {
    Function functions[MAX_FUNCTIONS];
    uint64_t hash = 0, results[UNITS];
    Generator g = {.random = {number}, .out = stdout, .types = types, .program = number, .functions = functions};
    g.hash = &hash;
    g.function_count = 2 + below(&g, MAX_FUNCTIONS - 1);
    print_functions(&g, functions);
    for (int unit = 0; unit < UNITS; unit++)
        results[unit] = run_entry(&g, unit);
    printf("fn first%" PRIu64 "(zero: u32) -> u64 { let h = &mut start(zero); mix(h, p%" PRIu64 "(h)); *h }\n", number,
           number);
    printf("kernel k%" PRIu64 "(out: &mut Outcome, on_host: Option<u64>) {\nclaim(out, claims%" PRIu64 "(on_host));\n",
           number, number);
    printf("let h = &mut start(UNIT_POS); mix(h, p%" PRIu64 "(h));\n", number);
    uint64_t narrow = total_at(g, 32, results), wide = total_at(g, 64, results);
    printf("report(out, *h);\n}\nfn claims%" PRIu64 "(on_host: Option<u64>) -> Claims {\n", number);
    printf("let at_comptime = comptime { first%" PRIu64 "(0) };\n", number);
    printf("Claims { number: %" PRIu64 ", count: %" PRIu64 ", at_comptime, on_host, first: %" PRIu64
           ", total: if PLANE_DIM == 32 { %" PRIu64 " } else { %" PRIu64 " } }\n}\n\n",
           number, count, results[0], narrow, wide);
    print_stray(&g);
}

static void print_launch(uint64_t number, uint64_t index) {
    printf("launch(1, UNITS) k%" PRIu64 "(&mut outcomes[%" PRIu64 "], ", number, index);
    if (index < HOST_PROGRAMS)
        printf("Some(first%" PRIu64 "(zero)));\n", number);
    else
        puts("None);");
}

int main(int argc, char **argv) {
    if (argc != 3) {
        fputs("usage: generate FIRST COUNT\n", stderr);
        return 2;
    }
    uint64_t first = strtoull(argv[1], NULL, 10), count = strtoull(argv[2], NULL, 10);
    static Types types;
    puts("use harness::*;\n\n/// Or else kernels that would fault are not run.\nconst IS_CHECKED: bool = true;");
    declare_types(&(Generator){.random = {~first}, .out = stdout}, &types);
    for (uint64_t i = 0; i < count; i++)
        print_program(&types, first + i, count);
    puts("export host fn run(zero: u32, outcomes: &mut [Outcome]) {");
    for (uint64_t i = 0; i < count; i++)
        print_launch(first + i, i);
    puts("}\nexport host fn stray(which: u64, x: &[u32], y: &mut [u32], out: &mut Stray) {");
    for (uint64_t i = 0; i < count; i++)
        printf("if which == %" PRIu64 " { launch_stray%" PRIu64 "(x, y, out); }\n", i, first + i);
    puts("}");
    return fflush(stdout) != 0;
}
