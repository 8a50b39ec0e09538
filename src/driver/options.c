// Reads the command line, then settles what it left open: targets, output paths, the stubs' prefix, the stdlib.
#include "driver/options.h"

#include "backend/header.h"
#include "driver/outputs.h"

#include <ctype.h>
#include <errno.h>
#include <getopt.h>
#include <libgen.h>
#include <limits.h>
#include <sched.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#define DEFAULT_TARGETS "sm_80,gfx90a,gfx942,gfx1100,cpu"

static const char usage[] = //
    "Usage: rudac [options] FILE.rk\n"
    "       rudac run [options] FILE.rk ITEM ARGUMENT...\n"
    "       rudac run [options] std OPERATION ARGUMENT...\n"
    "\n"
    "Compiles GPU kernels into FILE.o, and declares their stubs in FILE.h.\n"
    "\n"
    "  -o PATH             the output; - is stdout. The header goes beside an object\n"
    "  --target LIST       default: " DEFAULT_TARGETS "\n"
    "  --emit KIND         object (default), header; or for one target ptx, cubin,\n"
    "                      hsaco, llvm, asm\n"
    "  --check             report errors and warnings, and write nothing\n"
    "  -I DIR              also look for modules in DIR\n"
    "  -D NAME[=VALUE]     define a constant\n"
    "  -O0 .. -O3          how much to optimise; default 3\n"
    "  -g                  add debug information\n"
    "  --sanitize          on the CPU, find races, unset reads and divergent barriers\n"
    "  --report            print each kernel's registers, spills and shared memory\n"
    "  -MD, -MF PATH       write a depfile for make or Ninja; default: beside the output\n"
    "  -j N                use N threads; default: one for each core\n"
    "  --prefix NAME       name stubs NAME_item; default: the file's name\n"
    "  --unchecked         leave out bounds, alignment and division checks\n"
    "  --fast-math         let floating-point operations be fused and reordered\n"
    "  --comptime-steps N  the budget of one compile-time evaluation\n"
    "  --stdlib DIR        where `std::` is; default: ../share/ruda/stdlib from rudac\n"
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
    OPTION_VERSION,
    OPTION_REPORT,
    OPTION_SANITIZE,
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
    {"version", no_argument, NULL, OPTION_VERSION},
    {"report", no_argument, NULL, OPTION_REPORT},
    {"sanitize", no_argument, NULL, OPTION_SANITIZE},
    {"device", required_argument, NULL, OPTION_DEVICE},
    {"rudas", required_argument, NULL, OPTION_RUDAS},
    {"units", required_argument, NULL, OPTION_UNITS},
    {"shared", required_argument, NULL, OPTION_SHARED},
    {"bench", no_argument, NULL, OPTION_BENCH},
    {"help", no_argument, NULL, 'h'},
    {0},
};

typedef struct {
    const char *name, *extension;
    Action action;
    EmitKind kind;
    bool is_binary;
} Emit;

static const Emit emits[] = {
    {"object", ".o", ACTION_COMPILE, EMIT_OBJECT, true},   {"header", ".h", ACTION_HEADER, EMIT_OBJECT, false},
    {"ptx", ".ptx", ACTION_COMPILE, EMIT_PTX, false},      {"cubin", ".cubin", ACTION_COMPILE, EMIT_CUBIN, true},
    {"hsaco", ".hsaco", ACTION_COMPILE, EMIT_HSACO, true}, {"llvm", ".ll", ACTION_COMPILE, EMIT_LLVM, false},
    {"asm", ".s", ACTION_COMPILE, EMIT_ASM, false},
};

typedef struct {
    Arena *arena;
    Options *options;
    const Emit *emit;
    Strings target_names;
    bool wants_depfile;
} Reader;

bool misuse(const char *format, ...) {
    va_list args;
    va_start(args, format);
    fputs("rudac: error: ", stderr);
    vfprintf(stderr, format, args);
    fputc('\n', stderr);
    va_end(args);
    return false;
}

const char *options_join(Arena *arena, const char *list, const char *item) {
    return list ? arena_format(arena, "%s, %s", list, item) : item;
}

size_t options_name_length(const char *word) {
    size_t length = 0;
    while (isalnum((unsigned char)word[length]) || word[length] == '_')
        length++;
    return word[length] == '=' ? length : 0;
}

static const char *known_targets(Arena *arena) {
    const char *list = NULL;
    for (size_t i = 0; backend_target_name(i); i++)
        list = options_join(arena, list, backend_target_name(i));
    return list;
}

const char *options_help(Arena *arena) {
    return arena_format(arena, "%sTargets: %s.\n", usage, known_targets(arena));
}

// ---- Reading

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
        known = options_join(reader->arena, known, emits[i].name);
    }
    return misuse("unknown kind of output `%s`; --emit takes %s", name, known);
}

static Strings add_names(Arena *arena, Strings names, const char *list) {
    for (char *rest = arena_format(arena, "%s", list); rest;)
        list_push(arena, &names, strsep(&rest, ","));
    return names;
}

static bool read_operand(Reader *reader, const char *word) {
    Options *options = reader->options;
    if (!options->resolve.root_path)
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

// `word` is the last one that getopt took.
static bool read_option(Reader *reader, int option, const char *word) {
    Options *options = reader->options;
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
    case OPTION_REPORT:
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
    case OPTION_CHECK:
        options->action = ACTION_CHECK;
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

// ---- Settling

static bool is_loose(const Reader *reader) {
    return reader->emit->kind != EMIT_OBJECT;
}

static bool can_emit(Reader *reader, const char *name) {
    TargetList targets = {0};
    return backend_add_target(reader->arena, &targets, name) && backend_can_emit(targets.items[0], reader->emit->kind);
}

static Strings default_targets(Reader *reader) {
    Strings all = add_names(reader->arena, (Strings){0}, DEFAULT_TARGETS), usable = {0};
    FOR_EACH (name, all)
        if (can_emit(reader, *name))
            list_push(reader->arena, &usable, *name);
    return usable;
}

static bool settle_targets(Reader *reader) {
    Strings names = reader->target_names.count ? reader->target_names : default_targets(reader);
    FOR_EACH (name, names) {
        if (!backend_add_target(reader->arena, &reader->options->targets, *name))
            return misuse("unknown target `%s`; the targets are %s", *name, known_targets(reader->arena));
        if (is_loose(reader) && strcmp(*name, names.items[0]) != 0)
            return misuse("--emit %s is for one target: choose it with --target", reader->emit->name);
        if (!can_emit(reader, *name))
            return misuse("target `%s` has no %s output", *name, reader->emit->name);
    }
    return true;
}

static const char *file_name(const char *path) {
    const char *slash = strrchr(path, '/');
    return slash ? slash + 1 : path;
}

static const char *with_extension(Arena *arena, const char *path, const char *extension) {
    const char *name = file_name(path), *dot = strrchr(name, '.');
    size_t length = dot && dot != name ? (size_t)(dot - path) : strlen(path);
    return arena_format(arena, "%.*s%s", (int)length, path, extension);
}

static bool settle_prefix(Reader *reader) {
    BackendOptions *backend = &reader->options->backend;
    backend->source_name = file_name(reader->options->resolve.root_path);
    if (!backend->prefix)
        backend->prefix = header_prefix(reader->arena, with_extension(reader->arena, backend->source_name, ""));
    const char *usable = header_prefix(reader->arena, backend->prefix);
    if (strcmp(usable, backend->prefix) != 0)
        return misuse("C names cannot start with `%s_`; try --prefix %s", backend->prefix, usable);
    return true;
}

static bool settle_paths(Reader *reader) {
    Options *options = reader->options;
    if (!options->output_path)
        options->output_path = with_extension(reader->arena, options->backend.source_name, reader->emit->extension);
    const char *output = options->output_path;
    if (reader->emit->is_binary && strcmp(output, "-") == 0 && isatty(STDOUT_FILENO))
        return misuse("--emit %s is binary, and stdout is a terminal", reader->emit->name);
    if (options->wants_report && strcmp(output, "-") == 0)
        return misuse("--report goes to stdout, so the output cannot");
    if (output_is_stream(output))
        return !(reader->wants_depfile || options->depfile_path) ||
               misuse("a depfile needs an output that is a file, not `%s`", output);
    if (options->action == ACTION_COMPILE && !is_loose(reader))
        options->header_path = with_extension(reader->arena, output, ".h");
    if (reader->wants_depfile && !options->depfile_path)
        options->depfile_path = with_extension(reader->arena, output, ".d");
    return true;
}

static bool settle_run(Reader *reader) {
    Options *options = reader->options;
    RunOptions *run = &options->run;
    options->backend.packed_stubs = true;
    run->has_targets = reader->target_names.count > 0;
    run->is_library = strcmp(options->resolve.root_path, "std") == 0;
    if (run->is_library && (options->wants_report || options->backend.sanitize))
        return misuse("`std` is compiled already, so it takes no --%s", options->wants_report ? "report" : "sanitize");
    if (run->is_library && (run->grid.count.x || run->grid.dim.x || run->grid.shared_bytes))
        return misuse("`std` plans its own launches, so it takes no --rudas, --units or --shared");
    return true;
}

static bool settle_action(Reader *reader) {
    Options *options = reader->options;
    if (options->action == ACTION_RUN)
        return settle_run(reader);
    if (options->action == ACTION_CHECK)
        return !(options->output_path || options->depfile_path || reader->wants_depfile) ||
               misuse("--check writes nothing, so it takes no -o, -MD or -MF");
    options->action = reader->emit->action;
    options->backend.emit = reader->emit->kind;
    return settle_paths(reader);
}

// The prefix can be moved, so the stdlib is found from the executable: PREFIX/bin/rudac.
static bool settle_stdlib(Reader *reader) {
    ResolveOptions *resolve = &reader->options->resolve;
    if (resolve->stdlib_dir)
        return true;
    char executable[PATH_MAX];
    if (!realpath("/proc/self/exe", executable))
        return misuse("cannot find the stdlib, since /proc/self/exe cannot be read: %s; use --stdlib", strerror(errno));
    resolve->stdlib_dir = arena_format(reader->arena, "%s/share/ruda/stdlib", dirname(dirname(executable)));
    return true;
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

bool options_parse(Arena *arena, int argc, char **argv, Options *options) {
    *options = (Options){.backend = {.opt_level = 3, .jobs = core_count()}};
    Reader reader = {.arena = arena, .options = options, .emit = &emits[0]};
    if (argc > 1 && strcmp(argv[1], "run") == 0) {
        options->action = ACTION_RUN;
        optind = 2;
    }
    for (int option = 0; (option = next_option(options, argc, argv)) != -1;) {
        if (!read_option(&reader, option, argv[optind - 1]))
            return false;
        if (options->action == ACTION_HELP || options->action == ACTION_VERSION)
            return true;
    }
    for (int i = optind; i < argc; i++)
        if (!read_operand(&reader, argv[i]))
            return false;
    if (!options->resolve.root_path)
        return misuse("no input file; see `rudac --help`");
    return settle_targets(&reader) && settle_prefix(&reader) && settle_action(&reader) && settle_stdlib(&reader);
}
