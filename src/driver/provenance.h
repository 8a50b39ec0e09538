// Tells what rudac wrote from what it did not, by a file's contents.
#pragma once

#include <stddef.h>

typedef enum {
    FILE_FOREIGN,
    FILE_COMPILED, // an object, a header, a depfile, or anything that --emit gives
    FILE_ARRAY,    // a .npy file
} Provenance;

Provenance provenance_of(const char *data, size_t size);
