#pragma once

#include <ruda/std.h>

// With RUDA_SAME_BITS among the flags, gives the extremes of floats in `out` one zero and one NaN.
ruda_status settle_extremes(ruda_stream *stream, const ruda_tensor *out, unsigned flags);
