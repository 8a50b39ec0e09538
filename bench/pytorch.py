"""Times eager PyTorch and torch.compile. Usage: gpu --list [FILTERS] | pytorch.py RESULTS.csv

Worker processes compile all the cases at once without running any. Then they take turns on the GPU, so that neither
Inductor's autotuning nor the timing is disturbed.
"""

import csv
import multiprocessing
import os
import statistics
import sys
import time
from collections.abc import Callable
from dataclasses import dataclass
from multiprocessing.queues import SimpleQueue
from multiprocessing.synchronize import Event
from typing import Any

import torch

GIB = 1 << 30
POOL_BYTES = 4 * GIB + (1 << 20)
SLOW_US = 1500  # a call that takes this long is timed without a graph
DTYPES = {
    "i8": torch.int8,
    "i32": torch.int32,
    "i64": torch.int64,
    "f16": torch.float16,
    "bf16": torch.bfloat16,
    "f32": torch.float32,
    "f64": torch.float64,
}

Function = Callable[[torch.Tensor], Any]


@dataclass
class Job:
    """A row of `gpu --list`."""

    row: dict[str, str]

    def function(self) -> Function:
        op, axis, dtype = self.row["op"], int(self.row["axis"]), DTYPES[self.row["out_dtype"]]
        if op.startswith("top"):
            k = int(op.removeprefix("top"))
            return lambda x: x.topk(k, axis)
        axes = [a for a in (int(self.row["other_axis"]), axis) if a >= 0]
        functions: dict[str, Function] = {
            "var": lambda x: x.var(axis, keepdim=True, correction=0),
            "sum": lambda x: x.sum(axes, keepdim=True, dtype=dtype),
            "max": lambda x: x.amax(axis, keepdim=True),
            "argmax": lambda x: x.argmax(axis, keepdim=True),
            "cumsum": lambda x: x.cumsum(axis, dtype=dtype),
        }
        return functions[op]

    def is_compiled(self) -> bool:
        if self.row["group"] in ("random", "models"):
            return False
        return self.row["op"] in ("sum", "argmax", "cumsum") or self.row["group"] == "flat"

    def is_small(self) -> bool:
        return int(self.row["bytes"]) < 20 << 20

    def numbers(self, column: str) -> list[int]:
        return [int(word) for word in self.row[column].split()]

    def step(self) -> int:
        """The elements from one copy of the input to the next."""
        last = sum((n - 1) * stride for n, stride in zip(self.numbers("shape"), self.numbers("strides"), strict=True))
        return ((last + int(self.row["offset"])) // 4096 + 1) * 4096

    def view(self, pool: torch.Tensor, slot: int) -> torch.Tensor:
        offset = slot * self.step() + int(self.row["offset"])
        return pool.as_strided(self.numbers("shape"), self.numbers("strides"), offset).detach()


class Timer:
    """The method of timer.cu."""

    def __init__(self) -> None:
        torch.cuda.set_stream(torch.cuda.Stream())
        self.memory = torch.empty(POOL_BYTES, dtype=torch.uint8, device="cuda")
        self.pool = self.memory
        self.evict = torch.randn(64 << 20, device="cuda")
        # All graphs draw on one pool, which the latest keeps alive: kernels run slower just after memory is freed.
        self.graph_pool = torch.cuda.graph_pool_handle()
        self.graph: torch.cuda.CUDAGraph | None = None

    def inputs(self, job: Job) -> list[torch.Tensor]:
        dtype = DTYPES[job.row["dtype"]]
        if self.pool.dtype != dtype:
            self.pool = self.memory.view(dtype)
            if dtype.is_floating_point:
                self.pool.normal_(0, 0.5)
            else:
                self.memory.view(torch.int64).random_(-(1 << 63), None)
        calls = min(max(GIB // (job.step() * dtype.itemsize), 4), 100)
        return [job.view(self.pool, call % (len(self.pool) // job.step())) for call in range(calls)]

    def sample(self, run: Callable[[], Any]) -> float:
        start, stop = torch.cuda.Event(enable_timing=True), torch.cuda.Event(enable_timing=True)
        torch.cuda._sleep(500_000)  # a head start for the host
        self.evict.sum()
        start.record()
        run()
        stop.record()
        stop.synchronize()
        return float(start.elapsed_time(stop)) * 1e3

    def time(self, job: Job, function: Function) -> float:
        inputs = self.inputs(job)
        function(inputs[0])
        us = self.sample(lambda: function(inputs[1]))
        if us > SLOW_US:
            return us if us > 20 * SLOW_US else min(us, self.sample(lambda: function(inputs[2])))
        graph = torch.cuda.CUDAGraph()
        graph.capture_begin(pool=self.graph_pool)
        outputs = [function(x) for x in inputs]  # kept alive, so that the outputs rotate too
        graph.capture_end()
        self.graph = graph
        graph.replay()
        return statistics.median(self.sample(graph.replay) for _ in range(7)) / len(outputs)


def time_all(who: str, functions: list[tuple[Job, Function]], path: str) -> None:
    """Small cases go first, for the reason that README.md gives."""
    timer = Timer()
    for is_small in (True, False):
        chosen = [pair for pair in functions if pair[0].is_small() == is_small]
        for job, function in sorted(chosen, key=lambda pair: pair[0].row["dtype"]):
            label = [job.row[column] for column in ("group", "case", "op", "dtype")]
            line = [*label, who, f"{timer.time(job, function):.3f}", job.row["bytes"]]
            with open(path, "a", encoding="utf-8") as results:
                print(*line, sep=",", file=results)
        if is_small:
            trivial = Job({"dtype": "f32", "shape": "1", "strides": "1", "offset": "0"})
            print(f"{who}: a trivial kernel takes {timer.time(trivial, torch.neg):.2f} us", flush=True)


def compile_only(job: Job) -> Function:
    """What torch.compile makes of the job, in its default mode and with static shapes."""
    from torch._inductor.compile_fx import compile_fx

    compiled: list[Function] = []

    def backend(graph: torch.fx.GraphModule, inputs: list[torch.Tensor]) -> Function:
        compiled.append(compile_fx(graph, inputs))
        return lambda x: (x,)

    example = job.view(torch.empty(job.step(), dtype=DTYPES[job.row["dtype"]], device="cuda"), 0)
    torch.compiler.reset()
    torch.compile(job.function(), backend=backend, dynamic=False, fullgraph=True)(example)
    return compiled[0]


def compile_then_time(jobs: "SimpleQueue[Job | None]", ready: Event, turn: Event, path: str) -> None:
    functions = []
    try:
        while job := jobs.get():
            try:
                functions.append((job, compile_only(job)))
            except torch._dynamo.exc.TorchDynamoException as error:
                print(f"torch.compile failed on {job.row}: {error}", file=sys.stderr)
        torch.cuda.empty_cache()
    finally:
        ready.set()
    turn.wait()
    time_all("compiled", functions, path)


def time_compiled(jobs: list[Job], path: str) -> bool:
    os.environ["TORCHINDUCTOR_COMPILE_THREADS"] = "1"
    context = multiprocessing.get_context("spawn")
    queue: SimpleQueue[Job | None] = context.SimpleQueue()
    events = [(context.Event(), context.Event()) for _ in range(min(os.cpu_count() or 1, 16, len(jobs)))]
    workers = [context.Process(target=compile_then_time, args=(queue, *pair, path), daemon=True) for pair in events]
    began = time.monotonic()
    for worker in workers:
        worker.start()
    for item in [*sorted(jobs, key=lambda job: job.row["op"] != "cumsum"), *[None] * len(workers)]:  # slowest first
        queue.put(item)
    for ready, _ in events:
        ready.wait()
    print(f"compiled {len(jobs)} cases in {time.monotonic() - began:.0f} s", flush=True)
    for worker, (_, turn) in zip(workers, events, strict=True):
        turn.set()
        worker.join()
    return all(worker.exitcode == 0 for worker in workers)


def main() -> None:
    if len(sys.argv) != 2:
        sys.exit(__doc__)
    path = sys.argv[1]
    jobs = [Job(row) for row in csv.DictReader(sys.stdin) if row["group"] != "sizes" and row["op"] != "cummax"]
    with open(path, "w", encoding="utf-8") as results:
        print("group,case,op,dtype,who,value,bytes", file=results)
    began = time.monotonic()
    succeeded = time_compiled([job for job in jobs if job.is_compiled()], path)
    time_all("eager", [(job, job.function()) for job in jobs], path)
    print(f"PyTorch {torch.__version__} on {torch.cuda.get_device_name()}: {time.monotonic() - began:.0f} s")
    sys.exit(0 if succeeded else "a torch.compile worker failed")


if __name__ == "__main__":
    main()
