// What each kernel takes of a device, for --report.
//
// AMD's code generator writes its counts into the kernel's metadata. PTX has no real registers, so on NVIDIA only
// ptxas knows them, and a driver of another version may choose others.
#include "backend/backend.h"
#include "backend/tool.h"

#include <stdlib.h>
#include <string.h>

typedef struct {
    const char *registers, *spills, *stack; // "-" where it cannot be known
    uint64_t shared_bytes;
} Resources;

static const char UNKNOWN[] = "-";
static const char ROW[] = "%s%-8s %9s %7s %7s %7s  %s\n";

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

static bool measure(Report *report, const Program *program, Function *const *kernel, Resources *resources) {
    Arena *arena = report->diags->arena;
    *resources = (Resources){UNKNOWN, UNKNOWN, UNKNOWN, (*kernel)->shared.bytes};
    if (!target_is_gpu(target_of(program)))
        return true;
    KernelInfo info;
    Bytes text;
    ImageRequest image = {program, report->options->prefix, kernel, 1, &info};
    CodeOptions code = {.opt_level = report->options->opt_level};
    target_initialize(target_of(program));
    if (compile_image(&image, &code, CODE_ASM, report->diags, &text) != CODE_OK)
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
                                     integer_text(arena, used.shared_bytes), (*kernel)->name);
    }
    return true;
}

const char *backend_report(const Program *const *programs, size_t count, const BackendOptions *options, Diags *diags) {
    Report report = {options, diags,
                     arena_format(diags->arena, ROW, "", "target", "registers", "spills", "stack", "shared", "kernel"),
                     ""};
    for (size_t i = 0; i < count; i++)
        if (!add_rows(&report, programs[i]))
            return NULL;
    return arena_format(diags->arena, "%s%s", report.table, report.note);
}
