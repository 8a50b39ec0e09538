// What HIP and the command processor set up for a launch: arguments, the dispatch packet, and each wave's registers.
//
// LLVM's "User Guide for AMDGPU Backend" lays these down, under "Kernel Descriptor" and "Initial Kernel Execution
// State".
#include "values.h"

typedef struct {
    uint32_t shared_bytes, scratch_bytes, argument_bytes, reserved;
    int64_t entry; // counted from here
    uint32_t more_reserved[5], resources3, resources1, resources2;
    uint16_t properties, preloaded;
} Descriptor;

// The user registers that `properties` asks for, in their order.
enum {
    SCRATCH_BUFFER = 1,
    PACKET = 2,
    QUEUE = 4,
    ARGUMENTS = 8,
    DISPATCH_ID = 16,
    SCRATCH_ADDRESS = 32,
    SCRATCH_SIZE = 64
};
enum { WAVE32 = 1 << 10, ROUND_TO_EVEN_WITH_SUBNORMALS = 0xf0 };
enum { GARBAGE = 0xbd, ARGUMENT_SLACK = 64 }; // a scalar load may reach past the last argument

static const uint64_t queue_scratch = UINT64_C(0x7700000000);

static const Descriptor *descriptor_of(const Dispatch *dispatch) {
    return (const Descriptor *)dispatch->kernel->descriptor;
}

static unsigned field(uint32_t word, unsigned first, unsigned count) {
    return (unsigned)(word >> first & low_bits(count));
}

size_t dispatch_bytes(const Kernel *kernel) {
    return sizeof(Dispatch) + ((const Descriptor *)kernel->descriptor)->argument_bytes + ARGUMENT_SLACK;
}

uint32_t dispatch_scratch_bytes(const Dispatch *dispatch) {
    const Descriptor *descriptor = descriptor_of(dispatch);
    return field(descriptor->resources2, 0, 1) ? (descriptor->scratch_bytes + 3) & ~3U : 0;
}

unsigned dispatch_vgprs(const Dispatch *dispatch) {
    const Descriptor *descriptor = descriptor_of(dispatch);
    if (is_cdna2_or_later())
        return 4 * (field(descriptor->resources3, 0, 6) + 1); // where the accumulators begin
    return (chip.lanes == 32 ? 8 : 4) * (field(descriptor->resources1, 0, 6) + 1);
}

// Any other would be a service of the runtime, such as printf's buffer, and is left null.
static uint64_t hidden_value(const Dispatch *dispatch, const char *kind, uint32_t dynamic_bytes) {
    unsigned axis = (unsigned)(kind[strlen(kind) - 1] - 'x');
    if (strstr(kind, "hidden_block_count_"))
        return dispatch->count[axis];
    if (strstr(kind, "hidden_group_size_"))
        return dispatch->dim[axis];
    if (strcmp(kind, "hidden_grid_dims") == 0)
        return 3;
    return strcmp(kind, "hidden_dynamic_lds_size") == 0 ? dynamic_bytes : 0;
}

static void fill_packet(Dispatch *dispatch) {
    const uint32_t *dim = dispatch->dim;
    dispatch->packet[1] = dim[0] | dim[1] << 16;
    dispatch->packet[2] = dim[2];
    for (unsigned axis = 0; axis < 3; axis++)
        dispatch->packet[3 + axis] = dim[axis] * dispatch->count[axis];
    dispatch->packet[6] = descriptor_of(dispatch)->scratch_bytes;
    dispatch->packet[7] = dispatch->shared_bytes;
}

Dispatch *dispatch_create(const Kernel *kernel, const uint32_t *count, const uint32_t *dim, uint32_t dynamic_bytes,
                          const void *args, size_t size) {
    Dispatch *dispatch = allocate(dispatch_bytes(kernel));
    dispatch->kernel = kernel;
    const Descriptor *descriptor = descriptor_of(dispatch);
    if (field(descriptor->resources1, 12, 8) != ROUND_TO_EVEN_WITH_SUBNORMALS || descriptor->preloaded ||
        (chip.lanes == 32) != !!(descriptor->properties & WAVE32))
        stop("the float mode, wave size or preloading of `%s` is not simulated", kernel->name);
    if (kernel->about.has_dynamic_stack)
        stop("`%s` asks for a dynamic stack, which no kernel needs", kernel->name);
    memcpy(dispatch->count, count, sizeof dispatch->count);
    memcpy(dispatch->dim, dim, sizeof dispatch->dim);
    dispatch->shared_bytes = descriptor->shared_bytes + dynamic_bytes;
    fill_packet(dispatch);
    for (unsigned i = 0; i < kernel->about.arg_count; i++) {
        const HsacoArg *arg = &kernel->about.args[i];
        if (arg->is_hidden)
            memcpy(dispatch->args + arg->offset, &(uint64_t){hidden_value(dispatch, arg->kind, dynamic_bytes)},
                   arg->size);
        else if (arg->offset + arg->size <= size)
            memcpy(dispatch->args + arg->offset, (const char *)args + arg->offset, arg->size);
        else
            stop("`%s` was given too few bytes of arguments", kernel->name);
    }
    return dispatch;
}

static void set_user_registers(Wave *wave, const Dispatch *dispatch) {
    const struct {
        unsigned property, words;
        uint64_t values[2];
    } registers[] = {
        {SCRATCH_BUFFER, 4, {queue_scratch | UINT64_C(1) << 63}},
        {PACKET, 2, {(uintptr_t)dispatch->packet}},
        {QUEUE, 2, {0}},
        {ARGUMENTS, 2, {(uintptr_t)dispatch->args}},
        {DISPATCH_ID, 2, {0}},
        {SCRATCH_ADDRESS, 2, {queue_scratch}},
        {SCRATCH_SIZE, 1, {wave->scratch_bytes}},
    };
    uint32_t *next = wave->s;
    for (size_t i = 0; i < COUNT_OF(registers); i++) {
        if (descriptor_of(dispatch)->properties & registers[i].property) {
            memcpy(next, registers[i].values, registers[i].words * sizeof *next);
            next += registers[i].words;
        }
    }
}

static void set_system_registers(Wave *wave, uint32_t resources2, uint32_t scratch_offset) {
    const uint32_t *position = wave->ruda->position;
    if (chip.version >= GFX12) {
        wave->s[TTMP + 9] = position[0];
        wave->s[TTMP + 7] = position[1] | position[2] << 16;
        return;
    }
    uint32_t *next = &wave->s[field(resources2, 1, 5)];
    for (unsigned axis = 0; axis < 3; axis++)
        if (field(resources2, 7 + axis, 1))
            *next++ = position[axis];
    bool finds_own_scratch = chip.version < GFX940 || (chip.version >= GFX10 && chip.version < GFX11);
    if (finds_own_scratch && field(resources2, 0, 1))
        *next = scratch_offset;
}

static void set_positions(Wave *wave, const Dispatch *dispatch, uint32_t first_unit) {
    const uint32_t *dim = dispatch->dim;
    unsigned count = LESSER(chip.lanes, (dim[0] * dim[1] * dim[2]) - first_unit);
    unsigned axes = field(descriptor_of(dispatch)->resources2, 11, 2) + 1;
    bool is_packed = is_cdna2_or_later() || chip.version >= GFX11;
    for (unsigned lane = 0; lane < count; lane++) {
        uint32_t unit = first_unit + lane;
        wave->v[0][lane] = 0;
        for (unsigned axis = 0; axis < axes; unit /= dim[axis++]) {
            if (is_packed)
                wave->v[0][lane] |= unit % dim[axis] << 10 * axis;
            else
                wave->v[axis][lane] = unit % dim[axis];
        }
    }
    write_mask(wave, EXEC, low_bits(count));
}

// The wave has its ruda and its scratch.
void wave_start(Wave *wave, const Dispatch *dispatch, uint32_t first_unit) {
    const Descriptor *descriptor = descriptor_of(dispatch);
    memset(wave->s, GARBAGE, ZERO * sizeof *wave->s);
    memset(wave->v, GARBAGE, dispatch_vgprs(dispatch) * sizeof *wave->v);
    memset(wave->scratch, GARBAGE, (size_t)wave->scratch_bytes * chip.lanes);
    wave->pc = (uintptr_t)descriptor + descriptor->entry;
    wave->has_ended = wave->is_waiting = false;
    wave->arrival_phase = wave->indexed = 0;
    uint32_t scratch_offset = (first_unit + 1) << 12;
    wave->scratch_base = queue_scratch + scratch_offset;
    set_user_registers(wave, dispatch);
    set_system_registers(wave, descriptor->resources2, scratch_offset);
    set_positions(wave, dispatch, first_unit);
}
