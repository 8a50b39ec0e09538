// Lets an NVIDIA card start a kernel while the one before it is still ending: programmatic dependent launch.
//
// Such a kernel must wait for the earlier one's writes, by an instruction that `sm_80` code cannot hold. So it is put
// into rudac's PTX as that is loaded, ahead of every other. LLVM, which would be free to move a read-only load above
// it, has finished by then.
// The wait does not order `ld.global.nc`, which is outside PTX's memory model, so those become plain loads.
#include <stdlib.h>
#include <string.h>

#include "internal.h"

// CUDA 12.3 is the first whose graphs can capture such a launch.
enum { FIRST_ARCH = 90, FIRST_DRIVER = 12030 };

static const char OLDEST_HEADING[] = "\n.version 7.8\n.target sm_90", WAIT[] = "\tgriddepcontrol.wait;\n";
static const char VERSION[] = "\n.version ", TARGET[] = "\n.target sm_", ENTRY[] = "\n.visible .entry ",
                  BODY[] = "\n{\n";

ruda_status ruda_overlap_decide(ruda_device *device, int driver_version) {
    bool is_wanted = true;
    TRY(ruda_switch_from_environment("RUDA_OVERLAP", &is_wanted));
    device->overlaps = is_wanted && device->arch >= FIRST_ARCH && driver_version >= FIRST_DRIVER;
    return RUDA_OK;
}

// What follows the first `mark` in `text`. NULL if there is none, or no text.
static const char *after(const char *text, const char *mark) {
    const char *found = text ? strstr(text, mark) : NULL;
    return found ? found + strlen(mark) : NULL;
}

// Raises the number after `mark` to that of OLDEST_HEADING. Only a later one has more digits.
static void raise_number(char *ptx, const char *mark) {
    const char *oldest = after(OLDEST_HEADING, mark);
    char *number = strstr(ptx, mark) + strlen(mark);
    size_t digits = strcspn(oldest, "\n");
    if (strspn(number, "0123456789.") == digits && strncmp(number, oldest, digits) < 0)
        memcpy(number, oldest, digits);
}

// Copies `text` with its NUL, leaving the `.nc` out of each load.
static void copy_coherently(char *to, const char *text) {
    static const char NON_COHERENT[] = ".nc.";
    for (const char *rest; (rest = after(text, "ld.global"));) {
        size_t opcode = strcspn(rest, " \t\n");
        const char *cut = memmem(rest, opcode, NON_COHERENT, strlen(NON_COHERENT));
        to = mempcpy(to, text, (size_t)((cut ? cut : rest) - text));
        text = cut ? cut + strlen(".nc") : rest;
    }
    memcpy(to, text, strlen(text) + 1);
}

ruda_status ruda_overlap_rewrite(const ruda_image *image, char **out) {
    const char *ptx = image->data;
    bool is_text = image->size && ptx[image->size - 1] == '\0';
    const char *body = after(after(after(after(is_text ? ptx : NULL, VERSION), TARGET), ENTRY), BODY);
    *out = NULL;
    if (!body || after(body, ENTRY))
        return RUDA_OK;
    char *copy = malloc(strlen(ptx) + sizeof WAIT);
    if (!copy)
        return ruda_no_host_memory();
    copy_coherently(stpcpy(mempcpy(copy, ptx, (size_t)(body - ptx)), WAIT), body);
    raise_number(copy, VERSION);
    raise_number(copy, TARGET);
    *out = copy;
    return RUDA_OK;
}
