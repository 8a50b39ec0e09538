// Prints the target of each card of this machine that the default targets do not serve, for `make native-targets`.
#include "driver/settle.h"

#include <ruda/features.h>
#include <stdio.h>

enum { MAX_DEVICES = 64 };

static bool is_served(const char *card) {
    char defaults[] = DEFAULT_TARGETS;
    for (char *rest = defaults; rest;)
        if (ruda_card_runs(card, strsep(&rest, ",")))
            return true;
    return false;
}

// Building needs no driver, so a broken one is no failure.
int main(void) {
    static ruda_device_info infos[MAX_DEVICES];
    size_t count = 0;
    if (ruda_device_list(infos, MAX_DEVICES, &count) != RUDA_OK)
        fprintf(stderr, "Not every card could be listed: %s\n", ruda_last_error());
    for (size_t i = 0; i < count && i < MAX_DEVICES; i++)
        if (!is_served(infos[i].target) && ruda_target_for(infos[i].target))
            puts(ruda_target_for(infos[i].target));
    return 0;
}
