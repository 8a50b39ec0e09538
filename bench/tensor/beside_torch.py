"""Times the matmul and attention examples beside cuBLAS and PyTorch: `beside_torch.py libsm_90a.so libsm_80.so`."""

import ctypes
import itertools
import statistics
import sys
from collections.abc import Callable, Iterator
from typing import Any, NamedTuple

import torch
from torch.nn.attention import SDPBackend, sdpa_kernel
from torch.nn.functional import scaled_dot_product_attention

Call = Callable[[], object]
ROUNDS, CALLS = 6, 8
RUDA_BF16, MAX_RANK = 11, 8
FLUSHED_BYTES = 256 << 20
FLASH, FASTEST = (SDPBackend.FLASH_ATTENTION,), (SDPBackend.FLASH_ATTENTION, SDPBackend.CUDNN_ATTENTION)

PRODUCTS = ((2048, 2048, 2048), (4096, 4096, 4096), (8192, 8192, 8192), (8192, 14336, 4096))
OTHER_PRODUCTS = ((1024, 1024, 1024), (3000, 5000, 2000), (4097, 4099, 4101), (16, 14336, 4096), (16384, 4096, 512))


class Heads(NamedTuple):
    batch: int
    heads: int
    key_heads: int
    length: int
    width: int
    is_causal: bool


# 16,384 tokens of 2,048 elements, as the FlashAttention papers have them.
ATTENTIONS = tuple(
    Heads(16384 // length, 2048 // width, 2048 // width, length, width, is_causal)
    for width, length, is_causal in itertools.product((64, 128), (2048, 8192), (False, True))
)
OTHER_ATTENTIONS = (
    Heads(1, 32, 8, 4096, 128, is_causal=True),
    Heads(3, 12, 12, 1500, 64, is_causal=False),
    Heads(2, 10, 2, 3001, 128, is_causal=True),
    Heads(32, 16, 16, 512, 64, is_causal=True),
)


class Tensor(ctypes.Structure):
    _fields_ = (
        ("data", ctypes.c_void_p),
        ("dtype", ctypes.c_int32),
        ("rank", ctypes.c_int32),
        ("shape", ctypes.c_int64 * MAX_RANK),
        ("strides", ctypes.c_int64 * MAX_RANK),
    )


def as_tensor(x: torch.Tensor) -> Any:
    axes = ctypes.c_int64 * MAX_RANK
    return ctypes.pointer(Tensor(x.data_ptr(), RUDA_BF16, x.dim(), axes(*x.shape), axes(*x.stride())))


def as_slice(x: torch.Tensor) -> tuple[Any, Any]:
    return ctypes.c_void_p(x.data_ptr()), ctypes.c_size_t(x.numel())


class Library:
    """The examples as compiled for one target, on PyTorch's stream."""

    def __init__(self, path: str) -> None:
        self.stubs, self.stream, device = ctypes.CDLL(path), ctypes.c_void_p(), ctypes.c_void_p()
        self.stubs.ruda_last_error.restype = ctypes.c_char_p
        self.check(self.stubs.ruda_device_open(b"cuda:0", ctypes.byref(device)))
        self.check(self.stubs.ruda_stream_wrap(device, None, ctypes.byref(self.stream)))

    def check(self, status: int) -> None:
        if status:
            sys.exit(self.stubs.ruda_last_error().decode())

    def call(self, name: str, *args: Any) -> Call:
        return lambda: self.check(getattr(self.stubs, name)(self.stream, *args))

    def verify(self, call: Call, out: torch.Tensor, pairs: Callable[[], Iterator[tuple[torch.Tensor, ...]]]) -> None:
        """`pairs` gives matrices of the result, each with its reference. Every row must be near."""
        out.fill_(float("nan"))
        call()
        self.check(self.stubs.ruda_sync(self.stream))
        for got, wanted in pairs():
            error = float(((got - wanted).norm(dim=-1) / wanted.norm(dim=-1)).max())
            if not error < 1e-2 or out.isnan().any():
                sys.exit(f"a row's relative error is {error}, or the result holds a NaN")


def random(*shape: int) -> torch.Tensor:
    return torch.randn(shape, dtype=torch.bfloat16)


def microseconds(calls: dict[str, Call]) -> dict[str, float]:
    """Medians. L2 is flushed before each call, and the calls take turns, so that a drift of the card favours none."""
    flushed = torch.empty(FLUSHED_BYTES, dtype=torch.uint8)
    spans: dict[str, list[tuple[Any, Any]]] = {who: [] for who in calls}
    for _, (who, call), _ in itertools.product(range(ROUNDS), calls.items(), range(CALLS)):
        start, end = torch.cuda.Event(enable_timing=True), torch.cuda.Event(enable_timing=True)
        flushed.zero_()
        flushed.zero_()  # The host must stay ahead of the card.
        start.record()
        call()
        end.record()
        spans[who].append((start, end))
    torch.cuda.synchronize()
    return {who: 1000 * statistics.median(start.elapsed_time(end) for start, end in spans[who]) for who in calls}


def compare(name: str, flops: float, ours: Call, peers: dict[str, Call]) -> float:
    times = microseconds({"ours": ours, **peers})
    best = min(peers, key=times.__getitem__)
    ratio, rate = times[best] / times["ours"], flops / times["ours"] / 1e6
    print(f"  {name:36} {times['ours']:7.1f} us {rate:4.0f} TFLOPS  {best:15} {times[best]:7.1f} us  {ratio:.3f}x")
    return ratio


def matmul(library: Library, m: int, n: int, k: int) -> float:
    a, b, out = random(m, k), random(n, k), random(m, n)
    call = library.call("matmul_run", *as_slice(a), *as_slice(b), *as_slice(out), k)
    library.verify(call, out, lambda: iter([(out, a.double() @ b.double().T)]))
    return compare(f"{m} x {n} x {k}", 2 * m * n * k, call, {"cuBLAS": lambda: torch.matmul(a, b.T, out=out)})


def relu(library: Library, m: int, n: int, k: int) -> float:
    a, b, bias, out = random(m, k), random(n, k), random(n), random(m, n)
    wide = bias.float()
    call = library.call("matmul_relu", as_tensor(a), as_tensor(b), *as_slice(wide), as_tensor(out))
    library.verify(call, out, lambda: iter([(out, (a.double() @ b.double().T + bias).relu())]))
    peers: dict[str, Call] = {"cuBLASLt": lambda: torch._addmm_activation(bias, a, b.T, out=out)}
    return compare(f"{m} x {n} x {k}, bias and ReLU", 2 * m * n * k, call, peers)


def attention(library: Library, size: Heads, backends: tuple[SDPBackend, ...]) -> float:
    counts, group = (size.heads, size.key_heads, size.key_heads, size.heads), size.heads // size.key_heads
    q, k, v, out = (random(size.batch, heads, size.length, size.width) for heads in counts)

    def pairs() -> Iterator[tuple[torch.Tensor, ...]]:
        for at, head in ((0, 0), (size.batch // 2, size.heads // 2), (-1, size.heads - 1)):
            wide = (x.double() for x in (q[at, head], k[at, head // group], v[at, head // group]))
            yield out[at, head], scaled_dot_product_attention(*wide, is_causal=size.is_causal)

    def peer(backend: SDPBackend) -> Call:
        def run() -> object:
            with sdpa_kernel(backend):
                return scaled_dot_product_attention(q, k, v, is_causal=size.is_causal, enable_gqa=group > 1)

        return run

    call = library.call("attention_run", *map(as_tensor, (q, k, v, out)), size.is_causal)
    library.verify(call, out, pairs)
    name = f"{size.batch} x {size.heads}/{size.key_heads} x {size.length} x {size.width}" + size.is_causal * ", causal"
    flops = (2 if size.is_causal else 4) * q.numel() * size.length
    return compare(name, flops, call, {backend.name: peer(backend) for backend in backends})


def section(title: str, ratios: Iterator[float]) -> None:
    print(title)
    found = list(ratios)
    print(f"  geometric mean {statistics.geometric_mean(found):.3f}x, worst {min(found):.3f}x")


def main() -> None:
    torch.set_default_device("cuda")
    hopper, ampere = Library(sys.argv[1]), Library(sys.argv[2])
    print(torch.cuda.get_device_name(), "with PyTorch", torch.__version__)
    section("matmul, sm_90a", (matmul(hopper, *size) for size in PRODUCTS))
    section("attention, sm_80", (attention(ampere, size, FLASH) for size in ATTENTIONS))
    section("attention, sm_90a", (attention(hopper, size, FASTEST) for size in ATTENTIONS))
    section("matmul with an epilogue, sm_90a", (relu(hopper, *size) for size in PRODUCTS[:2]))
    section("other shapes of matmul, sm_90a", (matmul(hopper, *size) for size in OTHER_PRODUCTS))
    section("other shapes of attention, sm_90a", (attention(hopper, size, FASTEST) for size in OTHER_ATTENTIONS))
    section("matmul, sm_80", (matmul(ampere, *size) for size in PRODUCTS[1:2]))


if __name__ == "__main__":
    main()
