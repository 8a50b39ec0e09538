"""As much of librudastd as the benchmarks call."""

import ctypes
from collections.abc import Sequence
from typing import Any

DTYPES = {"int64": 5, "int32": 4, "bfloat16": 11, "float32": 12, "float64": 13}
UNSORTED = 0x100


class Tensor(ctypes.Structure):
    _fields_ = (
        ("data", ctypes.c_void_p),
        ("dtype", ctypes.c_int32),
        ("rank", ctypes.c_int32),
        ("shape", ctypes.c_int64 * 8),
        ("strides", ctypes.c_int64 * 8),
    )


class Sampling(ctypes.Structure):
    _fields_ = (
        ("temperature", ctypes.c_float),
        ("top_k", ctypes.c_uint64),
        ("top_p", ctypes.c_float),
        ("min_p", ctypes.c_float),
    )


def view(address: int, dtype: object, shape: Sequence[int], strides: Sequence[int]) -> Any:
    code = DTYPES[str(dtype).removeprefix("torch.")]
    return ctypes.byref(Tensor(address, code, len(shape), tuple(shape), tuple(strides)))


def of_array(array: Any) -> Any:
    return view(array.ctypes.data, array.dtype, array.shape, [stride // array.itemsize for stride in array.strides])


class Library:
    def __init__(self, path: str, device_name: str, native_stream: int | None = None) -> None:
        self.functions = ctypes.CDLL(path)
        self.functions.ruda_last_error.restype = ctypes.c_char_p
        self.functions.ruda_device_stream.restype = ctypes.c_void_p
        device = ctypes.c_void_p()
        self.require(self.functions.ruda_device_open(device_name.encode(), ctypes.byref(device)))
        self.stream = ctypes.c_void_p(self.functions.ruda_device_stream(device))
        if native_stream is not None:
            handle = ctypes.c_void_p(native_stream)
            self.require(self.functions.ruda_stream_wrap(device, handle, ctypes.byref(self.stream)))

    def require(self, status: int) -> None:
        if status != 0:
            raise RuntimeError(self.functions.ruda_last_error().decode())

    def call(self, name: str, *arguments: Any) -> None:
        self.require(getattr(self.functions, f"ruda_{name}")(self.stream, *arguments))
