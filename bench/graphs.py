"""Times calls on the GPU through PyTorch, on its current stream."""

import functools
import statistics
from collections.abc import Callable, Sequence
from typing import Any

import torch
from binding import view

SAMPLES = 5


def of(tensor: Any) -> Any:
    return view(tensor.data_ptr(), tensor.dtype, tensor.shape, tensor.stride())


@functools.cache
def larger_than_l2() -> Any:
    return torch.zeros(1 << 26, device="cuda")


def microseconds(operation: Callable[..., Any], inputs: Sequence[Sequence[Any]], as_graph: bool = True) -> float:
    """A sample empties L2, then replays a graph of calls, each on memory of its own."""
    outputs: list[Any] = []

    def batch() -> None:
        outputs[:] = [operation(*each) for each in inputs]

    graph = torch.cuda.CUDAGraph()
    if as_graph:
        graph.capture_begin()
        batch()
        graph.capture_end()
    start, stop = torch.cuda.Event(enable_timing=True), torch.cuda.Event(enable_timing=True)
    samples = []
    for _ in range(SAMPLES + 1):
        larger_than_l2().sum()
        start.record()
        (graph.replay if as_graph else batch)()
        stop.record()
        stop.synchronize()
        samples.append(start.elapsed_time(stop) * 1e3 / len(inputs))
    return float(statistics.median(samples[1:]))
