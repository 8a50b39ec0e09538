// What each kernel takes of a device, for --report.
//
// AMD's code generator writes its counts into the kernel's metadata. PTX has no real registers, so on NVIDIA only
// ptxas knows them, and a driver of another version may choose others.
#include "backend/backend.h"
#include "backend/cpu/cpu.h"
#include "backend/machine.h"
#include "backend/tool.h"

#include <stdlib.h>
#include <string.h>

typedef struct {
    const char *registers, *spills, *stack, *checks; // "-" where it cannot be known
    uint64_t shared_bytes;
    const char *form; // on the CPU
    LIST(CheckSite) sites;
} Resources;

static const char UNKNOWN[] = "-";
static const char ROW[] = "%s%-8s %9s %7s %7s %7s %7s  %s%s\n";

static uint64_t number_after(const char *text, const char *label) {
    const char *found = strstr(text, label);
    return found ? strtoull(found + strlen(label), NULL, 10) : 0;
}

static uint64_t number_before(const char *text, const char *label) {
    const char *found = strstr(text, label);
    while (found && found > text && found[-1] != ' ')
        found--;
    return found ? strtoull(found, NULL, 10) : 0;
}

static void read_metadata(Arena *arena, const char *text, Resources *resources) {
    uint64_t spilled = number_after(text, ".vgpr_spill_count:") + number_after(text, ".sgpr_spill_count:");
    resources->registers =
        arena_format(arena, "%juv+%jus", number_after(text, ".vgpr_count:"), number_after(text, ".sgpr_count:"));
    resources->spills = integer_text(arena, (__int128)spilled * sizeof(uint32_t));
    resources->stack = integer_text(arena, number_after(text, ".private_segment_fixed_size:"));
    resources->shared_bytes = number_after(text, ".group_segment_fixed_size:");
}

// Returns NULL, or why ptxas gave no answer.
static const char *ask_ptxas(Arena *arena, const char *chip, Bytes ptx, Resources *resources) {
    const char *const argv[] = {"ptxas", "-v", "-arch", chip, "-o", "/dev/stdout", "/dev/stdin", NULL};
    Bytes log;
    const char *problem = tool_run_for_log(arena, argv, ptx, &log);
    if (problem)
        return problem;
    resources->registers = integer_text(arena, number_after(log.data, "Used "));
    resources->spills = integer_text(arena, number_before(log.data, " bytes spill stores"));
    resources->stack = integer_text(arena, number_before(log.data, " bytes stack frame"));
    return NULL;
}

typedef struct {
    const BackendOptions *options;
    Diags *diags;
    const char *table, *note;
} Report;

static bool compile_kernel(Report *report, const ImageRequest *image, Resources *resources, Bytes *text) {
    Lowering *l = image_lower(image, &(CodeOptions){.opt_level = report->options->opt_level}, report->diags);
    bool is_done = machine_optimize(l, NULL) == CODE_OK;
    resources->checks = integer_text(l->arena, l->checks.count);
    FOR_EACH (site, l->checks)
        list_push(l->arena, &resources->sites, *site);
    is_done = is_done && machine_emit(l, CODE_ASM, text) == CODE_OK;
    machine_close(l);
    if (is_done)
        *text = image_finish(report->diags->arena, target_of(image->program), *text);
    return is_done;
}

static int compare_sites(const void *left, const void *right) {
    const CheckSite *a = left, *b = right;
    if (a->file != b->file)
        return a->file < b->file ? -1 : 1;
    return (a->line > b->line) - (a->line < b->line);
}

static void add_sites(Report *report, const Program *program, Resources *used) {
    CheckSite *sites = used->sites.items;
    if (!sites)
        return;
    qsort(sites, used->sites.count, sizeof *sites, compare_sites);
    for (uint32_t first = 0, end = 0; first < used->sites.count; first = end) {
        while (end < used->sites.count && compare_sites(&sites[first], &sites[end]) == 0)
            end++;
        const char *place = sites[first].file && sites[first].line
                                ? arena_format(report->diags->arena, "%s:%u", program_text(program, sites[first].file),
                                               sites[first].line)
                                : UNKNOWN;
        report->table = arena_format(report->diags->arena, "%s%42u  %s\n", report->table, end - first, place);
    }
}

static bool find_form(Report *report, const Program *program, const Function *kernel, Resources *resources) {
    const BackendOptions *options = report->options;
    CodeOptions code = {options->opt_level, options->debug_info, options->sanitize};
    Lowering *l = machine_open(target_of(program), program, &code, report->diags);
    cpu_lower_kernel(l, kernel);
    CpuForm form = cpu_optimize_kernel(l, kernel);
    const char *condition = form.needs_whole_rows ? ", if RUDA_DIM_X is a multiple of that" : "";
    const char *alone = form.is_coroutine ? "a coroutine for each unit" : "a loop over units";
    resources->form = form.lanes ? arena_format(l->arena, ": %u lanes%s", form.lanes, condition)
                                 : arena_format(l->arena, ": %s, since %s", alone, form.reason);
    machine_close(l);
    return !l->has_failed;
}

static bool measure(Report *report, const Program *program, Function *const *kernel, Resources *resources) {
    Arena *arena = report->diags->arena;
    *resources = (Resources){UNKNOWN, UNKNOWN, UNKNOWN, UNKNOWN, (*kernel)->shared.bytes, "", {0}};
    target_initialize(target_of(program));
    if (!target_is_gpu(target_of(program)))
        return find_form(report, program, *kernel, resources);
    KernelInfo info;
    Bytes text;
    ImageRequest image = {program, report->options->prefix, kernel, 1, &info};
    if (!compile_kernel(report, &image, resources, &text))
        return false;
    resources->shared_bytes = info.static_shared_bytes + info.extra_shared_bytes;
    const char *problem = NULL;
    if (program->target->vendor == VENDOR_AMD)
        read_metadata(arena, text.data, resources);
    else
        problem = ask_ptxas(arena, program->target->name, text, resources);
    if (problem)
        report->note = arena_format(arena, "Only ptxas knows NVIDIA's registers: %s\n", problem);
    return true;
}

static bool add_rows(Report *report, const Program *program) {
    Arena *arena = report->diags->arena;
    const TargetFacts *facts = program->target;
    const char *target = facts->vendor == VENDOR_CPU ? arena_format(arena, "cpu:%u", facts->plane_dim) : facts->name;
    FOR_EACH (kernel, program->kernels) {
        Resources used;
        if (!measure(report, program, kernel, &used))
            return false;
        report->table = arena_format(arena, ROW, report->table, target, used.registers, used.spills, used.stack,
                                     used.checks, integer_text(arena, used.shared_bytes), (*kernel)->name, used.form);
        if (report->options->lists_checks)
            add_sites(report, program, &used);
    }
    return true;
}

const char *backend_report(const Program *const *programs, size_t count, const BackendOptions *options, Diags *diags) {
    Report report = {
        options, diags,
        arena_format(diags->arena, ROW, "", "target", "registers", "spills", "stack", "checks", "shared", "kernel", ""),
        ""};
    for (size_t i = 0; i < count; i++)
        if (!add_rows(&report, programs[i]))
            return NULL;
    return arena_format(diags->arena, "%s%s", report.table, report.note);
}
