// The data through which the runtime knows an object: the structs of ruda/module.h, field by field.
#include "backend/object/object.h"
#include "backend/object/stub.h"
#include "lower/host.h"
#include "lower/ir.h"
#include "support/map.h"

#include <assert.h>
#include <ruda/module.h>
#include <string.h>

typedef LIST(LLVMValueRef) Records;

LLVMValueRef add_variable(Lowering *l, LLVMValueRef value, const char *name) {
    LLVMValueRef global = LLVMAddGlobal(l->module, LLVMTypeOf(value), name);
    LLVMSetInitializer(global, value);
    return global;
}

static LLVMValueRef describe_array(Lowering *l, Records records) {
    assert(records.items);
    return ir_constant(l, LLVMConstArray2(LLVMTypeOf(records.items[0]), records.items, records.count));
}

// ---- The module

static LLVMValueRef describe_target(Lowering *l, const TargetFacts *target) {
    static const uint32_t kinds[] = {
        [VENDOR_NVIDIA] = RUDA_TARGET_CUDA, [VENDOR_AMD] = RUDA_TARGET_HIP, [VENDOR_CPU] = RUDA_TARGET_CPU};
    return ir_record(l, VALUES(ir_text(l, target->name), ir_i32(l, kinds[target->vendor]), ir_i32(l, target->arch),
                               ir_i32(l, target->plane_dim), ir_i32(l, 0)));
}

static void add_text(Lowering *l, Records *texts, Map *seen, const char *text) {
    void **slot = map_slot(l->arena, seen, text, strlen(text));
    if (*slot)
        return;
    *slot = texts;
    list_push(l->arena, texts, ir_record(l, VALUES(ir_i64(l, text_id(text)), ir_text(l, text))));
}

static Records describe_texts(Lowering *l, const ObjectRequest *request) {
    Records texts = {0};
    Map seen = {0};
    add_text(l, &texts, &seen, STUB_BAD_TAG);
    FOR_EACH (export, request->programs[0]->exports)
        for (uint32_t i = 0; i < export->function->param_count; i++)
            add_text(l, &texts, &seen, stub_param_name(l->arena, export->function, i));
    for (size_t i = 0; i < request->program_count; i++)
        FOR_EACH (text, request->programs[i]->texts)
            add_text(l, &texts, &seen, *text);
    return texts;
}

LLVMValueRef describe_module(Lowering *l, const ObjectRequest *request) {
    Records targets = {0};
    for (size_t i = 0; i < request->program_count; i++)
        list_push(l->arena, &targets, describe_target(l, request->programs[i]->target));
    Records texts = describe_texts(l, request);
    LLVMValueRef name = ir_text(
        l, arena_format(l->arena, "%s%s", request->options->is_library ? "std/" : "", request->options->source_name));
    LLVMValueRef module =
        ir_record(l, VALUES(ir_i32(l, RUDA_MODULE_VERSION), ir_i32(l, targets.count), describe_array(l, targets),
                            ir_i64(l, texts.count), describe_array(l, texts), name, ir_i64(l, 0)));
    return add_variable(l, module, "ruda.module");
}

// ---- Kernels

const char *piece_entry_name(Arena *arena, const Piece *piece) {
    return arena_format(arena, "%s.entry", host_symbol(arena, piece->program, piece->kernels[0]));
}

static LLVMValueRef declare_entry(Lowering *l, const Piece *piece) {
    const char *name = piece_entry_name(l->arena, piece->twin ? piece->twin : piece);
    LLVMValueRef entry = LLVMGetNamedFunction(l->module, name);
    LLVMTypeRef params[] = {l->ptr, l->ptr};
    return entry ? entry : LLVMAddFunction(l->module, name, LLVMFunctionType(l->void_type, params, 2, false));
}

void describe_kernels(Lowering *l, const Piece *piece) {
    LLVMValueRef image = piece->kind == PIECE_IMAGE ? describe_image(l, piece) : LLVMConstNull(l->ptr);
    LLVMValueRef entry = piece->kind == PIECE_CPU_KERNEL ? declare_entry(l, piece) : LLVMConstNull(l->ptr);
    const Target *target = target_of(piece->program);
    uint32_t flags = target->ops->waits_first && target->ops->waits_first(target) ? RUDA_KERNEL_WAITS : 0;
    for (uint32_t i = 0; i < piece->kernel_count; i++) {
        const Function *kernel = piece->kernels[i];
        const KernelInfo *info = &piece->infos[i];
        LLVMValueRef record =
            ir_record(l, VALUES(ir_text(l, info->symbol), image, entry, ir_i32(l, info->static_shared_bytes),
                                ir_i32(l, info->extra_shared_bytes), ir_i32(l, kernel->units), ir_i32(l, flags),
                                ir_i64(l, 0), ir_i32(l, kernel->cluster[0]), ir_i32(l, kernel->cluster[1]),
                                ir_i32(l, kernel->cluster[2]), ir_i32(l, info->stack_bytes)));
        add_variable(l, record, host_symbol(l->arena, piece->program, kernel));
    }
}
