"""Times plain.rk beside its CUDA twins, after comparing their results: `plain.py libplain-exact.so ...`."""

import ctypes
import statistics
import sys
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any

import torch

Call = Callable[[], object]
Case = tuple[str, tuple[int, int, int, int], list[Any]]
SAMPLES = 25
TOLERANCE = 2e-3  # rope's large angles and mandelbrot's edges magnify a last bit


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


def as_c(args: list[Any]) -> Iterator[Any]:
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
    agrees = all(error < TOLERANCE for error in errors)
    print(f"{name:12} {ours:9.1f} {twin:9.1f} {ours / twin:6.2f} {max(errors):10.0e}")
    if not agrees:
        sys.exit(f"{name} differs from its twin")
    return ours / twin


def main() -> None:
    torch.set_default_device("cuda")
    print(torch.cuda.get_device_name())
    for path in sys.argv[1:]:
        library, device, stream = ctypes.CDLL(path), ctypes.c_void_p(), ctypes.c_void_p()
        library.ruda_last_error.restype = ctypes.c_char_p
        if library.ruda_device_open(b"cuda:0", ctypes.byref(device)) or library.ruda_stream_wrap(
            device, None, ctypes.byref(stream)
        ):
            sys.exit(library.ruda_last_error().decode())
        print(f"{Path(path).name}\nkernel        rudac us   nvcc us  ratio difference")
        ratios = [measure(library, stream, case) for cases in (simulations, transformers) for case in cases()]
        print(f"mean {statistics.geometric_mean(ratios):.3f}, worst {max(ratios):.2f}")


if __name__ == "__main__":
    main()
