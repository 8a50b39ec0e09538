// Which of a module's targets a device takes, and what to do if it can run none.
#include <ruda/features.h>
#include <string.h>

#include "internal.h"

// 0 if the device cannot run the target; otherwise higher is better.
static uint32_t suitability(const ruda_device *device, const ruda_target *target) {
    if (target->kind != device->driver->kind)
        return 0;
    if (target->kind == RUDA_TARGET_CPU)
        return target->plane_dim == device->info.plane_dim;
    if (!ruda_card_runs(device->info.target, target->name))
        return 0;
    if (target->kind == RUDA_TARGET_HIP)
        return strcmp(target->name, device->info.target) == 0 ? 2 : 1;
    char suffix = target->name[strlen(target->name) - 1];
    return (3 * target->arch) + (suffix == 'a' ? 2 : suffix == 'f');
}

static bool named_earlier(const ruda_module *module, uint32_t index) {
    for (uint32_t i = 0; i < index; i++)
        if (strcmp(module->targets[i].name, module->targets[index].name) == 0)
            return true;
    return false;
}

static void put_targets(Sink *sink, const ruda_module *module, const char *separator) {
    for (uint32_t i = 0; i < module->target_count; i++)
        if (!named_earlier(module, i))
            ruda_put(sink, "%s%s", i ? separator : "", module->targets[i].name);
}

// A list of targets replaces the default one, so the advice repeats those that the module has.
static ruda_status no_target(const ruda_device *device, const ruda_module *module) {
    Sink sink = ruda_error_sink();
    bool is_library = strncmp(module->name, "std/", strlen("std/")) == 0;
    ruda_put(&sink, "%s has no code for %s (%s): it was compiled for ", is_library ? "librudastd" : module->name,
             device->info.name, device->info.model);
    put_targets(&sink, module, ", ");
    const char *wanted = ruda_target_for(device->info.target);
    if (!wanted) {
        ruda_put(&sink, ". rudac has no target for this card, which is %s: use another device.", device->info.target);
        return RUDA_ERROR_NO_TARGET;
    }
    ruda_put(&sink,
             is_library ? ". Build it again, in rudac's source tree, with make RK_TARGETS=%s,"
                        : ". Compile it with --target %s,",
             wanted);
    put_targets(&sink, module, ",");
    return RUDA_ERROR_NO_TARGET;
}

ruda_status ruda_target_choose(const ruda_device *device, const ruda_module *module, uint32_t *index) {
    uint32_t best = 0;
    for (uint32_t i = 0; i < module->target_count; i++) {
        uint32_t score = suitability(device, &module->targets[i]);
        if (score > best) {
            *index = i;
            best = score;
        }
    }
    return best ? RUDA_OK : no_target(device, module);
}
