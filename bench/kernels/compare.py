"""Times examples/kernels and saxpy beside PyTorch, Triton, cuBLAS and CUDA C++: `compare.py libkernels.so`."""

import ctypes
import statistics
import sys
from collections.abc import Callable
from typing import Any

import torch
import triton
import triton.language as tl

Call = Callable[[], object]
ROUNDS = 8
library = ctypes.CDLL(sys.argv[1])
stream = ctypes.c_void_p()


class Grid(ctypes.Structure):
    _fields_ = (("sizes", ctypes.c_uint32 * 6), ("shared_bytes", ctypes.c_size_t))


@triton.jit  # type: ignore[misc]
def triton_softmax(x, out, width, block: tl.constexpr):  # type: ignore[no-untyped-def]  # noqa: ANN001, ANN201
    lanes = tl.arange(0, block)
    at = tl.program_id(0) * width + lanes
    row = tl.load(x + at, mask=lanes < width, other=-float("inf")).to(tl.float32)
    weights = tl.exp(row - tl.max(row, 0))
    tl.store(out + at, weights / tl.sum(weights, 0), mask=lanes < width)


@triton.jit  # type: ignore[misc]
def triton_rms_norm(x, gain, width, block: tl.constexpr):  # type: ignore[no-untyped-def]  # noqa: ANN001, ANN201
    lanes = tl.arange(0, block)
    at = tl.program_id(0) * width + lanes
    row = tl.load(x + at, mask=lanes < width, other=0).to(tl.float32)
    scale = tl.rsqrt(tl.sum(row * row, 0) / width + 1e-5)
    tl.store(x + at, row * scale * tl.load(gain + lanes, mask=lanes < width), mask=lanes < width)


def as_c(value: Any) -> Any:
    if isinstance(value, torch.Tensor):
        return ctypes.c_void_p(value.data_ptr())
    if isinstance(value, float):
        return ctypes.c_float(value)
    return ctypes.c_size_t(value) if isinstance(value, int) else value


def ours(name: str, *args: Any) -> Call:
    """A call of a stub, to which each tensor is a slice."""
    flat = [as_c(part) for arg in args for part in ((arg, arg.numel()) if isinstance(arg, torch.Tensor) else (arg,))]

    def call() -> None:
        if getattr(library, name)(stream, *flat):
            sys.exit(library.ruda_last_error().decode())

    return call


def twin(name: str, *args: Any) -> Call:
    flat = [as_c(arg) for arg in args]
    return lambda: getattr(library, f"twin_{name}")(None, *flat)


def trimmed_mean(times: list[float]) -> float:
    """Leaves out a tenth at each end. Medians of such short times differ by a percent from run to run."""
    tenth = len(times) // 10
    return statistics.fmean(sorted(times)[tenth : len(times) - tenth])


def microseconds(calls: dict[str, Call]) -> dict[str, float]:
    """L2 is flushed before each call. The calls take turns, so that a drift of the card favours none."""
    times: dict[str, list[float]] = {who: [] for who in calls}
    for _ in range(ROUNDS):
        for who, run in calls.items():
            times[who] += triton.testing.do_bench(run, 2, 15, return_mode="all")
    return {who: 1000 * trimmed_mean(times[who]) for who in calls}


def compare(name: str, call: Call, peers: dict[str, Call], out: torch.Tensor, wanted: torch.Tensor) -> None:
    call()
    error = float((out.double() - wanted.double()).norm() / wanted.double().norm())
    if library.ruda_sync(stream) or not error < (1e-2 if out.dtype == torch.bfloat16 else 1e-5):
        sys.exit(f"{name} is wrong: relative error {error}. {library.ruda_last_error().decode()}")
    times = microseconds({"ours": call, **peers})
    best = min(peers, key=times.__getitem__)
    print(f"{name:32} {times['ours']:8.1f} us  {best:10} {times[best]:8.1f} us  {times[best] / times['ours']:.3f}x")


def rows(count: int, width: int, dtype: torch.dtype) -> None:
    x, gain = torch.randn(count, width, dtype=dtype), torch.rand(width, dtype=dtype) + 0.5
    out, block = torch.empty_like(x), triton.next_power_of_2(width)
    kind, warps = "singles" if dtype == torch.float32 else "brains", min(max(block // 512, 4), 16)
    peers: dict[str, Call] = {
        "PyTorch": lambda: torch.softmax(x, 1),
        "Triton": lambda: triton_softmax[(count,)](x, out, width, block, num_warps=warps),
    }
    compare(f"softmax {count}x{width} {kind}", ours(f"softmax_{kind}", x, out, width), peers, out, x.softmax(1))
    peers = {
        "PyTorch": lambda: torch.rms_norm(x, (width,), gain, 1e-5),
        "Triton": lambda: triton_rms_norm[(count,)](x, gain, width, block, num_warps=warps),
    }
    wanted = torch.rms_norm(x, (width,), gain, 1e-5)
    compare(f"rms_norm {count}x{width} {kind}", ours(f"rms_norm_{kind}", x, gain, 1e-5), peers, x, wanted)


def twins() -> None:
    x, y = torch.randn(8192, 8192), torch.randn(8192, 8192)
    call = ours("saxpy_run", library.ruda_grid_for(stream, as_c(x.numel())), 2.0, x, y)
    compare("saxpy 2^26", call, {"nvcc": twin("saxpy", 2.0, x, y, x.numel())}, y, y + 2 * x)
    peer = twin("transpose", x, y, 8192, 8192)
    compare("transpose 8192x8192", ours("transpose_run", x, y, 8192, 8192), {"nvcc": peer}, y, x.T)

    data, bins = torch.randint(256, (1 << 28,), dtype=torch.uint8), torch.zeros(256, dtype=torch.int32)
    peer = twin("histogram", data, data.numel(), bins, torch.cuda.get_device_properties(0).multi_processor_count)
    compare("histogram 2^28", ours("histogram_run", data, bins), {"nvcc": peer}, bins, torch.bincount(data))

    count, blocks = 16384, 512
    weights, scales = data[: count * blocks * 16].view(count, blocks, 16), torch.rand(count, blocks).half()
    values, value_scales = torch.randint(-128, 128, (blocks, 32), dtype=torch.int8), torch.rand(blocks)
    wanted = (((torch.cat((weights & 15, weights >> 4), 2).float() - 8) * values).sum(2) * scales * value_scales).sum(1)
    args = (weights, scales, values, value_scales, torch.empty(count))
    peer = twin("quantised", *args, count, blocks)
    compare("quantised 16384x16384", ours("quantised_run", *args), {"nvcc": peer}, args[-1], wanted)


def matmul(side: int) -> None:
    a, b, out = (torch.randn(side, side, dtype=torch.bfloat16) for _ in range(3))
    peers: dict[str, Call] = {"cuBLAS": lambda: torch.matmul(a, b.T, out=out)}
    compare(f"matmul {side}^3", ours("matmul_run", a, b, out, side), peers, out, a @ b.T)


def main() -> None:
    torch.set_default_device("cuda")
    library.ruda_last_error.restype = ctypes.c_char_p
    library.ruda_grid_for.restype = Grid
    device = ctypes.c_void_p()
    if library.ruda_device_open(b"cuda:0", ctypes.byref(device)) or library.ruda_stream_wrap(
        device, None, ctypes.byref(stream)
    ):
        sys.exit(library.ruda_last_error().decode())
    print(torch.cuda.get_device_name())
    twins()
    for count, width in ((32768, 1024), (8192, 4096), (4096, 12288)):
        rows(count, width, torch.float32)
        rows(count, width, torch.bfloat16)
    matmul(4096)


if __name__ == "__main__":
    main()
