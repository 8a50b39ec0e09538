"""Checks the Python package on PyTorch's and CuPy's GPU arrays, and times what a call costs the host beside theirs."""

import sys
import time
from collections.abc import Callable
from pathlib import Path

import cupy
import ruda
import torch

CALLS, ROUNDS = 500, 30
saxpy = ruda.compile(Path(__file__).resolve().parents[1] / "examples/saxpy.rk")


def check_pytorch() -> None:
    x, y = torch.zeros(1 << 20, device="cuda"), torch.zeros(1 << 20, device="cuda")
    with torch.cuda.stream(torch.cuda.Stream()):
        torch.cuda._sleep(100_000_000)  # so that a call on any other stream would come too early
        x.fill_(1)
        saxpy.run(2.0, x, y)
        assert ruda.sum(y).item() == 2 << 20
    graph = torch.cuda.CUDAGraph()
    with torch.cuda.graph(graph):
        saxpy.run(1.0, x, y)
        total, ranked = ruda.sum(y), ruda.sort(y.view(1024, -1), descending=True)
    for _ in range(3):
        graph.replay()
    assert total.item() == 5 << 20 and bool((ranked.values == 5).all())
    halves = torch.randn(300, 70, device="cuda").bfloat16().T
    assert torch.equal(ruda.sort(halves).indices, halves.sort(stable=True).indices)


def check_cupy() -> None:
    x, y = cupy.ones(1 << 20, "f4"), cupy.zeros(1 << 20, "f4")
    saxpy.run(2.0, x, y)
    assert isinstance(ruda.sum(y), cupy.ndarray) and ruda.sum(y) == 2 << 20
    assert ruda.cumsum(cupy.arange(4)[::-1]).tolist() == [3, 5, 6, 6]
    with cupy.cuda.Stream(non_blocking=True) as stream:
        stream.begin_capture()
        saxpy.run(1.0, x, y)
        graph = stream.end_capture()
        for _ in range(3):
            graph.launch()
        assert ruda.cumsum(y)[-1] == 5 << 20
        saxpy.run(1.0, torch.ones(1 << 20, device="cuda"), y)
        assert ruda.min(y) == 6


def check_failures() -> None:
    short, long = torch.ones(1, device="cuda"), torch.ones(2, device="cuda")
    for x, kind in ((short, ruda.KernelFault), (short.cpu(), ValueError), (short.cfloat().conj().imag, ValueError)):
        try:
            saxpy.run(1.0, x, long)
            ruda.synchronize()
        except kind:
            continue
        sys.exit(f"no {kind.__name__} was raised")


def microseconds(call: Callable[[], object]) -> float:
    """The least over some rounds, each short enough for the queue never to fill."""
    times = []
    for _ in range(ROUNDS):
        torch.cuda.synchronize()
        start = time.perf_counter()
        for _ in range(CALLS):
            call()
        times.append(time.perf_counter() - start)
    return 1e6 * min(times) / CALLS


def main() -> None:
    check_pytorch()
    check_cupy()
    check_failures()
    x, y = torch.ones(1024, device="cuda"), torch.ones(1024, device="cuda")
    u, v = cupy.ones(1024, "f4"), cupy.ones(1024, "f4")
    print(torch.cuda.get_device_name())
    for name, ours, theirs in [
        ("saxpy, torch.add(out=)", lambda: saxpy.run(2.0, x, y), lambda: torch.add(x, y, out=y)),
        ("saxpy, cupy.add(out=)", lambda: saxpy.run(2.0, u, v), lambda: cupy.add(u, v, out=v)),
        ("ruda.sum, torch.sum", lambda: ruda.sum(x), lambda: torch.sum(x)),
    ]:
        print(f"{name:24} {microseconds(ours):6.2f} us {microseconds(theirs):6.2f} us")


main()
