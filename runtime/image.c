// Loads the images that objects embed: decompresses them, and prefers a cubin that the card can run.
#include <stdlib.h>
#include <string.h>
#include <zstd.h>

#include "internal.h"

static ruda_status damaged(const char *what) {
    return ruda_fail(RUDA_ERROR_BAD_MODULE, "Could not load `%s`: its compressed image is damaged.", what);
}

static ruda_status load(ruda_device *device, const ruda_image *image, const char *what, ruda_program **out) {
    if (!image->length)
        return ruda_program_create(device, image->data, image->size, what, out);
    unsigned long long size = ZSTD_getFrameContentSize(image->data, image->size);
    if (size >= ZSTD_CONTENTSIZE_ERROR || image->offset > size || image->length > size - image->offset)
        return damaged(what);
    char *frame = malloc(size);
    ZSTD_DCtx *context = frame ? ZSTD_createDCtx() : NULL;
    ruda_status status;
    if (!context)
        status = ruda_no_host_memory();
    else if (ZSTD_decompressDCtx(context, frame, size, image->data, image->size) != size)
        status = damaged(what);
    else
        status = ruda_program_create(device, frame + image->offset, image->length, what, out);
    ZSTD_freeDCtx(context);
    free(frame);
    return status;
}

// A cubin runs only on its own generation. A driver older than its ptxas may refuse it too, which is no error.
ruda_status ruda_image_load(ruda_device *device, const ruda_image *image, const char *what, ruda_program **out) {
    if (image->cubin && image->cubin->arch / 10 == device->arch / 10) {
        char earlier[ERROR_BYTES];
        memcpy(earlier, ruda_error_buffer(), sizeof earlier);
        ruda_status status = load(device, image->cubin, what, out);
        if (status != RUDA_ERROR_BAD_MODULE)
            return status;
        memcpy(ruda_error_buffer(), earlier, sizeof earlier);
    }
    return load(device, image, what, out);
}
