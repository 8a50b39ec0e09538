// Links the maths library's bitcode, which mk/maths.mk makes and this file embeds, into generated code.
#include "backend/maths.h"

#include <llvm-c/BitReader.h>
#include <llvm-c/Linker.h>
#include <stdio.h>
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

typedef struct {
    char text[32];
} MathsSymbol;

static MathsSymbol symbol_of(Builtin builtin, bool is_double) {
    MathsSymbol symbol;
    (void)snprintf(symbol.text, sizeof symbol.text, "maths.%s.f%d", builtin_table[builtin].library,
                   is_double ? 64 : 32);
    return symbol;
}

LLVMValueRef maths_declare(LLVMModuleRef module, Builtin builtin, LLVMTypeRef real) {
    MathsSymbol symbol = symbol_of(builtin, LLVMGetTypeKind(real) == LLVMDoubleTypeKind);
    LLVMValueRef function = LLVMGetNamedFunction(module, symbol.text);
    if (function)
        return function;
    LLVMTypeRef params[] = {real, builtin == BUILTIN_POWI ? LLVMInt32TypeInContext(LLVMGetTypeContext(real)) : real};
    unsigned count = builtin >= BUILTIN_POWF ? 2 : 1;
    return LLVMAddFunction(module, symbol.text, LLVMFunctionType(real, params, count, false));
}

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
