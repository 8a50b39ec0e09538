// Links the maths library's bitcode, which mk/maths.mk makes and this file embeds, into generated code.
#include "backend/maths/maths.h"

#include <llvm-c/BitReader.h>
#include <llvm-c/Linker.h>
#include <stdint.h>
#include <string.h>

#ifndef MATHS_BITCODE
#define MATHS_BITCODE "library.bc"
#endif

__asm__(".pushsection .rodata\n"
        ".balign 16\n"
        "maths_bitcode: .incbin \"" MATHS_BITCODE "\"\n"
        "maths_bitcode_end:\n"
        ".popsection");

extern const char maths_bitcode[] __attribute__((visibility("hidden")));
extern const char maths_bitcode_end[] __attribute__((visibility("hidden")));

static bool is_maths(LLVMValueRef function) {
    size_t length = 0;
    return strncmp(LLVMGetValueName2(function, &length), "maths.", strlen("maths.")) == 0;
}

static bool needs_maths(LLVMModuleRef module) {
    for (LLVMValueRef function = LLVMGetFirstFunction(module); function; function = LLVMGetNextFunction(function))
        if (LLVMIsDeclaration(function) && is_maths(function))
            return true;
    return false;
}

// The module is lazy: a function's body is read only if it is linked.
static LLVMModuleRef open_library(LLVMModuleRef user) {
    size_t size = (uintptr_t)maths_bitcode_end - (uintptr_t)maths_bitcode;
    LLVMMemoryBufferRef bitcode = LLVMCreateMemoryBufferWithMemoryRange(maths_bitcode, size, "maths", false);
    LLVMModuleRef library = NULL;
    if (LLVMGetBitcodeModuleInContext2(LLVMGetModuleContext(user), bitcode, &library)) {
        LLVMDisposeMemoryBuffer(bitcode);
        return NULL;
    }
    LLVMSetTarget(library, LLVMGetTarget(user));
    LLVMSetDataLayout(library, LLVMGetDataLayoutStr(user));
    return library;
}

bool maths_link(LLVMModuleRef module) {
    if (!needs_maths(module))
        return true;
    LLVMModuleRef library = open_library(module);
    if (!library || LLVMLinkModules2(module, library))
        return false;
    for (LLVMValueRef function = LLVMGetFirstFunction(module); function; function = LLVMGetNextFunction(function))
        if (!LLVMIsDeclaration(function) && is_maths(function))
            LLVMSetLinkage(function, LLVMInternalLinkage);
    return true;
}
