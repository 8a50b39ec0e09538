"""Times the primitives on the GPU beside CUB, eager PyTorch and a plain copy, and checks them against those.

Usage: beside_peers.py LIBRUDASTD.so LIBOWN.so LIBPEER.so [GROUP...]

It prints a line of CSV for each case: group, case, our microseconds, the peer's. Groups that start with "more" have
ragged, small and unusual shapes.
"""

import ctypes
import sys
from collections.abc import Callable, Sequence
from typing import Any

import binding
import torch
from binding import Library
from graphs import microseconds, of

VOCABULARY = 151936
MOST_CALLS, POOL_BYTES = 32, 1 << 29
F32, BF16, I32, I64 = torch.float32, torch.bfloat16, torch.int32, torch.int64
RUDA_SUM = 1

binding.DTYPES.update(bool=1, uint8=6, float16=10)
STREAM = torch.cuda.Stream()
torch.cuda.set_stream(STREAM)
torch.set_default_device("cuda")
LIBRARY = Library(sys.argv[1], "cuda:0", STREAM.cuda_stream)
OWN, PEER = ctypes.CDLL(sys.argv[2]), ctypes.CDLL(sys.argv[3])
SCRATCH = torch.empty(1 << 28)
WRONG: list[str] = []

Shape = tuple[int, ...]
Operation = Callable[..., Any]


class Context(ctypes.Structure):
    _fields_ = (("stream", ctypes.c_void_p), ("scratch", ctypes.c_void_p), ("bytes", ctypes.c_size_t))


def address(tensor: Any) -> Any:
    return ctypes.c_void_p(tensor.data_ptr())


def as_slice(tensor: Any) -> tuple[Any, Any]:
    return address(tensor), ctypes.c_size_t(len(tensor))


def own(name: str, *arguments: Any) -> None:
    LIBRARY.require(getattr(OWN, f"own_{name}")(LIBRARY.stream, *arguments))


def cub(name: str, *arguments: Any) -> None:
    context = Context(STREAM.cuda_stream, SCRATCH.data_ptr(), SCRATCH.nbytes)
    if status := getattr(PEER, f"cub_{name}")(context, *(address(a) if torch.is_tensor(a) else a for a in arguments)):
        raise RuntimeError(f"{name} gave {status}")


def copies(tensors: Sequence[Any], most: int = MOST_CALLS) -> list[Sequence[Any]]:
    calls = max(1, min(most, POOL_BYTES // sum(x.untyped_storage().nbytes() for x in tensors)))

    def twin(x: Any) -> Any:
        return x.new_empty(0).set_(x.untyped_storage().clone(), x.storage_offset(), x.shape, x.stride())

    return [tensors] + [[twin(x) for x in tensors] for _ in range(calls - 1)]


def report(name: str, is_right: bool, ours: float, theirs: float) -> None:
    if not is_right:
        name += " WRONG"
        WRONG.append(name)
    print(f"{name},{ours:.2f},{theirs:.2f}", flush=True)
    LIBRARY.call("sync")
    if torch.cuda.memory_reserved() > 40 << 30:
        torch.cuda.empty_cache()


def compare(
    name: str, tensors: Sequence[Any], ours: Operation, theirs: Operation, agree: Operation = torch.equal
) -> None:
    is_right, inputs = agree(ours(*tensors), theirs(*tensors)), copies(tensors)
    report(name, is_right, microseconds(ours, inputs), microseconds(theirs, inputs))


def label(dtype: Any, shape: Shape) -> str:
    return f"{str(dtype).removeprefix('torch.')} {'x'.join(map(str, shape))}"


def uniform(n: int) -> Any:
    return torch.rand(n) * 2 - 1


# ---- Beside CUB. Each side gives its count, and then its outputs.


def agree_counted(ours: Sequence[Any], theirs: Sequence[Any]) -> bool:
    count = int(ours[0])
    pairs = ((a[:count], b[:count].to(a.dtype)) for a, b in zip(ours[1:], theirs[1:], strict=False))
    return count == int(theirs[0]) and all(a.allclose(b, 0, 1e-3 if a.is_floating_point() else 0) for a, b in pairs)


def room(like: Any, count: Any, *dtypes: Any) -> list[Any]:
    return [torch.empty(1, dtype=count), *(torch.empty_like(like, dtype=dtype) for dtype in dtypes)]


def selections(group: str, n: int, percent: int) -> None:
    limit, x = ctypes.c_float(percent / 50 - 1), uniform(n)

    def flagged(x: Any, mask: Any) -> Any:
        count, out = results = room(x, I64, F32)
        LIBRARY.call("select", of(x), of(mask), of(out), None, address(count), 0)
        return results

    def cub_flagged(x: Any, mask: Any) -> Any:
        count, out = results = room(x, I32, F32)
        cub("select_flagged", x, mask, out, count, n)
        return results

    def by_limit(name: str, outputs: int) -> tuple[Operation, Operation]:
        def ours(x: Any) -> Any:
            count, *outs = results = room(x, I64, *[F32] * outputs)
            own(name, *as_slice(x), limit, *(part for each in (*outs, count) for part in as_slice(each)))
            return results

        def theirs(x: Any) -> Any:
            count, out = results = room(x, I32, F32)
            cub(name, x, limit, out, count, n)
            return results

        return ours, theirs

    case = f"keep {percent}% of {n}"
    compare(f"{group},flagged {case}", (x, torch.rand(n) < percent / 100), flagged, cub_flagged, agree_counted)
    compare(f"{group},select {case}", (x,), *by_limit("select_if", 1), agree_counted)
    compare(f"{group},partition {case}", (x,), *by_limit("partition_if", 2), agree_counted)


def runs(group: str, n: int, mean: int) -> None:
    places = torch.arange(n, dtype=I32)
    keys = places // mean + (places % mean >= torch.randint(mean, (n // mean + 1,), dtype=I32)[places // mean])

    def ours(keys: Any, *dtypes: Any) -> Any:
        count, out, *lengths = results = room(keys, I64, I32, *dtypes)
        LIBRARY.call("runs", of(keys), of(out), of(lengths[0]) if lengths else None, None, address(count), 0)
        return results

    def theirs(name: str, inputs: Sequence[Any], *dtypes: Any) -> Any:
        count, *outs = results = room(keys, I32, I32, *dtypes)
        cub(name, *inputs, *outs, count, n)
        return results

    def sums(keys: Any, x: Any) -> Any:
        count, firsts, out = results = room(x, I64, I32, F32)
        LIBRARY.call("reduce_by_key", RUDA_SUM, of(keys), of(x), of(firsts), of(out), None, address(count), 0)
        return results

    cases: dict[str, tuple[Sequence[Any], Operation, Operation]] = {
        "unique": ((keys,), ours, lambda *a: theirs("unique", a)),
        "run lengths": ((keys,), lambda keys: ours(keys, I64), lambda *a: theirs("run_lengths", a, I32)),
        "sum by key": ((keys, uniform(n)), sums, lambda *a: theirs("sum_by_key", a, F32)),
    }
    for name, case in cases.items():
        compare(f"{group},{name} runs of {mean} in {n}", *case, agree_counted)


def histogram(group: str, x: Any, bins: int, data: str) -> None:
    low, high = map(ctypes.c_double, (-1, 1) if x.dtype == F32 else (0, 256))

    def ours(x: Any) -> Any:
        counts = torch.empty(bins, dtype=I64)
        LIBRARY.call("histogram", of(x), of(counts), low, high, None, 0)
        return counts

    def theirs(x: Any) -> Any:
        counts = torch.empty(bins, dtype=I32)
        cub("histogram_floats" if x.dtype == F32 else "histogram_bytes", x, counts, bins, len(x))
        return counts

    # CUB rounds, so a few elements at an edge may fall on its other side.
    name = f"{group},{label(x.dtype, x.shape)} {data} in {bins} bins"
    compare(name, (x,), ours, theirs, lambda a, b: (a - b).abs().sum() <= len(x) * bins // 2**22)


def histograms(group: str, n: int, byte_bins: int, float_bins: int, same: float) -> None:
    for x, bins in ((torch.randint(256, (n,), dtype=torch.uint8), byte_bins), (uniform(n), float_bins)):
        histogram(group, x, bins, "uniform")
        histogram(group, torch.full_like(x, 7 if x.dtype != F32 else same), bins, "equal")


# ---- Beside PyTorch


def search(group: str, table: int, values: int) -> None:
    def ours(table: Any, x: Any) -> Any:
        out = torch.empty_like(x, dtype=I64)
        LIBRARY.call("searchsorted", of(table), of(x), of(out), 0)
        return out

    tensors = (torch.randn(table).sort()[0], torch.randn(values))
    compare(f"{group},searchsorted {values} in {table}", tensors, ours, torch.searchsorted)


def read(group: str, name: str, dtype: Any, shape: Shape, axis: int, picks: int = 0) -> None:
    out_shape = tuple(picks if picks and i == axis else length for i, length in enumerate(shape))

    def ours(x: Any, indices: Any) -> Any:
        out = x.new_empty(out_shape)
        LIBRARY.call(name, of(x), of(indices), of(out), axis, 0)
        return out

    tensors = (torch.randn(shape, dtype=dtype), torch.randint(shape[axis], (picks,) if picks else shape))
    theirs = torch.index_select if picks else torch.gather
    compare(f"{group},{name} {label(dtype, shape)} axis={axis}", tensors, ours, lambda x, i: theirs(x, axis, i))


def index_add(group: str, dtype: Any, rows: int, width: int, n: int, spread: str) -> None:
    tail = (width,) if width > 1 else ()
    zipf = ((rows + 1) ** torch.rand(n)).long().sub_(1).clamp_(0, rows - 1)
    x, updates = torch.randn((rows, *tail), dtype=dtype), torch.randn((n, *tail), dtype=dtype)
    indices = zipf if spread == "zipf" else torch.randint(rows, (n,))

    def ours(x: Any, indices: Any, updates: Any) -> None:
        LIBRARY.call("index_add", of(x), of(indices), of(updates), 0, 0)

    wanted = x.double().index_add_(0, indices, updates.double())
    ours(x, indices, updates)
    is_right, inputs = x.double().allclose(wanted, torch.finfo(dtype).eps, 1e-3), copies((x, indices, updates), 4)
    torch._C._set_deterministic_algorithms(True)  # noqa: SLF001
    torch.utils.deterministic.fill_uninitialized_memory = False
    x.index_add_(0, indices, updates)
    theirs = microseconds(lambda x, indices, updates: x.index_add_(0, indices, updates), inputs)
    torch._C._set_deterministic_algorithms(False)  # noqa: SLF001
    report(f"{group},{label(dtype, updates.shape)} into {rows} {spread}", is_right, microseconds(ours, inputs), theirs)


def softmax(group: str, dtype: Any, shape: Shape, axis: int) -> None:
    def ours(x: Any) -> Any:
        out = torch.empty_like(x)
        LIBRARY.call("softmax", of(x), of(out), axis, 0)
        return out

    name, x = f"{group},{label(dtype, shape)} axis={axis}", torch.randn(shape, dtype=dtype)
    error = max(torch.finfo(dtype).eps, 1e-5)
    compare(name, (x,), ours, lambda x: x.softmax(axis), lambda a, b: a.allclose(b, error, 1e-7))


# ---- Beside the floor: a plain copy that moves as many bytes as the inputs and the output have


def beside_floor(name: str, tensors: Sequence[Any], ours: Operation, wanted: Any) -> None:
    plain = copies([torch.randn((wanted.nbytes + sum(x.nbytes for x in tensors)) // 8)], 8)
    floor = microseconds(lambda x: x * 1.0, plain)
    report(name, ours(*tensors).equal(wanted), microseconds(ours, copies(tensors, 8)), floor)


def permute(group: str, dtype: Any, shape: Shape, order: Shape, to: Any = None) -> None:
    def ours(x: Any) -> Any:
        out = torch.empty(x.shape, dtype=to or dtype)
        LIBRARY.call("copy_tensor", of(x), of(out), 0)
        return out

    x = torch.randn(shape, dtype=dtype).permute(order)
    beside_floor(f"{group},{label(dtype, shape)} to {''.join(map(str, order))}", (x,), ours, x.to(to or dtype))


def adds(group: str, dtype: Any, rows: int, n: int) -> None:
    def ours(a: Any, b: Any) -> Any:
        out = a.new_empty((rows, n))
        own(f"add_{str(dtype).removeprefix('torch.')}", of(a), of(b), of(out))
        return out

    def some(*shape: int) -> Any:
        return torch.randn(shape, dtype=dtype)

    x = some(rows, n)
    cases = {
        "contiguous": (x, some(rows, n)),
        "row": (x, some(n)),
        "column": (x, some(rows, 1)),
        "outer": (some(rows, 1), some(n)),
        "transposed": (x, some(n, rows).t()),
        "stepped": (x, some(rows, 2 * n)[:, ::2]),
        "offset": (x, some(rows, n + 1)[:, 1:]),
    }
    for name, (a, b) in cases.items():
        beside_floor(f"{group},add {label(dtype, (rows, n))} {name}", (a, b), ours, a + b)


# ---- Groups


def compaction_cases() -> None:
    for n in (1 << 16, 1 << 20, 1 << 24, 1 << 28):
        for percent, mean in ((1, 4), (50, 1000)):
            selections("compaction", n, percent)
            runs("compaction", n, mean)
    for n, percent, mean in ((3001, 30, 2), (300007, 90, 17), (5000011, 10, 100000), (70000001, 99, 1)):
        selections("more compaction", n, percent)
        runs("more compaction", n, mean)


def histogram_cases() -> None:
    for n in (1 << 16, 1 << 20, 1 << 24, 1 << 28):
        histograms("histogram", n, 256, 4096, 0.3)
    for n, byte_bins, float_bins in ((300007, 16, 2), (5000011, 64, 100), (70000001, 2, 30000), (20000003, 8, 200000)):
        histograms("more histogram", n, byte_bins, float_bins, 0.0)  # which is an edge


def index_cases() -> None:
    for table, values in ((256, 1 << 24), (1 << 16, 1 << 24), (1 << 24, 1 << 24), (1 << 24, 1 << 12)):
        search("read", table, values)
    for dtype, rows, width, n in ((BF16, VOCABULARY, 1024, 32768), (F32, 1 << 20, 64, 0), (F32, 1 << 22, 3, 0)):
        read("read", "take", dtype, (rows, width), 0, n or rows)
    read("read", "take", F32, (1 << 24, 1), 0, 1 << 24)
    for shape, axis in (((65536, 32), 1), ((4096, 4096), 1), ((4096, 4096), 0), ((1 << 24,), 0)):
        read("read", "gather", F32, shape, axis)
    search("more read", 1000, 100003)
    search("more read", 3000017, 1000003)
    for dtype, shape, axis in ((BF16, (5000, 777), 0), (F32, (300, 5000), 1), (F32, (40, 900, 50), 1)):
        read("more read", "take", dtype, shape, axis, 3001)
        read("more read", "gather", dtype, shape, axis)


def update_cases() -> None:
    for spread in ("uniform", "zipf"):
        for sizes in ((1 << 20, 1, 1 << 22), (256, 1, 1 << 20), (1 << 16, 64, 1 << 19)):
            index_add("index add", F32, *sizes, spread)
        index_add("index add", BF16, 32768, 1024, 16384, spread)
        for sizes in ((50257, 768, 8192), (100003, 7, 300007), (1000, 1, 5000)):
            index_add("more index add", F32, *sizes, spread)


def softmax_cases() -> None:
    for dtype in (F32, BF16):
        for shape in ((1, VOCABULARY), (64, VOCABULARY), (1024, VOCABULARY), (16, 1 << 20), (4096, 4096)):
            softmax("softmax", dtype, shape, 1)
        softmax("softmax", dtype, (4096, 4096), 0)
        for other in ((300007, 10), (75648, 197), (65536, 128), (9000, 1000), (700, 20000), (300, 50257)):
            softmax("more softmax", dtype, other, 1)
        softmax("more softmax", dtype, (8, 21, 65536), 1)


def map_cases() -> None:
    permutations: list[tuple[Shape, Shape]] = [
        *(((8192, 8192), (1, 0)), ((4099, 4097), (1, 0)), ((64, 256, 56, 56), (0, 2, 3, 1))),
        *(((64, 56, 56, 256), (0, 3, 1, 2)), ((256, 224, 224, 3), (0, 3, 1, 2))),
        *(((8, 2048, 32, 128), (0, 2, 1, 3)), ((24, 24, 24, 24, 96), (4, 3, 2, 1, 0))),
    ]
    others: list[tuple[Shape, Shape]] = [
        *(((100, 3, 300, 200), (0, 2, 3, 1)), ((50, 197, 12, 65), (0, 2, 1, 3)), ((300, 7, 11, 1000), (3, 1, 0, 2))),
    ]
    for dtype in (F32, BF16):
        for shape, order in permutations:
            permute("map", dtype, shape, order)
        adds("map", dtype, 4096, 4096)
        for shape, order in others:
            permute("more map", dtype, shape, order)
        permute("more map", dtype, (15000001,), (0,), F32 if dtype == BF16 else BF16)
        adds("more map", dtype, 3001, 5003)


GROUPS = {
    "compaction": compaction_cases,
    "histogram": histogram_cases,
    "index": index_cases,
    "update": update_cases,
    "softmax": softmax_cases,
    "map": map_cases,
}

if __name__ == "__main__":
    for chosen in sys.argv[4:] or GROUPS:
        GROUPS[chosen]()
    sys.exit(1 if WRONG else 0)
