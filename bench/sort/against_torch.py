"""Times sorts, selections and sampling beside eager PyTorch, and checks them. Usage: against_torch.py LIBRUDASTD.so

It prints a line of CSV for each case: group, case, our microseconds, PyTorch's.
"""

import ctypes
import sys
from collections.abc import Callable
from typing import Any

import torch
from binding import Library, Sampling
from graphs import microseconds, of

VOCABULARY = 151936
MOST_CALLS, POOL_BYTES = 32, 1 << 28
TOP_P = 0.9

STREAM = torch.cuda.Stream()
torch.cuda.set_stream(STREAM)
LIBRARY = Library(sys.argv[1], "cuda:0", STREAM.cuda_stream)
WRONG: list[str] = []

Shape = tuple[int, ...]
Operation = Callable[[Any], Any]


def compare(
    name: str, x: Any, ours: Operation, theirs: Operation, is_right: Callable[[Any], bool], as_graph: bool = True
) -> None:
    calls = max(1, min(MOST_CALLS, POOL_BYTES // x.nbytes))
    inputs = [[x.roll(i, -1)] for i in range(calls)]
    theirs(x)
    if not is_right(ours(x)):
        name += " WRONG"
        WRONG.append(name)
    print(f"{name},{microseconds(ours, inputs):.2f},{microseconds(theirs, inputs, as_graph):.2f}", flush=True)
    LIBRARY.call("sync")


def label(dtype: Any, shape: Shape) -> str:
    return f"{str(dtype).removeprefix('torch.')} {'x'.join(map(str, shape))}"


def outputs(x: Any, axis: int, length: int) -> tuple[Any, Any]:
    shape = list(x.shape)
    shape[axis] = length
    return x.new_empty(shape), x.new_empty(shape, dtype=torch.int64)


def sort_case(dtype: Any, shape: Shape, axis: int, form: str) -> None:
    def ours(x: Any) -> Any:
        values, indices = outputs(x, axis, shape[axis])
        LIBRARY.call("sort", of(x), None if form == "argsort" else of(values), of(indices), axis, 0)
        return indices

    def theirs(x: Any) -> Any:
        return x.argsort(axis) if form == "argsort" else x.sort(dim=axis, stable=form == "stable")

    x = torch.randn(shape, device="cuda", dtype=dtype) + 0.0
    name = f"axis,{form} {label(dtype, shape)} axis={axis}"
    compare(name, x, ours, theirs, x.argsort(dim=axis, stable=True).equal)


def top_case(group: str, dtype: Any, shape: Shape, axis: int, k: int) -> None:
    def ours(x: Any) -> Any:
        values, indices = outputs(x, axis, k)
        LIBRARY.call("topk", of(x), of(values), of(indices), axis, 0)
        return indices

    x = torch.randn(shape, device="cuda", dtype=dtype) + 0.0
    wanted = x.argsort(dim=axis, descending=True, stable=True).narrow(axis, 0, k)
    compare(f"{group},{label(dtype, shape)} axis={axis} k={k}", x, ours, lambda x: x.topk(k, axis), wanted.equal)


def kth_case(shape: Shape, form: str) -> None:
    k = shape[-1] * 9 // 10 - 1 if form == "kth" else (shape[-1] - 1) // 2

    def ours(x: Any) -> Any:
        values, indices = outputs(x, -1, 1)
        LIBRARY.call("kth", of(x), of(values), of(indices), ctypes.c_uint64(k), -1, 0)
        return indices

    def theirs(x: Any) -> Any:
        return x.kthvalue(k + 1, -1) if form == "kth" else x.median(-1) if form == "median" else x.median()

    x = torch.randn(shape, device="cuda")
    wanted = x.argsort(dim=-1, stable=True).narrow(-1, k, 1)
    compare(f"kth,{form} {label(x.dtype, shape)}", x, ours, theirs, wanted.equal, as_graph=form != "whole median")


def top_p_case(dtype: Any, rows: int) -> None:
    uniform = torch.rand((rows, 1), device="cuda")

    def ours(x: Any) -> Any:
        tokens = x.new_empty(rows, dtype=torch.int64)
        LIBRARY.call("sample", of(x), of(uniform[:, 0]), of(tokens), ctypes.byref(Sampling(1, 0, TOP_P, 0)), 0)
        return tokens

    def theirs(x: Any) -> Any:
        probabilities, order = torch.softmax(x, -1, dtype=torch.float32).sort(-1, descending=True)
        total = probabilities.cumsum(-1)
        kept = (total - probabilities < TOP_P).sum(-1, keepdim=True) - 1
        return order.gather(-1, torch.minimum(torch.searchsorted(total, uniform * total.gather(-1, kept)), kept))

    def is_in_nucleus(tokens: Any) -> bool:
        likelier = x > x.gather(-1, tokens[:, None])
        return bool(((torch.softmax(x.double(), -1) * likelier).sum(-1) < TOP_P + 1e-6).all())

    x = torch.randn((rows, VOCABULARY), device="cuda", dtype=dtype) * 3
    compare(f"top-p,{label(dtype, x.shape)}", x, ours, theirs, is_in_nucleus)


SORTED: list[tuple[Shape, int]] = [
    *(((65536, 32), 1), ((16384, 256), 1), ((4096, 4096), 1), ((32, VOCABULARY), 1), ((1, VOCABULARY), 1)),
    *(((1 << 24,), 0), ((32, 65536), 0), ((256, 16384), 0), ((4096, 4096), 0)),
]
CHOSEN: list[tuple[Shape, int, int]] = [
    *(((16384, 8), 1, 2), ((8192, 256), 1, 8), ((1, VOCABULARY), 1, 40), ((32, VOCABULARY), 1, 40)),
    *(((64, 65536), 1, 2048), ((128, 1000000), 1, 100), ((20000, 2048), 1, 20), ((1 << 24,), 0, 160000)),
    ((4096, 4096), 0, 8),
]


def main() -> None:
    for dtype in (torch.float32, torch.bfloat16):
        for rows in (1, 64):
            top_p_case(dtype, rows)
        for shape, axis, k in CHOSEN:
            top_case("top-k on rows", dtype, shape, axis, k)
        for shape, axis in SORTED:
            for form in ("sort", "stable", "argsort") if dtype == torch.float32 else ("sort",):
                sort_case(dtype, shape, axis, form)
    for shape in ((65536, 32), (16384, 256), (4096, 4096), (32, VOCABULARY), (1 << 22,)):
        kth_case(shape, "median")
        kth_case(shape, "kth")
    kth_case((1 << 24,), "whole median")
    for shape in ((262144, 256), (32768, 2048), (64, 128256)):
        for k in (1, 8, 50):
            top_case("more top-k", torch.float32, shape, 1, k)
    sys.exit(1 if WRONG else 0)


main()
