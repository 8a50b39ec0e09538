// Code for `sm_90` and later, whose kernels may start while the one before is ending: programmatic dependent launch.
//
// Such a kernel first waits for the earlier one's writes. The wait is added to the finished text, since LLVM would be
// free to move a read-only load above it. It does not order `ld.global.nc`, which is outside PTX's memory model, so
// those loads become plain ones. In a launch that does not overlap, the wait does nothing.
//
// Most kernels need nothing else of `sm_90`. They are generated as for `sm_80`, so an object for both does that once.
#include "backend/machine.h"
#include "backend/nvptx/nvptx.h"

#include <string.h>

enum { FIRST_WAITING_ARCH = 90 };

static const char OLDER[] = "sm_80", NEWER[] = "sm_90", NEWER_VERSION[] = "7.8";
static const char ENTRY[] = ".visible .entry ", WAIT[] = "\tgriddepcontrol.wait;\n";

bool nvptx_waits_first(const Target *target) {
    return target->facts.arch >= FIRST_WAITING_ARCH;
}

// ---- Which chip to generate for

static bool starts_with(const char *text, const char *prefix) {
    return strncmp(text, prefix, strlen(prefix)) == 0;
}

// One that is missing here only costs time.
static bool is_in_older(const char *function) {
    static const char vendor[] = "llvm.nvvm.";
    static const char *const known[] = {
        "activemask",           "bar.warp.",
        "barrier.cta.",         "idp4a.",
        "isspacep.global",      "nanosleep",
        "read.ptx.sreg.ctaid.", "read.ptx.sreg.dynamic_smem_size",
        "read.ptx.sreg.laneid", "read.ptx.sreg.nctaid.",
        "read.ptx.sreg.ntid.",  "read.ptx.sreg.tid.",
        "redux.sync.",          "shfl.sync.",
        "vote.ballot.",
    };
    for (size_t i = 0; starts_with(function, vendor) && i < COUNT_OF(known); i++)
        if (starts_with(function + strlen(vendor), known[i]))
            return true;
    return !starts_with(function, vendor);
}

static bool updates_bf16(LLVMValueRef function) {
    for (LLVMBasicBlockRef block = LLVMGetFirstBasicBlock(function); block; block = LLVMGetNextBasicBlock(block))
        for (LLVMValueRef step = LLVMGetFirstInstruction(block); step; step = LLVMGetNextInstruction(step))
            if (LLVMIsAAtomicRMWInst(step) && LLVMGetTypeKind(LLVMTypeOf(step)) == LLVMBFloatTypeKind)
                return true;
    return false;
}

static bool gains_from_newer(LLVMValueRef function) {
    static const char cluster[] = "nvvm.cluster_dim";
    return !is_in_older(LLVMGetValueName2(function, &(size_t){0})) || updates_bf16(function) ||
           LLVMGetStringAttributeAtIndex(function, IR_FUNCTION, cluster, strlen(cluster));
}

// A program's own asm or intrinsic may be refused, and the message must then name its target.
const Target *nvptx_generator(const Lowering *l) {
    if (strcmp(l->target->chip, NEWER) != 0 || machine_has_own_foreign(l))
        return l->target;
    for (LLVMValueRef function = LLVMGetFirstFunction(l->module); function; function = LLVMGetNextFunction(function))
        if (gains_from_newer(function))
            return l->target;
    return target_find(OLDER);
}

// ---- The text

typedef struct {
    char *text; // has room for all
    size_t size;
    bool is_in_entry; // between `.entry` and the brace of its body
} Edit;

static void put(Edit *edit, const char *text, size_t size) {
    memcpy(edit->text + edit->size, text, size);
    edit->size += size;
}

// Writes `line` with `instead` for the `size` bytes at `part`.
static void put_replacing(Edit *edit, Bytes line, const char *part, size_t size, const char *instead) {
    put(edit, line.data, (size_t)(part - line.data));
    put(edit, instead, strlen(instead));
    put(edit, part + size, (size_t)(line.data + line.size - part) - size);
}

static const char *find(Bytes line, const char *text) {
    return memmem(line.data, line.size, text, strlen(text));
}

// A program's own asm may hold several loads in one line.
static void put_coherently(Edit *edit, Bytes line) {
    const char *end = line.data + line.size;
    for (const char *load; (load = find(line, "ld.global"));) {
        const char *rest = load + strcspn(load, " \t\n"), *cut = find((Bytes){load, (size_t)(rest - load)}, ".nc.");
        put_replacing(edit, (Bytes){line.data, (size_t)(rest - line.data)}, cut ? cut : rest, cut ? strlen(".nc") : 0,
                      "");
        line = (Bytes){rest, (size_t)(end - rest)};
    }
    put(edit, line.data, line.size);
}

static void put_line(Edit *edit, Bytes line) {
    const char *version = starts_with(line.data, ".version 7.") ? find(line, "7.") : NULL;
    const char *chip = starts_with(line.data, ".target ") ? find(line, OLDER) : NULL;
    if (version)
        put_replacing(edit, line, version, strlen(NEWER_VERSION), NEWER_VERSION);
    else if (chip)
        put_replacing(edit, line, chip, strlen(OLDER), NEWER);
    else
        put_coherently(edit, line);
    edit->is_in_entry |= starts_with(line.data, ENTRY);
    if (edit->is_in_entry && starts_with(line.data, "{\n")) {
        put(edit, WAIT, strlen(WAIT));
        edit->is_in_entry = false;
    }
}

Bytes nvptx_finish_text(Arena *arena, const Target *target, Bytes ptx) {
    if (!nvptx_waits_first(target))
        return ptx;
    size_t room = ptx.size + 1;
    for (const char *entry = ptx.data; (entry = strstr(entry, ENTRY)); entry++)
        room += strlen(WAIT);
    Edit edit = {.text = arena_alloc(arena, room)};
    for (const char *line = ptx.data; *line;) {
        size_t size = strcspn(line, "\n");
        size += line[size] == '\n';
        put_line(&edit, (Bytes){line, size});
        line += size;
    }
    return (Bytes){edit.text, edit.size};
}
