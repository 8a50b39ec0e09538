// Asks the runtime which cards there are.
#include "driver/native.h"

#include "driver/misuse.h"

#include <ruda/features.h>
#include <ruda/runtime.h>
#include <stdio.h>

bool add_native_targets(Arena *arena, Strings *names) {
    size_t count = 0, listed = 0;
    ruda_status status = ruda_device_list(NULL, 0, &count);
    ruda_device_info *infos = NEW_ARRAY(arena, ruda_device_info, count);
    if (status != RUDA_OK || ruda_device_list(infos, count, &listed) != RUDA_OK)
        return misuse("%s", ruda_last_error());
    for (size_t i = 0; i < count && i < listed; i++) {
        const char *target = ruda_target_for(infos[i].target);
        if (target)
            list_push(arena, names, target);
        else
            fprintf(stderr, "rudac: warning: no target serves %s, which is %s\n", infos[i].name, infos[i].target);
    }
    return true;
}
