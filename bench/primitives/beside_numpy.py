"""Times the primitives on the CPU device beside NumPy, and checks them. Usage: beside_numpy.py LIBRUDASTD.so LIBOWN.so

It prints a line of CSV for each case: group, case, our microseconds, NumPy's.
"""

import ctypes
import functools
import sys
import timeit
from collections.abc import Callable
from typing import Any

import binding
import numpy as np
from binding import Library, view

binding.DTYPES.update(bool=1, uint8=6)
LIBRARY, OWN = Library(sys.argv[1], "cpu"), ctypes.CDLL(sys.argv[2])
RANDOM = np.random.default_rng(1)
N, SIDE, RUDA_SUM = 1 << 22, 1 << 11, 1
COUNT = np.zeros(1, np.int64)
COUNTED = (None, ctypes.c_void_p(COUNT.ctypes.data), 0)


def argument(value: Any) -> Any:
    if isinstance(value, np.ndarray):
        return view(value.ctypes.data, value.dtype, value.shape, [stride // value.itemsize for stride in value.strides])
    return ctypes.c_double(value) if isinstance(value, float) else value


def report(name: str, ours: Callable[[], object], theirs: Callable[[], object]) -> None:
    times = (min(timeit.repeat(call, number=1, repeat=5)) * 1e6 for call in (ours, theirs))
    print(name, *(f"{time:.0f}" for time in times), sep=",", flush=True)


def compare(name: str, out: Any, theirs: Callable[[], Any], function: str, *arguments: Any) -> None:
    """NumPy's result must be the start of `out`."""
    report(name, lambda: LIBRARY.call(function, *map(argument, arguments)), theirs)
    wanted = theirs()
    np.testing.assert_allclose(out[: len(wanted)], wanted, 1e-5, 1e-4 if function == "reduce_by_key" else 0)


def normal(*shape: int) -> Any:
    return RANDOM.standard_normal(shape, np.float32)


def compaction(percent: int, mean: int) -> None:
    x, mask, out, places = normal(N), RANDOM.random(N) < percent / 100, normal(N), np.zeros(N, np.int64)
    keys, firsts = np.cumsum(RANDOM.random(N) < 1 / mean, dtype=np.int32), np.zeros(N, np.int32)

    def heads() -> Any:
        return np.flatnonzero(np.concatenate(([True], keys[1:] != keys[:-1])))

    def lengths() -> Any:
        starts = heads()
        return (keys[starts], np.diff(starts, append=N))[1]

    def sums() -> Any:
        starts = heads()
        return (keys[starts], np.add.reduceat(x, starts))[1]

    compare(f"compaction,select {percent}%", out, lambda: x[mask], "select", x, mask, out, *COUNTED)
    compare(f"compaction,nonzero {percent}%", places, lambda: np.flatnonzero(mask), "nonzero", mask, places, *COUNTED)
    compare(f"compaction,runs of {mean}", places, lengths, "runs", keys, firsts, places, *COUNTED)
    compare(f"compaction,sums of {mean}", out, sums, "reduce_by_key", RUDA_SUM, keys, x, firsts, out, *COUNTED)


def histograms(bins: int) -> None:
    x, numbers, out = normal(N), RANDOM.integers(0, bins, N), np.zeros(bins, np.int64)
    even = (x, out, -3.0, 3.0, None, 0)
    compare(f"histogram,{bins} bins", out, lambda: np.histogram(x, bins, (-3.0, 3.0))[0], "histogram", *even)
    compare(f"histogram,bincount {bins}", out, lambda: np.bincount(numbers), "bincount", numbers, out, None, 0)
    table, some, places = np.sort(normal(bins)), x[: N // 8], np.zeros(N // 8, np.int64)
    compare(f"searchsorted,in {bins}", places, lambda: table.searchsorted(some), "searchsorted", table, some, places, 0)


def indexing(width: int) -> None:
    x, rows = normal(N // width, width).squeeze(), N // width
    picks, each, out = RANDOM.integers(0, rows, rows), RANDOM.integers(0, rows, x.shape), np.zeros_like(x)
    compare(f"read,take rows of {width}", out, lambda: x.take(picks, 0), "take", x, picks, out, 0, 0)
    compare(f"read,gather rows of {width}", out, lambda: np.take_along_axis(x, each, 0), "gather", x, each, out, 0, 0)
    sums, picks = np.zeros((2, *x[: rows // 8 + 1].shape), np.float32), picks // 8
    ours = functools.partial(LIBRARY.call, "index_add", *map(argument, (sums[0], picks, x, 0, 0)))
    report(f"index add,rows of {width}", ours, lambda: np.add.at(sums[1], picks, x))
    np.testing.assert_allclose(sums[0], sums[1], atol=1e-4)


def softmax(rows: int, axis: int) -> None:
    def theirs() -> Any:
        weights = np.exp(x - x.max(axis, keepdims=True))
        return np.divide(weights, weights.sum(axis, keepdims=True), out=weights)

    x, out = normal(rows, N // rows), normal(rows, N // rows)
    compare(f"softmax,{rows}x{N // rows} axis={axis}", out, theirs, "softmax", x, out, axis, 0)


def copy(name: str, x: Any, dtype: Any) -> None:
    out, other = np.zeros(x.shape, dtype), np.zeros(x.shape, dtype)

    def theirs() -> Any:
        other[...] = x
        return other

    compare(f"map,{name}", out, theirs, "copy_tensor", x, out, 0)


def add(name: str, a: Any, b: Any) -> None:
    out, other = normal(SIDE, SIDE), normal(SIDE, SIDE)
    arguments = [argument(array) for array in (a, b, out)]
    report(f"map,add {name}", lambda: OWN.own_add_float32(LIBRARY.stream, *arguments), lambda: np.add(a, b, other))
    np.testing.assert_array_equal(out, other)


def draws() -> None:
    out, whole, seeds = normal(N), np.zeros(N, np.int64), (ctypes.c_uint64(1), ctypes.c_uint64(0))
    ends = (ctypes.c_int64(0), ctypes.c_int64(999))
    cases: dict[str, tuple[tuple[Any, ...], Callable[[], object]]] = {
        "uniform": ((out,), lambda: RANDOM.random(N, np.float32, out)),
        "normal": ((out,), lambda: RANDOM.standard_normal(N, np.float32, out)),
        "integers": ((*ends, whole), lambda: RANDOM.integers(0, 1000, N)),
    }
    for name, (rest, theirs) in cases.items():
        ours = functools.partial(LIBRARY.call, f"random_{name}", *seeds, *map(argument, rest), 0)
        report(f"random,{name}", ours, theirs)


def main() -> None:
    compaction(1, 1000)
    compaction(50, 4)
    for bins in (256, 65536):
        histograms(bins)
    for width in (1, 3, 64):
        indexing(width)
    for rows, axis in ((N // 32, 1), (SIDE, 1), (16, 1), (SIDE, 0)):
        softmax(rows, axis)
    x = normal(SIDE, SIDE)
    copy("transpose", x.T, np.float32)
    copy("channels first", normal(24, 224, 224, 3).transpose(0, 3, 1, 2), np.float32)
    copy("to f64", x, np.float64)
    stepped = normal(SIDE, 2 * SIDE)[:, ::2]
    for name, b in (("row", x[0]), ("column", x[:, :1]), ("transposed", x.T), ("stepped", stepped)):
        add(name, x, b)
    draws()


main()
