// Reads a kernel's parameters and limits as a driver does: from PTX text, or from an HSACO's metadata.
#include "fake_gpu.h"
#include "hsaco.h"

#include <check.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static void add_param(FakeKernel *kernel, unsigned offset, unsigned size) {
    ck_assert_uint_lt(kernel->param_count, FAKE_MAX_PARAMS);
    kernel->params[kernel->param_count].offset = offset;
    kernel->params[kernel->param_count++].size = size;
}

static unsigned number_at(const char *text) {
    return (unsigned)strtoul(text, NULL, 10);
}

// ".param .u64 .ptr .align 1 name" or ".param .align 8 .b8 name[24]"
static unsigned add_ptx_param(FakeKernel *kernel, const char *text, unsigned offset) {
    text += strlen(".param ");
    bool is_array = strncmp(text, ".align", strlen(".align")) == 0;
    unsigned align = is_array ? number_at(text + strlen(".align")) : number_at(text + strlen(".u")) / 8;
    unsigned size = is_array ? number_at(strchr(text, '[') + 1) : align;
    ck_assert_uint_gt(align, 0);
    offset = (offset + align - 1) & ~(align - 1);
    add_param(kernel, offset, size);
    return offset + size;
}

bool ptx_find_kernel(const char *ptx, const char *name, FakeKernel *out) {
    char heading[512];
    snprintf(heading, sizeof heading, ".entry %s(", name);
    const char *at = strstr(ptx, heading);
    if (!at)
        return false;
    const char *end = strchr(at, ')');
    unsigned offset = 0;
    for (at = strstr(at, ".param "); at && at < end; at = strstr(at + 1, ".param "))
        offset = add_ptx_param(out, at, offset);
    return true;
}

bool amd_find_kernel(const char *image, const char *name, FakeKernel *out) {
    HsacoKernel kernel;
    if (!hsaco_find_kernel(image, name, &kernel))
        return false;
    out->static_shared_bytes = kernel.static_shared_bytes;
    out->max_units = kernel.max_units;
    for (unsigned i = 0; i < kernel.arg_count; i++)
        if (!kernel.args[i].is_hidden)
            add_param(out, kernel.args[i].offset, kernel.args[i].size);
    return true;
}
