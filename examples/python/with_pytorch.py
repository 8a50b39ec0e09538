"""Calls a kernel and `ruda_reduce` on PyTorch's tensors, on PyTorch's stream, with no copy.

    rudac ../saxpy.rk -o saxpy.o
    cc -shared saxpy.o -Wl,--no-as-needed $(pkg-config --libs rudastd) -o libsaxpy.so
    python3 with_pytorch.py ./libsaxpy.so
"""

import contextlib
import sys
from ctypes import CDLL, Structure, byref, c_char_p, c_float, c_int32, c_int64, c_size_t, c_uint32, c_void_p

import torch

RUDA_F32 = 12
RUDA_SUM = 1


class Grid(Structure):
    _fields_ = [("count", c_uint32 * 3), ("dim", c_uint32 * 3), ("shared_bytes", c_size_t)]


class Tensor(Structure):
    _fields_ = [
        ("data", c_void_p),
        ("dtype", c_int32),
        ("rank", c_int32),
        ("shape", c_int64 * 8),
        ("strides", c_int64 * 8),
    ]


ruda = CDLL(sys.argv[1])
ruda.ruda_last_error.restype = c_char_p
ruda.ruda_grid_for.restype = Grid


def check(status: int) -> None:
    if status != 0:
        raise RuntimeError(ruda.ruda_last_error().decode())


def as_slice(tensor: torch.Tensor) -> tuple[c_void_p, c_size_t]:
    assert tensor.dtype == torch.float32 and tensor.is_contiguous()
    return c_void_p(tensor.data_ptr()), c_size_t(tensor.numel())


def as_tensor(tensor: torch.Tensor) -> Tensor:
    assert tensor.dtype == torch.float32
    return Tensor(tensor.data_ptr(), RUDA_F32, tensor.dim(), tuple(tensor.shape), tensor.stride())


def compute(stream: c_void_p, where: str) -> None:
    x = torch.arange(300 * 70, dtype=torch.float32, device=where).reshape(300, 70) % 7
    y = torch.ones_like(x)
    grid = ruda.ruda_grid_for(stream, c_size_t(y.numel()))
    check(ruda.saxpy_run(stream, grid, c_float(2), *as_slice(x), *as_slice(y)))

    # A transposed view needs no copy either.
    sums = torch.empty(70, 1, device=where)
    check(ruda.ruda_reduce(stream, RUDA_SUM, byref(as_tensor(y.T)), byref(as_tensor(sums)), 1, 0))

    # PyTorch's own work follows in the same stream, so it needs no sync; this one only asks for faults.
    torch.testing.assert_close(sums, (2 * x + 1).T.sum(1, keepdim=True), rtol=0, atol=0)
    check(ruda.ruda_sync(stream))


def main() -> None:
    native = torch.cuda.Stream() if torch.cuda.is_available() else None
    where = "cuda:0" if native else "cpu"
    device, stream = c_void_p(), c_void_p()
    check(ruda.ruda_device_open(b"hip:0" if native and torch.version.hip else where.encode(), byref(device)))
    check(ruda.ruda_stream_wrap(device, c_void_p(native.cuda_stream if native else None), byref(stream)))
    with torch.cuda.stream(native) if native else contextlib.nullcontext():
        compute(stream, where)
    ruda.ruda_stream_release(stream)
    ruda.ruda_device_close(device)
    print(f"The results on {where} match PyTorch's.")


if __name__ == "__main__":
    main()
