"""Times plain.rk beside its CUDA twins, after comparing their results, and attention.rk.

Usage: plain.py libattention.so libplain-exact.so ...
"""

import ctypes
import functools
import statistics
import sys
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any

import torch

Call = Callable[[], object]
Case = tuple[str, tuple[int, int, int, int], list[Any]]
SAMPLES = 25
TOKENS, HEADS, KV_HEADS = 2048, 32, 8
TOLERANCE = 2e-3  # rope's large angles magnify a last bit
CHAOTIC = {"mandelbrot": 3e-2}  # and so does the set's edge, once fast maths has fused other operations


class Grid(ctypes.Structure):
    _fields_ = (("sizes", ctypes.c_uint32 * 6), ("shared_bytes", ctypes.c_size_t))


def simulations() -> Iterator[Case]:
    """Each has a name, rudas and units along x and y, and arguments. A tensor's rows are a slice's items."""
    side, count = 8192, 1 << 26
    yield "saxpy", (4224, 1, 256, 1), [2.0, torch.randn(count), torch.randn(count)]
    yield "stencil", (side // 32, side // 8, 32, 8), [side, side, torch.randn(count), torch.zeros(count)]
    rows = 1 << 20
    starts = torch.randint(4, 28, (rows + 1,)).cumsum(0).int()
    filled = int(starts[-1])
    columns = ((torch.arange(filled) // 16 + torch.randint(4096, (filled,))) % rows).int()
    doubles = [torch.randn(size, dtype=torch.float64) for size in (filled, rows, rows)]
    yield "spmv", (rows // 256, 1, 256, 1), [starts, columns, *doubles]
    yield "monte_carlo", (count // 256, 1, 256, 1), [torch.zeros(count)]
    for name in ("nbody", "nbody_tiled"):
        yield name, (264, 1, 256, 1), [torch.rand(264 * 256, 4), torch.zeros(264 * 256, 3)]
    yield "mandelbrot", (128, 512, 32, 8), [4096, 4096, torch.zeros(1 << 24, dtype=torch.int32)]
    keys = torch.randint(256, (1 << 28,), dtype=torch.uint8)
    yield "histogram", (1056, 1, 256, 1), [keys, torch.zeros(256, dtype=torch.int32)]


def transformers() -> Iterator[Case]:
    rows, width = 8192, 4096
    count = rows * width
    yield "rms_norm", (rows, 1, 256, 1), [torch.randn(count), torch.rand(width), torch.zeros(count), 1e-5]
    yield "softmax", (rows, 1, 256, 1), [torch.randn(count), width, 0.7]
    yield "swiglu", (count // 256, 1, 256, 1), [torch.randn(count), torch.randn(count)]
    yield "rope", (count // 512, 1, 256, 1), [torch.randn(count), 4 * width, 10000.0]
    rows = 14336
    blocks = torch.randint(256, (rows * width // 32, 18), dtype=torch.uint8)
    blocks.view(torch.float16)[:, 0] = 0.01
    yield "matvec", (rows // 4, 1, 128, 1), [blocks, torch.randn(width), torch.zeros(rows)]
    heads, kv_heads, tokens, context = 32, 8, 16, 2048
    q, out = (torch.randn(tokens * heads * 64) for _ in range(2))
    k, v = (torch.randn(context * kv_heads * 64).half() for _ in range(2))
    yield "attend", (heads, tokens, 256, 1), [q, k, v, out, heads, kv_heads, context - tokens]
    yield "flash", (TOKENS // 16, HEADS, 32, 1), attention_args()


def attention_args() -> list[Any]:
    q, k, v = (torch.randn(TOKENS * count * 64).half() for count in (HEADS, KV_HEADS, KV_HEADS))
    return [q, k, v, torch.zeros(len(q)), HEADS, KV_HEADS]


def textbook() -> Iterator[Case]:
    side = 2048
    for name in ("matmul", "matmul_tiled"):
        yield name, (side // 16, side // 16, 16, 16), [side, *(torch.randn(side * side) for _ in range(3))]
    side, count = 8192, 1 << 26
    yield "transpose", (side // 32, side // 32, 32, 8), [side, torch.randn(count), torch.zeros(count)]
    yield "blur", (side // 32, side // 8, 32, 8), [side, side, torch.randn(count), torch.rand(25), torch.zeros(count)]
    axes, centres, points = 24, 64, 1 << 20
    arrays = [torch.randn(axes * points), torch.randn(axes * centres), torch.zeros(points, dtype=torch.int32)]
    yield "nearest", (points // 256, 1, 256, 1), [axes, centres, *arrays]
    yield "tree_sum", (count // 256, 1, 256, 1), [torch.randn(count), torch.zeros(count // 256)]


FAMILIES = (simulations, transformers, textbook)


def as_c(args: list[Any]) -> Iterator[Any]:
    """A narrower integer is read from the low bytes of a `size_t`."""
    for arg in args:
        if isinstance(arg, torch.Tensor):
            yield from (ctypes.c_void_p(arg.data_ptr()), ctypes.c_size_t(len(arg)))
        else:
            yield ctypes.c_float(arg) if isinstance(arg, float) else ctypes.c_size_t(arg)


def microseconds(calls: list[Call]) -> list[float]:
    """Medians. The calls take turns, each with an empty L2."""
    junk = torch.empty(1 << 29, dtype=torch.uint8)
    times: list[list[float]] = [[] for _ in calls]
    for _ in range(SAMPLES):
        for call, own in zip(calls, times, strict=True):
            start, end = torch.cuda.Event(enable_timing=True), torch.cuda.Event(enable_timing=True)
            junk.zero_()
            start.record()
            call()
            end.record()
            end.synchronize()
            own.append(1000 * start.elapsed_time(end))
    return [statistics.median(own) for own in times]


def measure(library: ctypes.CDLL, stream: ctypes.c_void_p, case: Case) -> float:
    """Prints a row, and gives our time over the twin's."""
    name, (rudas_x, rudas_y, units_x, units_y), args = case
    grid = Grid((rudas_x, rudas_y, 1, units_x, units_y, 1), 0)
    copies = [arg.clone() if isinstance(arg, torch.Tensor) else arg for arg in args]
    own, theirs = list(as_c(args)), list(as_c(copies))
    addresses = (ctypes.c_void_p * len(theirs))(*map(ctypes.addressof, theirs))
    calls: list[Call] = [
        lambda: getattr(library, f"plain_{name}")(stream, grid, *own),
        lambda: library.twin_launch(getattr(library, f"twin_{name}"), grid.sizes, addresses),
    ]
    if any(call() for call in calls) or library.ruda_sync(stream):
        sys.exit(f"{name} failed. {library.ruda_last_error().decode()}")
    pairs = [(a.double(), b.double()) for a, b in zip(args, copies, strict=True) if isinstance(a, torch.Tensor)]
    errors = [float((a - b).norm() / b.norm()) for a, b in pairs]
    ours, twin = microseconds(calls)
    agrees = all(error < CHAOTIC.get(name, TOLERANCE) for error in errors)
    print(f"{name:12} {ours:9.1f} {twin:9.1f} {ours / twin:6.2f} {max(errors):10.0e}")
    if not agrees:
        sys.exit(f"{name} differs from its twin")
    return ours / twin


def measure_attention(library: ctypes.CDLL, stream: ctypes.c_void_p) -> None:
    """attention.rk has no twin. Its builds' results are compared with PyTorch's, and their times with the first's."""
    args, builds = attention_args(), ("unchecked", "fast", "exact")
    grid = Grid((TOKENS // 64, HEADS, 1, 128, 1, 1), 0)
    stubs = [getattr(library, f"{build}_run") for build in builds]
    calls: list[Call] = [functools.partial(stub, stream, grid, *as_c(args)) for stub in stubs]
    q, k, v, out = (arg.view(TOKENS, -1, 64).transpose(0, 1) for arg in args[:4])
    k, v = (arg.float().repeat_interleave(HEADS // KV_HEADS, 0) for arg in (k, v))
    wanted = torch.nn.functional.scaled_dot_product_attention(q.float(), k, v, is_causal=True)
    for build, call in zip(builds, calls, strict=True):
        out.zero_()
        if call() or library.ruda_sync(stream) or not (out - wanted).norm() < TOLERANCE * wanted.norm():
            sys.exit(f"attention is wrong when {build}. {library.ruda_last_error().decode()}")
    times = microseconds(calls)
    for build, time in zip(builds, times, strict=True):
        print(f"{build:12} {time:9.1f} us {time / times[0]:6.2f}")


def open_library(path: str) -> tuple[ctypes.CDLL, ctypes.c_void_p]:
    library, device, stream = ctypes.CDLL(path), ctypes.c_void_p(), ctypes.c_void_p()
    library.ruda_last_error.restype = ctypes.c_char_p
    if library.ruda_device_open(b"cuda:0", ctypes.byref(device)) or library.ruda_stream_wrap(
        device, None, ctypes.byref(stream)
    ):
        sys.exit(library.ruda_last_error().decode())
    print(Path(path).name)
    return library, stream


def main() -> None:
    torch.set_default_device("cuda")
    torch.manual_seed(0)
    print(torch.cuda.get_device_name())
    measure_attention(*open_library(sys.argv[1]))
    for path in sys.argv[2:]:
        library, stream = open_library(path)
        print("kernel        rudac us   nvcc us  ratio difference")
        ratios = [measure(library, stream, case) for cases in FAMILIES for case in cases()]
        print(f"mean {statistics.geometric_mean(ratios):.3f}, worst {max(ratios):.2f}")


if __name__ == "__main__":
    main()
