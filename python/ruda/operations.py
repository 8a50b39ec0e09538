"""The operations of `rudac run std`, with NumPy's shapes and dtypes. Each gives the kind of array that it was given."""

import ctypes
import math
from typing import Any, NamedTuple, Protocol

from .operands import ALL_AXES, FLOATS, Input, Operand, call, natural

__all__ = [
    "Ranked", "all", "any", "argmax", "argmin", "cummax", "cummin", "cumprod", "cumsum", "kth", "logsumexp", "max",
    "max_abs", "mean", "min", "prod", "sample", "sort", "sum", "topk", "var",
]

# The values of ruda/std.h.
SUM, PROD, MEAN, MIN, MAX, MAX_ABS, ARGMIN, ARGMAX, ANY, ALL = range(1, 11)
SCAN_EXCLUSIVE, SCAN_REVERSE, TOPK_SMALLEST, TOPK_UNSORTED, SORT_DESCENDING = 1, 2, 4, 0x100, 0x200
SAME_BITS = 0x1000


class Ranked(NamedTuple):
    values: Any
    indices: Any


class Reduction(Protocol):
    def __call__(self, x: Any, axis: int | None = None, same_bits: bool = False) -> Any: ...


class Scan(Protocol):
    def __call__(
        self, x: Any, axis: int = -1, exclusive: bool = False, reverse: bool = False, same_bits: bool = False
    ) -> Any: ...


class Sampling(ctypes.Structure):
    _fields_ = [
        ("temperature", ctypes.c_float),
        ("top_k", ctypes.c_uint64),
        ("top_p", ctypes.c_float),
        ("min_p", ctypes.c_float),
    ]


def result_dtype(op: int, dtype: str) -> str:
    if op in (SUM, PROD) and dtype not in FLOATS:
        return "u64" if dtype.startswith("u") else "i64"
    if op == MEAN and dtype not in FLOATS:
        return "f64"
    return {ARGMIN: "i64", ARGMAX: "i64", ANY: "bool", ALL: "bool"}.get(op, dtype)


def axis_or_all(source: Input, axis: int | None) -> int:
    return ALL_AXES if axis is None else source.axis(axis)


def reduction(name: str, op: int, what: str) -> Reduction:
    def reduce(x: Any, axis: int | None = None, same_bits: bool = False) -> Any:
        source = Input("x", x)
        axis = axis_or_all(source, axis)
        out = source.reduced(result_dtype(op, source.dtype), axis)
        call("ruda_reduce", "ippiu", op, source.operand, out, axis, SAME_BITS * bool(same_bits))
        return source.give(out)

    reduce.__name__ = reduce.__qualname__ = name
    reduce.__doc__ = f"{what}, along an axis or over all of them."
    return reduce


def scan(name: str, op: int, what: str) -> Scan:
    def accumulate(
        x: Any, axis: int = -1, exclusive: bool = False, reverse: bool = False, same_bits: bool = False
    ) -> Any:
        source = Input("x", x)
        out = source.result(result_dtype(op, source.dtype), source.shape)
        flags = SCAN_EXCLUSIVE * bool(exclusive) | SCAN_REVERSE * bool(reverse) | SAME_BITS * bool(same_bits)
        call("ruda_scan", "ippiu", op, source.operand, out, source.axis(axis), flags)
        return source.give(out)

    accumulate.__name__ = accumulate.__qualname__ = name
    accumulate.__doc__ = f"The running {what} along an axis. An exclusive one starts with the identity."
    return accumulate


sum = reduction("sum", SUM, "The sum")
prod = reduction("prod", PROD, "The product")
mean = reduction("mean", MEAN, "The mean")
min = reduction("min", MIN, "The least element")
max = reduction("max", MAX, "The greatest element")
max_abs = reduction("max_abs", MAX_ABS, "The greatest magnitude")
argmin = reduction("argmin", ARGMIN, "The index of the first least element")
argmax = reduction("argmax", ARGMAX, "The index of the first greatest element")
any = reduction("any", ANY, "Whether any element is not zero")
all = reduction("all", ALL, "Whether no element is zero")
cumsum = scan("cumsum", SUM, "sum")
cumprod = scan("cumprod", PROD, "product")
cummin = scan("cummin", MIN, "minimum")
cummax = scan("cummax", MAX, "maximum")


def var(x: Any, axis: int | None = None, correction: int = 0, same_bits: bool = False) -> Any:
    """The sum of squared distances from the mean, over the count less `correction`."""
    source = Input("x", x).as_floats()
    axis = axis_or_all(source, axis)
    out = source.reduced(source.dtype, axis)
    call("ruda_var", "ppiqu", source.operand, out, axis, natural("correction", correction), SAME_BITS * bool(same_bits))
    return source.give(out)


def logsumexp(x: Any, axis: int | None = None, same_bits: bool = False) -> Any:
    """ln(sum(exp(x))), with no overflow."""
    source = Input("x", x).as_floats()
    axis = axis_or_all(source, axis)
    out = source.reduced(source.dtype, axis)
    call("ruda_logsumexp", "ppiu", source.operand, out, axis, SAME_BITS * bool(same_bits))
    return source.give(out)


def sort(x: Any, axis: int = -1, descending: bool = False) -> Ranked:
    """A stable sort, in which NaN is the largest value."""
    source = Input("x", x)
    values, indices = (source.result(dtype, source.shape) for dtype in (source.dtype, "i64"))
    call("ruda_sort", "pppiu", source.operand, values, indices, source.axis(axis), SORT_DESCENDING * bool(descending))
    return Ranked(source.give(values), source.give(indices))


def topk(x: Any, k: int, axis: int = -1, smallest: bool = False, sorted: bool = True) -> Ranked:
    """The k largest elements. Ties go to the lowest index."""
    source = Input("x", x)
    axis = source.axis(axis)
    shape = source.shape_with(axis, natural("k", k, source.shape[axis] + 1))
    values, indices = (source.result(dtype, shape) for dtype in (source.dtype, "i64"))
    flags = TOPK_SMALLEST * bool(smallest) | TOPK_UNSORTED * (not sorted)
    call("ruda_topk", "pppiu", source.operand, values, indices, axis, flags)
    return Ranked(source.give(values), source.give(indices))


def kth(x: Any, k: int, axis: int = -1) -> Ranked:
    """Place k, from 0, of the rising sort."""
    source = Input("x", x)
    axis = source.axis(axis)
    values, indices = (source.reduced(dtype, axis) for dtype in (source.dtype, "i64"))
    call("ruda_kth", "pppqiu", source.operand, values, indices, natural("k", k, source.shape[axis]), axis, 0)
    return Ranked(source.give(values), source.give(indices))


def sample(x: Any, uniform: Any, temperature: float = 1, top_k: int = 0, top_p: float = 1, min_p: float = 0) -> Any:
    """Draws a token from each row of logits, by that row's number in `uniform`."""
    logits, numbers = Input("x", x), Input("uniform", uniform).convert("f32")
    if logits.dtype not in ("f16", "bf16", "f32"):
        logits.convert("f32")
    rows = logits.shape_with(logits.axis(-1))
    tokens = logits.result("i64", rows, (math.prod(rows),))
    filters = Sampling(temperature, natural("top_k", top_k), top_p, min_p)
    vector = Operand("uniform", numbers.array, seen_as=(math.prod(numbers.shape),))
    call("ruda_sample", "ppppu", logits.operand, vector, tokens, ctypes.byref(filters), 0)
    return logits.give(tokens)
