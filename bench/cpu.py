"""Times librudastd's CPU device beside NumPy, and checks its results. Usage: cpu.py LIBRUDASTD.so"""

import ctypes
import statistics
import sys
import time
from collections.abc import Callable
from functools import partial
from typing import Any

import numpy as np
from numpy.typing import NDArray

RUDA_F32, RUDA_SUM, RUDA_MAX = 12, 1, 5
SHAPES = [((1 << 26,), 0), ((8192, 8192), 1), ((8192, 8192), 0), ((1 << 20, 64), 1), ((1 << 20, 64), 0)]
OPS: dict[str, tuple[str, int, Callable[..., Any]]] = {
    "sum": ("ruda_reduce", RUDA_SUM, partial(np.sum, keepdims=True)),
    "max": ("ruda_reduce", RUDA_MAX, partial(np.max, keepdims=True)),
    "cumsum": ("ruda_scan", RUDA_SUM, np.cumsum),
}

Array = NDArray[np.float32]


class Tensor(ctypes.Structure):
    _fields_ = (
        ("data", ctypes.c_void_p),
        ("dtype", ctypes.c_int32),
        ("rank", ctypes.c_int32),
        ("shape", ctypes.c_int64 * 8),
        ("strides", ctypes.c_int64 * 8),
    )


def tensor(array: Array) -> Any:
    strides = tuple(stride // array.itemsize for stride in array.strides)
    return ctypes.byref(Tensor(array.ctypes.data, RUDA_F32, array.ndim, array.shape, strides))


class Cpu:
    def __init__(self, path: str) -> None:
        self.library = ctypes.CDLL(path)
        self.library.ruda_last_error.restype = ctypes.c_char_p
        self.library.ruda_device_stream.restype = ctypes.c_void_p
        device = ctypes.c_void_p()
        self.require(self.library.ruda_device_open(b"cpu", ctypes.byref(device)))
        self.stream = ctypes.c_void_p(self.library.ruda_device_stream(device))

    def require(self, status: int) -> None:
        if status:
            sys.exit(self.library.ruda_last_error().decode())

    def run(self, function: str, op: int, x: Array, out: Array, axis: int) -> None:
        self.require(self.library[function](self.stream, op, tensor(x), tensor(out), axis, 0))
        self.require(self.library.ruda_sync(self.stream))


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
    cpu = Cpu(sys.argv[1])
    data = np.random.default_rng(1).random(1 << 26, dtype=np.float32)
    print(f"| f32 | Shape | Axis | Ours, ms | NumPy {np.__version__}, ms | Speed |\n" + "| --- " * 6 + "|")
    for name, (function, op, numpy_function) in OPS.items():
        for shape, axis in SHAPES:
            x = data.reshape(shape)
            exact = numpy_function(x.astype(np.float64), axis=axis)
            out = np.full(exact.shape, np.nan, dtype=np.float32)
            ours = milliseconds(partial(cpu.run, function, op, x, out, axis))
            if not np.allclose(out, exact, rtol=1e-5, atol=0):
                sys.exit(f"{name} of {shape} along axis {axis} is wrong")
            theirs = milliseconds(partial(numpy_function, x, axis=axis, out=out))
            extents = " x ".join(map(str, shape))
            print(f"| {name} | {extents} | {axis} | {ours:.1f} | {theirs:.1f} | {theirs / ours:.2f}x |", flush=True)


if __name__ == "__main__":
    main()
