// Reads the command line, word by word.
#include "driver/options.h"

#include "driver/settle.h"

#include <ctype.h>
#include <errno.h>
#include <getopt.h>
#include <limits.h>
#include <sched.h>
#include <stdlib.h>
#include <string.h>

static const char usage[] = //
    "Usage: rudac [options] FILE.rk\n"
    "       rudac run [options] FILE.rk ITEM ARGUMENT...\n"
    "       rudac run [options] std OPERATION ARGUMENT...\n"
    "       rudac fmt [--check] FILE...\n"
    "       rudac lsp [options]\n"
    "\n"
    "Compiles GPU kernels into FILE.o, and declares their stubs in FILE.h.\n"
    "\n"
    "  -o PATH             the output; - is stdout. The header goes beside an object\n"
    "  --target LIST       `native` is this machine's cards and CPU; the `default` is\n"
    "                      " DEFAULT_TARGETS "\n"
    "  --emit KIND         object (default), header; or for one target ptx, cubin,\n"
    "                      hsaco, llvm, asm\n"
    "  --cubins            assemble the PTX with ptxas, and embed both\n"
    "  --check             report errors and warnings, and write nothing\n"
    "  -I DIR              also look for modules in DIR\n"
    "  -D NAME[=VALUE]     define a constant\n"
    "  -O0 .. -O3          how much to optimise; default 3\n"
    "  -g                  add debug information\n"
    "  --sanitize          on the CPU, find races, unset reads and divergent barriers\n"
    "  --report            print each kernel's registers, spills, checks and shared memory\n"
    "  --report-checks     the same, with the lines of the checks\n"
    "  -MD, -MF PATH       write a depfile for make or Ninja; default: beside the output\n"
    "  -j N                use N threads; default: one for each core\n"
    "  --prefix NAME       name stubs NAME_item; default: the file's name\n"
    "  --unchecked         leave out bounds, alignment and division checks\n"
    "  --fast-math         let floating-point operations be fused and reordered\n"
    "  --comptime-steps N  the budget of one compile-time evaluation\n"
    "  --stdlib DIR        where `std::` is; default: ../share/ruda/stdlib from rudac\n"
    "  --allow-internal    use what other packages keep to themselves, to test them\n"
    "  --version, --help\n"
    "\n"
    "`run` calls an export, or sum, cumsum, topk and so on, and prints its outputs.\n"
    "An argument is a value, or an array: x.npy, 1,2,3, 0..100 or zeros:3x4.\n"
    "\n"
    "  -o [NAME=]PATH      save an output as a .npy file\n"
    "  --device NAME       cuda:N, hip:N, cpu, cpu:32 or cpu:64; default: the best\n"
    "  --rudas X[,Y,Z]     default: enough for the longest array\n"
    "  --units X[,Y,Z]     in each ruda; default: 256, or the kernel's #[units]\n"
    "  --shared BYTES      dynamic shared memory\n"
    "  --bench             print the median time and GB/s\n"
    "\n"
    "`fmt` formats files in place, or with --check lists those that it would change.\n"
    "`lsp` is a language server, on stdin and stdout.\n"
    "\n"
    "Exit status: 0 on success, 1 for errors in the program, 2 for anything else.\n";

enum {
    OPTION_TARGET = UCHAR_MAX + 1,
    OPTION_EMIT,
    OPTION_CHECK,
    OPTION_MD,
    OPTION_MF,
    OPTION_PREFIX,
    OPTION_UNCHECKED,
    OPTION_FAST_MATH,
    OPTION_COMPTIME_STEPS,
    OPTION_STDLIB,
    OPTION_ALLOW_INTERNAL,
    OPTION_VERSION,
    OPTION_REPORT,
    OPTION_REPORT_CHECKS,
    OPTION_SANITIZE,
    OPTION_CUBINS,
    OPTION_DEVICE, // this and the rest are for `run`
    OPTION_RUDAS,
    OPTION_UNITS,
    OPTION_SHARED,
    OPTION_BENCH,
};

static const struct option long_options[] = {
    {"target", required_argument, NULL, OPTION_TARGET},
    {"emit", required_argument, NULL, OPTION_EMIT},
    {"check", no_argument, NULL, OPTION_CHECK},
    {"MD", no_argument, NULL, OPTION_MD},
    {"MF", required_argument, NULL, OPTION_MF},
    {"prefix", required_argument, NULL, OPTION_PREFIX},
    {"unchecked", no_argument, NULL, OPTION_UNCHECKED},
    {"fast-math", no_argument, NULL, OPTION_FAST_MATH},
    {"comptime-steps", required_argument, NULL, OPTION_COMPTIME_STEPS},
    {"stdlib", required_argument, NULL, OPTION_STDLIB},
    {"allow-internal", no_argument, NULL, OPTION_ALLOW_INTERNAL},
    {"version", no_argument, NULL, OPTION_VERSION},
    {"report", no_argument, NULL, OPTION_REPORT},
    {"report-checks", no_argument, NULL, OPTION_REPORT_CHECKS},
    {"sanitize", no_argument, NULL, OPTION_SANITIZE},
    {"cubins", no_argument, NULL, OPTION_CUBINS},
    {"device", required_argument, NULL, OPTION_DEVICE},
    {"rudas", required_argument, NULL, OPTION_RUDAS},
    {"units", required_argument, NULL, OPTION_UNITS},
    {"shared", required_argument, NULL, OPTION_SHARED},
    {"bench", no_argument, NULL, OPTION_BENCH},
    {"help", no_argument, NULL, 'h'},
    {0},
};

static const Emit emits[] = {
    {"object", ".o", ACTION_COMPILE, EMIT_OBJECT, true},   {"header", ".h", ACTION_HEADER, EMIT_OBJECT, false},
    {"ptx", ".ptx", ACTION_COMPILE, EMIT_PTX, false},      {"cubin", ".cubin", ACTION_COMPILE, EMIT_CUBIN, true},
    {"hsaco", ".hsaco", ACTION_COMPILE, EMIT_HSACO, true}, {"llvm", ".ll", ACTION_COMPILE, EMIT_LLVM, false},
    {"asm", ".s", ACTION_COMPILE, EMIT_ASM, false},
};

const char *options_help(Arena *arena) {
    return arena_format(arena, "%sTargets: %s.\n", usage, known_targets(arena));
}

static bool read_number(const char *option, const char *text, uint64_t low, uint64_t high, uint64_t *number) {
    char *end = NULL;
    errno = 0;
    *number = strtoull(text, &end, 10);
    if (isdigit((unsigned char)*text) && !*end && !errno && *number >= low && *number <= high)
        return true;
    return misuse("%s takes a whole number from %ju to %ju, not `%s`", option, low, high, text);
}

static bool read_unsigned(const char *option, const char *text, unsigned low, unsigned high, unsigned *number) {
    uint64_t wide = 0;
    bool ok = read_number(option, text, low, high, &wide);
    *number = (unsigned)wide;
    return ok;
}

static bool read_emit(Reader *reader, const char *name) {
    const char *known = NULL;
    for (size_t i = 0; i < COUNT_OF(emits); i++) {
        reader->emit = &emits[i];
        if (strcmp(name, emits[i].name) == 0)
            return true;
        known = comma_join(reader->arena, known, emits[i].name);
    }
    return misuse("unknown kind of output `%s`; --emit takes %s", name, known);
}

static bool read_operand(Reader *reader, const char *word) {
    Options *options = reader->options;
    if (options->action == ACTION_FORMAT)
        list_push(reader->arena, &options->format.paths, word);
    else if (options->action == ACTION_SERVE)
        return misuse("`rudac lsp` takes its files from the editor, not `%s`", word);
    else if (!options->resolve.root_path)
        options->resolve.root_path = word;
    else if (options->action != ACTION_RUN)
        return misuse("more than one input file: `%s` and `%s`", options->resolve.root_path, word);
    else if (!options->run.item)
        options->run.item = word;
    else
        list_push(reader->arena, &options->run.arguments, word);
    return true;
}

static bool read_axes(Reader *reader, const char *option, const char *list, ruda_dim3 *dim) {
    Strings lengths = add_names(reader->arena, (Strings){0}, list);
    *dim = (ruda_dim3){1, 1, 1};
    uint32_t *axes[] = {&dim->x, &dim->y, &dim->z};
    if (lengths.count > COUNT_OF(axes))
        return misuse("%s takes up to three numbers, not `%s`", option, list);
    for (uint32_t i = 0; i < lengths.count; i++)
        if (!read_unsigned(option, lengths.items[i], 1, UINT32_MAX, axes[i]))
            return false;
    return true;
}

static bool read_run_option(Reader *reader, int option) {
    RunOptions *run = &reader->options->run;
    switch (option) {
    case OPTION_RUDAS:
        return read_axes(reader, "--rudas", optarg, &run->grid.count);
    case OPTION_UNITS:
        return read_axes(reader, "--units", optarg, &run->grid.dim);
    case OPTION_SHARED:
        return read_number("--shared", optarg, 0, UINT32_MAX, &run->grid.shared_bytes);
    case OPTION_DEVICE:
        run->device = optarg;
        return true;
    case OPTION_BENCH:
        run->is_bench = true;
        return true;
    default:
        list_push(reader->arena, &run->saves, optarg);
        return true;
    }
}

static const char *option_name(int value) {
    const struct option *option = long_options;
    while (option->val != value)
        option++;
    return option->name;
}

// Whether the command, if it is `fmt` or `lsp`, has a use for it.
static bool takes_option(Action action, int option) {
    bool is_common = option == 1 || option == 'h' || option == '?' || option == ':';
    if (action == ACTION_FORMAT)
        return is_common || option == OPTION_CHECK;
    return action != ACTION_SERVE || is_common || option == 'I' || option == 'D' || option == OPTION_TARGET ||
           option == OPTION_STDLIB || option == OPTION_ALLOW_INTERNAL || option == OPTION_COMPTIME_STEPS;
}

// `word` is the last one that getopt took.
static bool read_option(Reader *reader, int option, const char *word) {
    Options *options = reader->options;
    if (!takes_option(options->action, option))
        return options->action == ACTION_FORMAT
                   ? misuse("`rudac fmt` has one style, and no option but --check")
                   : misuse("`rudac lsp` takes only -I, -D, --target, --stdlib, --allow-internal and --comptime-steps");
    bool is_run = options->action == ACTION_RUN;
    if (option >= OPTION_DEVICE || (is_run && option == 'o'))
        return is_run ? read_run_option(reader, option) : misuse("--%s is for `rudac run`", option_name(option));
    if (is_run && (option == OPTION_EMIT || option == OPTION_CHECK || option == OPTION_MD || option == OPTION_MF))
        return misuse("`rudac run` takes no --%s", option_name(option));
    switch (option) {
    case 1:
        return read_operand(reader, optarg);
    case OPTION_SANITIZE:
        options->backend.sanitize = true;
        return true;
    case OPTION_CUBINS:
        options->backend.embeds_cubins = true;
        return true;
    case OPTION_REPORT:
    case OPTION_REPORT_CHECKS:
        options->backend.lists_checks |= option == OPTION_REPORT_CHECKS;
        options->wants_report = true;
        return true;
    case 'O':
        return read_unsigned("-O", optarg, 0, 3, &options->backend.opt_level);
    case 'j':
        return read_unsigned("-j", optarg, 1, UINT16_MAX, &options->backend.jobs);
    case OPTION_COMPTIME_STEPS:
        return read_number("--comptime-steps", optarg, 1, INT64_MAX, &options->sema.comptime_steps);
    case OPTION_EMIT:
        return read_emit(reader, optarg);
    case 'o':
        options->output_path = optarg;
        return true;
    case 'I':
        list_push(reader->arena, &options->resolve.include_dirs, optarg);
        return true;
    case 'D':
        list_push(reader->arena, &options->resolve.definitions, optarg);
        return true;
    case 'g':
        options->backend.debug_info = true;
        return true;
    case OPTION_TARGET:
        reader->target_names = add_names(reader->arena, reader->target_names, optarg);
        return true;
    case OPTION_MF:
        options->depfile_path = optarg;
        return true;
    case OPTION_MD:
        reader->wants_depfile = true;
        return true;
    case OPTION_PREFIX:
        options->backend.prefix = optarg;
        return true;
    case OPTION_UNCHECKED:
        options->sema.unchecked = true;
        return true;
    case OPTION_FAST_MATH:
        options->sema.fast_math = true;
        return true;
    case OPTION_STDLIB:
        options->resolve.stdlib_dir = optarg;
        return true;
    case OPTION_ALLOW_INTERNAL:
        options->resolve.allows_internal = true;
        return true;
    case OPTION_CHECK:
        options->format.only_checks = true;
        options->action = options->action == ACTION_FORMAT ? ACTION_FORMAT : ACTION_CHECK;
        return true;
    case OPTION_VERSION:
        options->action = ACTION_VERSION;
        return true;
    case 'h':
        options->action = ACTION_HELP;
        return true;
    case ':':
        return misuse("`%s` needs a value", word);
    default:
        return misuse("unknown option `%s`; see `rudac --help`", word);
    }
}

static unsigned core_count(void) {
    cpu_set_t cores;
    return sched_getaffinity(0, sizeof cores, &cores) == 0 ? (unsigned)CPU_COUNT(&cores) : 1;
}

static bool is_negative_number(const char *word) {
    return word[0] == '-' && (isdigit((unsigned char)word[1]) || word[1] == '.' || strncmp(word, "-inf", 4) == 0);
}

// As getopt does, gives 1 for an operand, which for `run` may start with a minus sign.
static int next_option(const Options *options, int argc, char **argv) {
    if (options->action != ACTION_RUN || optind == argc || !is_negative_number(argv[optind]))
        return getopt_long_only(argc, argv, "-:o:I:D:O:j:gh", long_options, NULL);
    optarg = argv[optind++];
    return 1;
}

static Action action_of(const char *word) {
    static const char *const commands[] = {[ACTION_RUN] = "run", [ACTION_FORMAT] = "fmt", [ACTION_SERVE] = "lsp"};
    for (size_t i = 0; word && i < COUNT_OF(commands); i++)
        if (commands[i] && strcmp(word, commands[i]) == 0)
            return (Action)i;
    return ACTION_COMPILE;
}

bool options_parse(Arena *arena, int argc, char **argv, Options *options) {
    *options = (Options){.backend = {.opt_level = 3, .jobs = core_count()}};
    Reader reader = {.arena = arena, .options = options, .emit = &emits[0]};
    options->action = action_of(argv[1]);
    optind = options->action == ACTION_COMPILE ? 1 : 2;
    for (int option = 0; (option = next_option(options, argc, argv)) != -1;) {
        if (!read_option(&reader, option, argv[optind - 1]))
            return false;
        if (options->action == ACTION_HELP || options->action == ACTION_VERSION)
            return true;
    }
    for (int i = optind; i < argc; i++)
        if (!read_operand(&reader, argv[i]))
            return false;
    if (!options->resolve.root_path && !options->format.paths.count && options->action != ACTION_SERVE)
        return misuse("no input file; see `rudac --help`");
    return settle_options(&reader);
}
