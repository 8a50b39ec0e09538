"""Compaction, histograms, indexing and the like. A result whose length the data decides waits for the device."""

import math
import operator
from typing import Any, NamedTuple

from . import frameworks
from .operands import FLOATS, Input, Operand, call, natural
from .operations import MAX, MIN, PROD, SAME_BITS, SCAN_EXCLUSIVE, SUM

__all__ = [
    "Groups", "Parts", "Runs", "bincount", "cast", "diff", "find", "gather", "histogram", "histogram_between",
    "index_add", "index_update", "integers", "log_softmax", "nonzero", "normal", "partition", "reduce_by_key", "runs",
    "scan_by_key", "scatter", "searchsorted", "select", "softmax", "take", "uniform",
]

# The values of ruda/std.h.
OPS = {"sum": SUM, "prod": PROD, "min": MIN, "max": MAX, "replace": 11}
KEYS_ARE_HEADS, SEARCH_RIGHT = 0x400, 0x800


class Parts(NamedTuple):
    kept: Any
    rest: Any


class Runs(NamedTuple):
    values: Any
    counts: Any


class Groups(NamedTuple):
    keys: Any
    values: Any


def op_named(name: str) -> int:
    if name not in OPS:
        raise ValueError(f"argument `op` must be one of {', '.join(OPS)}, not {name!r}")
    return OPS[name]


def new_count(source: Input) -> Operand:
    return source.result("i64", ())._replace(is_bare=True)


def room_for(source: Input, dtype: str | None = None) -> Operand:
    return source.result(dtype or source.dtype, (math.prod(source.shape),))


def as_indices(indices: Any) -> Input:
    source = Input("indices", indices)
    return source if source.dtype in ("bool", "i32", "i64", *FLOATS) else source.convert("i64")


def select(x: Any, mask: Any) -> Any:
    """NumPy's x[mask], for a mask of the same shape."""
    source = Input("x", x)
    out, count = room_for(source), new_count(source)
    call("ruda_select", "pppppu", source.operand, Operand("mask", mask), out, None, count, 0)
    return source.give(out, int(count.array))


def partition(x: Any, mask: Any) -> Parts:
    """x[mask] and x[~mask]."""
    source = Input("x", x)
    kept, rest, count = room_for(source), room_for(source), new_count(source)
    call("ruda_partition", "ppppppu", source.operand, Operand("mask", mask), kept, rest, None, count, 0)
    length = int(count.array)
    return Parts(source.give(kept, length), source.give(rest, math.prod(source.shape) - length))


def nonzero(x: Any) -> Any:
    """The row-major positions of the elements that are not zero."""
    source = Input("x", x)
    out, count = room_for(source, "i64"), new_count(source)
    call("ruda_nonzero", "ppppu", source.operand, out, None, count, 0)
    return source.give(out, int(count.array))


def find(x: Any) -> Any:
    """The first of those positions, or -1."""
    source = Input("x", x)
    index = new_count(source)
    call("ruda_find", "pppu", source.operand, None, index, 0)
    return source.give(index)


def runs(x: Any) -> Runs:
    """The first element and the length of each run of equal neighbours."""
    source = Input("x", x)
    values, counts, count = room_for(source), room_for(source, "i64"), new_count(source)
    call("ruda_runs", "pppppu", source.operand, values, counts, None, count, 0)
    length = int(count.array)
    return Runs(source.give(values, length), source.give(counts, length))


def reduce_by_key(keys: Any, x: Any, op: str = "sum", heads: bool = False) -> Groups:
    """Reduces each run of equal keys; with `heads`, a true key starts a run."""
    by, source = Input("keys", keys), Input("x", x)
    firsts, out, count = room_for(by), room_for(source), new_count(by)
    operands = (by.operand, source.operand, firsts, out, None, count)
    call("ruda_reduce_by_key", "ippppppu", op_named(op), *operands, KEYS_ARE_HEADS * bool(heads))
    length = int(count.array)
    return Groups(by.give(firsts, length), source.give(out, length))


def scan_by_key(keys: Any, x: Any, op: str = "sum", heads: bool = False, exclusive: bool = False) -> Any:
    """Scans each of those runs."""
    source = Input("x", x)
    out = source.result(source.dtype, source.shape)
    flags = KEYS_ARE_HEADS * bool(heads) | SCAN_EXCLUSIVE * bool(exclusive)
    call("ruda_scan_by_key", "ipppppu", op_named(op), Operand("keys", keys), None, source.operand, out, None, flags)
    return source.give(out)


def diff(x: Any, axis: int = -1) -> Any:
    """Each element less the one before it."""
    source = Input("x", x)
    axis = source.axis(axis)
    out = source.result(source.dtype, source.shape_with(axis, max(source.shape[axis] - 1, 0)))
    call("ruda_diff", "ppiu", source.operand, out, axis, 0)
    return source.give(out)


def histogram(x: Any, bins: int, low: float, high: float) -> Any:
    """Counts in even bins, with NumPy's edges."""
    source = Input("x", x)
    counts = source.result("i64", (natural("bins", bins, 2**31),))
    call("ruda_histogram", "ppddpu", source.operand, counts, float(low), float(high), None, 0)
    return source.give(counts)


def histogram_between(x: Any, edges: Any) -> Any:
    """Counts between rising edges."""
    source, bounds = Input("x", x), Input("edges", edges).convert("f64")
    counts = source.result("i64", (max(math.prod(bounds.shape) - 1, 0),))
    call("ruda_histogram_between", "ppppu", source.operand, bounds.operand, counts, None, 0)
    return source.give(counts)


def bincount(x: Any, bins: int) -> Any:
    """Counts each integer below `bins`."""
    source = Input("x", x)
    counts = source.result("i64", (natural("bins", bins, 2**31),))
    call("ruda_bincount", "pppu", source.operand, counts, None, 0)
    return source.give(counts)


def searchsorted(table: Any, x: Any, right: bool = False) -> Any:
    """Where each element would go in the rising vector `table`."""
    sorted_table, source = Input("table", table), Input("x", x)
    if sorted_table.dtype != source.dtype:
        common = "f64" if {sorted_table.dtype, source.dtype} & {"u64", *FLOATS} else "i64"
        sorted_table, source = sorted_table.convert(common), source.convert(common)
    out = source.result("i64", source.shape)
    call("ruda_searchsorted", "pppu", sorted_table.operand, source.operand, out, SEARCH_RIGHT * bool(right))
    return source.give(out)


def take(x: Any, indices: Any, axis: int = 0) -> Any:
    """NumPy's take. An index out of range is a fault."""
    source, places = Input("x", x), as_indices(indices)
    axis = source.axis(axis)
    out = source.result(source.dtype, source.shape_with(axis, *places.shape))
    call("ruda_take", "pppiu", source.operand, places.operand, out, axis, 0)
    return source.give(out)


def gather(x: Any, indices: Any, axis: int = 0) -> Any:
    """NumPy's take_along_axis."""
    source, places = Input("x", x), as_indices(indices)
    axis = source.axis(axis)
    out = source.result(source.dtype, source.shape_with(axis, places.shape[places.axis(axis)]))
    call("ruda_gather", "pppiu", source.operand, places.operand, out, axis, 0)
    return source.give(out)


def copy_of(source: Input, dtype: str) -> Operand:
    out = source.result(dtype, source.shape)
    call("ruda_copy_tensor", "ppu", source.operand, out, 0)
    return out


def updated(function: str, x: Any, indices: Any, updates: Any, axis: int, op: str) -> Any:
    source, values = Input("x", x), Input("updates", updates)
    if values.dtype != source.dtype and (source.dtype in FLOATS or values.dtype not in FLOATS):
        values.convert(source.dtype)
    out = copy_of(source, source.dtype)
    call(function, "ipppiu", op_named(op), out, as_indices(indices).operand, values.operand, source.axis(axis), 0)
    return source.give(out)


def index_add(x: Any, indices: Any, updates: Any, axis: int = 0) -> Any:
    """A copy of x after NumPy's add.at, with the same bits on every run."""
    return updated("ruda_index_update", x, indices, updates, axis, "sum")


def index_update(x: Any, indices: Any, updates: Any, axis: int = 0, op: str = "replace") -> Any:
    """A copy of x, with `updates` combined into what `take` would read."""
    return updated("ruda_index_update", x, indices, updates, axis, op)


def scatter(x: Any, indices: Any, updates: Any, axis: int = 0, op: str = "replace") -> Any:
    """A copy of x, with `updates` combined into what `gather` would read."""
    return updated("ruda_scatter", x, indices, updates, axis, op)


def normalised(function: str, x: Any, axis: int, same_bits: bool) -> Any:
    source = Input("x", x).as_floats()
    out = source.result(source.dtype, source.shape)
    call(function, "ppiu", source.operand, out, source.axis(axis), SAME_BITS * bool(same_bits))
    return source.give(out)


def softmax(x: Any, axis: int = -1, same_bits: bool = False) -> Any:
    """exp(x) over its sum along an axis, with no overflow."""
    return normalised("ruda_softmax", x, axis, same_bits)


def log_softmax(x: Any, axis: int = -1, same_bits: bool = False) -> Any:
    """The logarithm of that."""
    return normalised("ruda_log_softmax", x, axis, same_bits)


def cast(x: Any, dtype: str) -> Any:
    """A contiguous copy, of a dtype as .rk spells it."""
    source = Input("x", x)
    return source.give(copy_of(source, dtype))


def drawn(function: str, count: int, seed: int, sequence: int, dtype: str, like: Any, *bounds: int) -> Any:
    source = Input("like", frameworks.stand_in(-1).empty(0) if like is None else like)
    out = source.result(dtype, (natural("count", count, 2**63),))
    numbers = (natural("seed", seed), natural("sequence", sequence), *bounds)
    call(function, "q" * len(numbers) + "pu", *numbers, out, 0)
    return source.give(out)


def uniform(count: int, seed: int = 0, sequence: int = 0, dtype: str = "f32", like: Any = None) -> Any:
    """Floats in [0, 1), the same on every device: NumPy's, or of the kind and on the device of `like`."""
    return drawn("ruda_random_uniform", count, seed, sequence, dtype, like)


def normal(count: int, seed: int = 0, sequence: int = 0, dtype: str = "f32", like: Any = None) -> Any:
    """Likewise, of mean 0 and deviation 1."""
    return drawn("ruda_random_normal", count, seed, sequence, dtype, like)


def integers(
    count: int, low: int, high: int, seed: int = 0, sequence: int = 0, dtype: str = "i64", like: Any = None
) -> Any:
    """Likewise, from `low` to `high`, both included."""
    if not all(-(2**63) <= operator.index(bound) < 2**63 for bound in (low, high)):
        raise ValueError("arguments `low` and `high` must fit in i64")
    return drawn("ruda_random_integers", count, seed, sequence, dtype, like, int(low), int(high))
