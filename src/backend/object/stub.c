// A stub's C signature, and its path from there to the export.
//
// Every C argument is first copied to its place in the argument buffer, so that the checks and the export see the
// program's own layout and nothing of the C calling convention.
#include "backend/object/stub.h"
#include "backend/object/c_abi.h"
#include "lower/host.h"
#include "lower/ir.h"

#include <ruda/module.h>

// One argument as C passes it, and the first of the LLVM parameters that carry it.
typedef struct {
    CArgument abi;
    unsigned first;
} Incoming;

typedef struct {
    Lowering *l;
    const Function *function;
    CRegisters taken;
    LIST(LLVMTypeRef) llvm_params;
    LIST(Incoming) incoming;
    uint32_t received; // how many of them
    bool is_packed;
} Stub;

// ---- The signature

static void expect(Stub *stub, CArgument abi) {
    Lowering *l = stub->l;
    list_push(l->arena, &stub->incoming, (Incoming){abi, stub->llvm_params.count});
    if (abi.on_stack) {
        list_push(l->arena, &stub->llvm_params, l->ptr);
        return;
    }
    for (int i = 0; i < C_ABI_MAX_WORDS; i++)
        if (abi.words[i] != WORD_PADDING)
            list_push(l->arena, &stub->llvm_params, abi.words[i] == WORD_SSE ? l->f64 : l->i64);
}

static void expect_parameter(Stub *stub, const Type *type) {
    const Fields *nullable = c_abi_nullable(type);
    if (nullable) {
        expect_parameter(stub, nullable->items[0].type);
    } else if (type->kind == TYPE_REF) {
        expect(stub, c_abi_word(&stub->taken));
        if (type_is_slice(type))
            expect(stub, c_abi_word(&stub->taken));
    } else if (type->size) {
        expect(stub, c_abi_value(&stub->taken, type));
    }
}

static void mark_stack_arguments(Stub *stub) {
    Lowering *l = stub->l;
    FOR_EACH (argument, stub->incoming) {
        if (!argument->abi.on_stack)
            continue;
        uint64_t align = argument->abi.align > C_ABI_WORD_BYTES ? argument->abi.align : C_ABI_WORD_BYTES;
        uint64_t words = (argument->abi.size + C_ABI_WORD_BYTES - 1) / C_ABI_WORD_BYTES;
        ir_type_attribute(l, argument->first + 1, "byval", LLVMArrayType2(l->i64, words));
        ir_attribute(l, l->function, argument->first + 1, "align", align);
    }
}

static void expect_own_parameters(Stub *stub) {
    if (stub->function->kind == FUNCTION_KERNEL)
        expect(stub, c_abi_large(sizeof(ruda_grid), _Alignof(ruda_grid)));
    for (uint32_t i = 0; i < stub->function->param_count; i++)
        expect_parameter(stub, stub->function->locals.items[i]->type);
}

static void begin_stub(Stub *stub, const char *name) {
    Lowering *l = stub->l;
    expect(stub, c_abi_word(&stub->taken));
    if (stub->is_packed) {
        expect(stub, c_abi_word(&stub->taken));
        expect(stub, c_abi_word(&stub->taken));
    } else {
        expect_own_parameters(stub);
    }
    LLVMTypeRef type = LLVMFunctionType(l->i32, stub->llvm_params.items, stub->llvm_params.count, false);
    lower_begin(l, LLVMAddFunction(l->module, name, type), NULL);
    mark_stack_arguments(stub);
}

// ---- Receiving arguments

// The address of the next C argument's bytes.
static LLVMValueRef receive(Stub *stub) {
    Lowering *l = stub->l;
    const Incoming *argument = &stub->incoming.items[stub->received++];
    unsigned param = argument->first;
    if (argument->abi.on_stack)
        return LLVMGetParam(l->function, param);
    LLVMValueRef slot = ir_alloca(l, (uint64_t)C_ABI_MAX_WORDS * C_ABI_WORD_BYTES, C_ABI_WORD_BYTES);
    for (uint64_t i = 0; i < C_ABI_MAX_WORDS; i++)
        if (argument->abi.words[i] != WORD_PADDING)
            ir_store(l, LLVMGetParam(l->function, param++), ir_offset(l, slot, i * C_ABI_WORD_BYTES), C_ABI_WORD_BYTES);
    return slot;
}

static LLVMValueRef receive_word(Stub *stub, LLVMTypeRef type) {
    return ir_load(stub->l, type, receive(stub), C_ABI_WORD_BYTES);
}

// Gives the pointer that C passed. A tensor is left for its check to copy.
static LLVMValueRef receive_reference(Stub *stub, const Type *type, LLVMValueRef address, StubArgument *argument) {
    Lowering *l = stub->l;
    LLVMValueRef pointer = receive_word(stub, l->ptr);
    if (type_is_tensor(type))
        argument->tensor = pointer;
    else
        ir_store(l, pointer, address, C_ABI_WORD_BYTES);
    if (type_is_slice(type))
        ir_store(l, receive_word(stub, l->i64), ir_offset(l, address, C_ABI_WORD_BYTES), C_ABI_WORD_BYTES);
    return pointer;
}

static StubArgument receive_parameter(Stub *stub, const Type *type, LLVMValueRef address) {
    Lowering *l = stub->l;
    StubArgument argument = {.address = address};
    const Fields *nullable = c_abi_nullable(type);
    if (nullable) {
        const Field *field = &nullable->items[0];
        LLVMValueRef pointer = receive_reference(stub, field->type, ir_offset(l, address, field->offset), &argument);
        uint32_t full = (uint32_t)(nullable - type->variants.items);
        LLVMValueRef is_null = LLVMBuildIsNull(l->builder, pointer, "");
        ir_store(l, ir_select(l, is_null, ir_i32(l, !full), ir_i32(l, full)), address, TYPE_TAG_BYTES);
    } else if (type->kind == TYPE_REF) {
        receive_reference(stub, type, address, &argument);
    } else if (type->size) {
        LLVMBuildMemCpy(l->builder, address, (unsigned)type->align, receive(stub), 1, ir_i64(l, type->size));
    }
    return argument;
}

// NULL for a host fn.
static LLVMValueRef receive_grid(Stub *stub) {
    LLVMValueRef packed = stub->is_packed ? receive_word(stub, stub->l->ptr) : NULL;
    if (stub->function->kind != FUNCTION_KERNEL)
        return NULL;
    return packed ? packed : receive(stub);
}

// ---- Running the export

// The export's code or kernel for the call's target.
static LLVMValueRef choose_export(Lowering *l, const ObjectRequest *request, uint32_t index, LLVMValueRef call) {
    LLVMValueRef *choices = NEW_ARRAY(l->arena, LLVMValueRef, request->program_count);
    for (size_t i = 0; i < request->program_count; i++) {
        const Program *program = request->programs[i];
        choices[i] = host_declare(l, program, program->exports.items[index].function);
    }
    LLVMValueRef table = ir_constant(l, LLVMConstArray2(l->ptr, choices, request->program_count));
    LLVMValueRef target = ir_load(l, l->i64, ir_offset(l, call, offsetof(ruda_call, target)), sizeof(uint64_t));
    return ir_load(l, l->ptr, ir_item(l, table, target, sizeof(void *)), sizeof(void *));
}

static LLVMValueRef launch_grid(Lowering *l, LLVMValueRef call, LLVMValueRef kernel, LLVMValueRef grid,
                                LLVMValueRef args, uint64_t size) {
    LLVMValueRef shape[LAUNCH_SHAPE_WORDS];
    size_t last = LAUNCH_SHAPE_WORDS - 1;
    for (size_t i = 0; i < last; i++)
        shape[i] = ir_resize(l, ir_load(l, l->i32, ir_offset(l, grid, i * sizeof(uint32_t)), sizeof(uint32_t)), l->i64);
    shape[last] = ir_load(l, l->i64, ir_offset(l, grid, offsetof(ruda_grid, shared_bytes)), sizeof(size_t));
    return host_launch(l, call, kernel, shape, args, size);
}

// Carries on if `status` is RUDA_OK, and otherwise returns it, ending `call` unless that is NULL.
static void return_on_failure(Lowering *l, LLVMValueRef status, LLVMValueRef call) {
    LLVMBasicBlockRef failed = ir_block(l, "failed");
    LLVMBasicBlockRef next = ir_block(l, "next");
    ir_branch_likely(l, ir_compare(l, LLVMIntEQ, status, ir_i32(l, RUDA_OK)), next, failed);
    ir_enter(l, failed);
    LLVMBuildRet(l->builder, call ? ir_call(l, "ruda_call_end", l->i32, VALUES(call, status)) : status);
    ir_enter(l, next);
}

// Gives the argument buffer, checked.
static LLVMValueRef gather_arguments(Stub *stub, LLVMValueRef call, uint64_t *size) {
    Lowering *l = stub->l;
    const Function *function = stub->function;
    uint64_t *offsets = NEW_ARRAY(l->arena, uint64_t, function->param_count + 1);
    *size = kernel_arg_offsets(function, offsets);
    LLVMValueRef buffer = ir_alloca(l, *size, HOST_BUFFER_ALIGN);
    StubArgument *arguments = NEW_ARRAY(l->arena, StubArgument, function->param_count);
    if (stub->is_packed)
        LLVMBuildMemCpy(l->builder, buffer, HOST_BUFFER_ALIGN, receive_word(stub, l->ptr), 1, ir_i64(l, *size));
    for (uint32_t i = 0; i < function->param_count; i++) {
        LLVMValueRef address = ir_offset(l, buffer, offsets[i]);
        arguments[i] = stub->is_packed ? (StubArgument){.address = address}
                                       : receive_parameter(stub, function->locals.items[i]->type, address);
    }
    return_on_failure(l, arguments_check_from_c(l, call, function, arguments), call);
    return buffer;
}

LLVMValueRef stub_build(Lowering *l, const ObjectRequest *request, uint32_t index, LLVMValueRef descriptor,
                        bool is_packed) {
    const Export *export = &request->programs[0]->exports.items[index];
    Stub stub = {.l = l, .function = export->function, .is_packed = is_packed};
    begin_stub(&stub,
               arena_format(l->arena, "%s_%s%s", request->options->prefix, export->name, is_packed ? ".packed" : ""));
    LLVMValueRef function = l->function;
    LLVMValueRef stream = receive_word(&stub, l->ptr);
    LLVMValueRef grid = receive_grid(&stub);
    LLVMValueRef call = ir_alloca(l, sizeof(ruda_call), _Alignof(ruda_call));
    return_on_failure(l, ir_call(l, "ruda_call_begin", l->i32, VALUES(stream, descriptor, call)), NULL);

    uint64_t size;
    LLVMValueRef args = gather_arguments(&stub, call, &size);
    LLVMValueRef code = choose_export(l, request, index, call);
    LLVMValueRef status =
        grid ? launch_grid(l, call, code, grid, args, size)
             : LLVMBuildCall2(l->builder, host_fn_type(l), code, VALUES(call, args, LLVMConstNull(l->ptr)), "");
    LLVMBuildRet(l->builder, ir_call(l, "ruda_call_end", l->i32, VALUES(call, status)));
    lower_end(l);
    return function;
}
