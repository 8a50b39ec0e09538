"""Times sorts and top-k on the CPU device beside NumPy, and checks them. Usage: against_numpy.py LIBRUDASTD.so

It prints a line of CSV for each case: group, case, our microseconds, NumPy's.
"""

import sys
import timeit
from collections.abc import Callable

import numpy as np
from binding import UNSORTED, Library
from binding import of_array as of

LIBRARY = Library(sys.argv[1], "cpu")
ELEMENTS = 1 << 22


def report(name: str, ours: Callable[[], object], theirs: Callable[[], object]) -> None:
    times = (min(timeit.repeat(call, number=1, repeat=3)) * 1e6 for call in (ours, theirs))
    print(name, *(f"{time:.0f}" for time in times), sep=",", flush=True)


def rows_of(length: int) -> None:
    x = np.random.default_rng(1).standard_normal((ELEMENTS // length, length), np.float32)
    k, name = min(40, length // 4), f"f32 {len(x)}x{length}"
    values, indices = np.empty_like(x), np.empty(x.shape, np.int64)
    report(f"cpu sort,{name}", lambda: LIBRARY.call("sort", of(x), of(values), None, 1, 0), lambda: np.sort(x))
    np.testing.assert_array_equal(values, np.sort(x))
    report(f"cpu argsort,{name}", lambda: LIBRARY.call("sort", of(x), None, of(indices), 1, 0), lambda: np.argsort(x))
    np.testing.assert_array_equal(np.take_along_axis(x, indices, 1), values)
    best = np.empty((len(x), k), np.float32)
    report(
        f"cpu top-k,{name} k={k}",
        lambda: LIBRARY.call("topk", of(x), of(best), of(indices[:, :k]), 1, UNSORTED),
        lambda: np.argpartition(x, -k),
    )
    np.testing.assert_array_equal(np.sort(best), values[:, -k:])


for each in (8, 32, 256, 4096, 1 << 17, ELEMENTS):
    rows_of(each)
