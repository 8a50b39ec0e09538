// Passing a failed status on to the caller, in libruda and librudacomm.
#ifndef RUDA_TRY_H
#define RUDA_TRY_H

#include <ruda/runtime.h>

#define TRY(call)                                                                                                      \
    do {                                                                                                               \
        ruda_status tried = (call);                                                                                    \
        if (tried != RUDA_OK)                                                                                          \
            return tried;                                                                                              \
    } while (0)

#endif
