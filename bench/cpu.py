"""Times librudastd's CPU device beside NumPy, and checks its results. Usage: cpu.py LIBRUDASTD.so"""

import statistics
import sys
import time
from collections.abc import Callable
from functools import partial
from typing import Any

import numpy as np
from binding import Library, of_array
from numpy.typing import NDArray

RUDA_SUM, RUDA_MAX = 1, 5
SHAPES = [((1 << 26,), 0), ((8192, 8192), 1), ((8192, 8192), 0), ((1 << 20, 64), 1), ((1 << 20, 64), 0)]
OPS: dict[str, tuple[str, int, Callable[..., Any]]] = {
    "sum": ("reduce", RUDA_SUM, partial(np.sum, keepdims=True)),
    "max": ("reduce", RUDA_MAX, partial(np.max, keepdims=True)),
    "cumsum": ("scan", RUDA_SUM, np.cumsum),
}

Array = NDArray[np.float32]


def run_ours(cpu: Library, function: str, op: int, x: Array, out: Array, axis: int) -> None:
    cpu.call(function, op, of_array(x), of_array(out), axis, 0)
    cpu.call("sync")


def milliseconds(run: Callable[[], Any]) -> float:
    samples = []
    for _ in range(5):
        start = time.perf_counter()
        run()
        samples.append((time.perf_counter() - start) * 1e3)
    return statistics.median(samples)


def main() -> None:
    if len(sys.argv) != 2:
        sys.exit(__doc__)
    cpu = Library(sys.argv[1], "cpu")
    data = np.random.default_rng(1).random(1 << 26, dtype=np.float32)
    print(f"| f32 | Shape | Axis | Ours, ms | NumPy {np.__version__}, ms | Speed |\n" + "| --- " * 6 + "|")
    for name, (function, op, numpy_function) in OPS.items():
        for shape, axis in SHAPES:
            x = data.reshape(shape)
            exact = numpy_function(x.astype(np.float64), axis=axis)
            out = np.full(exact.shape, np.nan, dtype=np.float32)
            ours = milliseconds(partial(run_ours, cpu, function, op, x, out, axis))
            if not np.allclose(out, exact, rtol=1e-5, atol=0):
                sys.exit(f"{name} of {shape} along axis {axis} is wrong")
            theirs = milliseconds(partial(numpy_function, x, axis=axis, out=out))
            extents = " x ".join(map(str, shape))
            print(f"| {name} | {extents} | {axis} | {ours:.1f} | {theirs:.1f} | {theirs / ours:.2f}x |", flush=True)


if __name__ == "__main__":
    main()
