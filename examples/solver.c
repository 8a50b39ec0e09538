/* Prints: solved to within 1e-9 */
#include <math.h>
#include <stdio.h>

#include "solver.h"
#include "try.h"

enum { SIDE = 16, COUNT = SIDE * SIDE, STEPS = 80 };

int main(void) {
    static double answer[COUNT];
    static double x[COUNT];

    ruda_device *device;
    TRY(ruda_device_open(NULL, &device));
    ruda_stream *stream = ruda_device_stream(device);
    double *d_answer = upload(stream, answer, sizeof answer);
    double *d_b = upload(stream, x, sizeof x);
    double *d_x = upload(stream, x, sizeof x);

    TRY(solver_pose(stream, SIDE, 1, d_answer, COUNT, d_b, COUNT));
    TRY(solver_solve(stream, SIDE, STEPS, d_b, COUNT, d_x, COUNT));

    TRY(ruda_download(stream, answer, d_answer, sizeof answer));
    TRY(ruda_download(stream, x, d_x, sizeof x));
    int is_right = 1;
    for (int i = 0; i < COUNT; i++)
        is_right &= answer[i] > 0 && fabs(x[i] - answer[i]) < 1e-9;
    puts(is_right ? "solved to within 1e-9" : "not solved");
    TRY(ruda_free(stream, d_answer));
    TRY(ruda_free(stream, d_b));
    TRY(ruda_free(stream, d_x));
    ruda_device_close(device);
    return !is_right;
}
