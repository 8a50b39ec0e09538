// A kernel for each level of the instruction set, in one module, behind an entry that picks.
//
//     baseline:  any x86-64. One unit at a time, which is right for every kernel and every shape of launch
//     AVX2:      x86-64-v3. Units in lanes; or else one at a time again, unless that takes coroutines
//
// Neither level fuses or reorders arithmetic, unless fast maths allows it, so they give the same bits.
#include "backend/cpu/cpu.h"
#include "backend/cpu/lanes/lanes.h"
#include "backend/cpu/unit.h"
#include "backend/machine.h"
#include "lower/ir.h"

#include <llvm-c/Linker.h>
#include <ruda/module.h>

static const char AVX2_CHIP[] = "x86-64-v3";
// Without it, LLVM makes a gather into a branch for each lane.
static const char AVX2_FEATURES[] = "+fast-gather";

typedef LIST(LLVMModuleRef) Modules;

static Lowering *open_avx2(const Lowering *baseline, const TargetOps *ops) {
    Target *target = arena_copy(baseline->arena, baseline->target, sizeof *target);
    target->chip = AVX2_CHIP;
    target->ops = ops;
    return machine_open(target, baseline->program, &baseline->options, baseline->diags);
}

// All of an object's code is generated at once, for the baseline, but for functions that name another chip.
static void mark_as_avx2(Lowering *l) {
    for (l->function = LLVMGetFirstFunction(l->module); l->function; l->function = LLVMGetNextFunction(l->function)) {
        if (LLVMIsDeclaration(l->function))
            continue;
        ir_text_attribute(l, IR_FUNCTION, "target-cpu", AVX2_CHIP);
        ir_text_attribute(l, IR_FUNCTION, "target-features", AVX2_FEATURES);
    }
}

// Closes `avx2`, and adds its module to `modules`, in the context of `l`, if it is wanted and sound.
static void take_module(Lowering *l, Lowering *avx2, bool is_wanted, Modules *modules) {
    l->has_failed |= avx2->has_failed;
    if (is_wanted && !l->has_failed) {
        mark_as_avx2(avx2);
        list_push(l->arena, modules, machine_read_bitcode(l, machine_bitcode(avx2)));
        l->stack_bytes += avx2->stack_bytes;
    }
    machine_close(avx2);
}

static void compile_unit_loop(Lowering *l, const Function *kernel, Modules *modules) {
    Lowering *avx2 = open_avx2(l, l->target->ops);
    cpu_lower_kernel(avx2, kernel);
    cpu_optimize_units(avx2, kernel);
    if (!avx2->has_failed)
        ir_rename(LLVMGetNamedFunction(avx2->module, CPU_ENTRY_NAME), CPU_AVX2_NAME);
    avx2->stack_bytes = 0; // it runs in place of the same code
    take_module(l, avx2, true, modules);
}

static LanesVerdict compile_lanes(Lowering *l, const Function *kernel, LanesWish wish, Modules *modules) {
    Lowering *lanes = open_avx2(l, lanes_target_ops(l->arena));
    LanesVerdict verdict = lanes_compile(lanes, kernel, wish);
    take_module(l, lanes, verdict.width > 0, modules);
    if (verdict.wants_ragged && !l->has_failed)
        compile_lanes(l, kernel, LANES_RAGGED, modules);
    return verdict;
}

static void link_levels(Lowering *l, Modules modules) {
    LLVMValueRef baseline = LLVMGetNamedFunction(l->module, CPU_ENTRY_NAME);
    ir_rename(baseline, CPU_BASELINE_NAME);
    FOR_EACH (module, modules)
        l->has_failed |= LLVMLinkModules2(l->module, *module);
    LLVMValueRef ragged = LLVMGetNamedFunction(l->module, CPU_RAGGED_NAME);
    if (ragged && LLVMIsDeclaration(ragged))
        LLVMReplaceAllUsesWith(ragged, baseline);
    else if (ragged)
        LLVMSetLinkage(ragged, LLVMInternalLinkage);
    LLVMSetLinkage(baseline, LLVMInternalLinkage);
    LLVMSetLinkage(LLVMGetNamedFunction(l->module, CPU_AVX2_NAME), LLVMInternalLinkage);
}

static void add_choice_of_level(Lowering *l) {
    cpu_begin_entry(l, CPU_ENTRY_NAME, NULL);
    LLVMValueRef level = ir_offset(l, LLVMGetLastParam(l->function), offsetof(ruda_cpu_context, level));
    LLVMBasicBlockRef newer = ir_block(l, "avx2"), older = ir_block(l, "baseline");
    ir_branch_likely(l, LLVMBuildIsNotNull(l->builder, ir_load(l, l->i64, level, sizeof(uint64_t)), ""), newer, older);
    ir_enter(l, newer);
    cpu_call_entry(l, CPU_AVX2_NAME);
    ir_enter(l, older);
    cpu_call_entry(l, CPU_BASELINE_NAME);
    lower_end(l);
}

static const char *only_baseline(const Lowering *l) {
    if (l->options.sanitize)
        return "it is sanitized";
    if (l->options.debug_info)
        return "it is compiled for a debugger";
    return l->options.opt_level == 0 ? "it is not optimised" : NULL;
}

static const char *never_in_lanes(const Function *kernel) {
    if (kernel->cluster[0])
        return "its rudas form clusters";
    if (kernel->has_no_lanes)
        return "it has #[no_lanes]";
    return kernel->units == 1 ? "a ruda has only one" : NULL;
}

static void compile_for_avx2(Lowering *l, const Function *kernel, CpuForm *form, Modules *modules) {
    form->reason = never_in_lanes(kernel);
    if (!form->reason) {
        LanesVerdict verdict =
            compile_lanes(l, kernel, form->is_coroutine ? LANES_IF_POSSIBLE : LANES_IF_QUICKER, modules);
        *form = (CpuForm){verdict.width, verdict.refusal, verdict.needs_whole_rows, form->is_coroutine};
    }
    if (!form->lanes && !form->is_coroutine && !l->has_failed)
        compile_unit_loop(l, kernel, modules);
}

CpuForm cpu_optimize_kernel(Lowering *l, const Function *kernel) {
    CpuForm form = {.reason = only_baseline(l), .is_coroutine = ((const CpuUnit *)l->user)->stops};
    Modules modules = {0};
    cpu_optimize_units(l, kernel);
    if (!form.reason && !l->has_failed)
        compile_for_avx2(l, kernel, &form, &modules);
    if (modules.count && !l->has_failed) {
        link_levels(l, modules);
        add_choice_of_level(l);
    }
    return form;
}
