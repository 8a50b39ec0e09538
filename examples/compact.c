/* Prints: 14286 kept: 0 7 14 ... 99995 */
#include <stdio.h>

#include "compact.h"
#include "try.h"

enum { COUNT = 100000 };

int main(void) {
    static float x[COUNT];
    static float kept[COUNT];
    for (int i = 0; i < COUNT; i++)
        x[i] = i % 7 == 0 ? (float)i : -1;
    int64_t total = 0;

    ruda_device *device;
    TRY(ruda_device_open(NULL, &device));
    ruda_stream *stream = ruda_device_stream(device);
    float *d_x = upload(stream, x, sizeof x);
    float *d_kept = upload(stream, kept, sizeof kept);
    int64_t *d_total = upload(stream, &total, sizeof total);

    TRY(compact_above(stream, d_x, COUNT, -0.5F, d_kept, COUNT, d_total, 1));

    TRY(ruda_download(stream, &total, d_total, sizeof total));
    TRY(ruda_download(stream, kept, d_kept, total * sizeof *kept));
    printf("%d kept: %g %g %g ... %g\n", (int)total, kept[0], kept[1], kept[2], kept[total - 1]);
    TRY(ruda_free(stream, d_x));
    TRY(ruda_free(stream, d_kept));
    TRY(ruda_free(stream, d_total));
    ruda_device_close(device);
    return 0;
}
