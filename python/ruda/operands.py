"""What the operations are written with: inputs, results, and calls of librudastd."""

import ctypes
import functools
import operator
from typing import Any, NamedTuple

from . import _core, frameworks
from .frameworks import Shape
from .prefix import PREFIX

FLOATS = ("f16", "bf16", "f32", "f64")
ALL_AXES = 1000
C_TYPES = {"p": ctypes.c_void_p, "i": ctypes.c_int, "u": ctypes.c_uint, "q": ctypes.c_uint64, "d": ctypes.c_double}


class Operand(NamedTuple):
    """An array that C gets as a `ruda_tensor *`, or if it `is_bare` as the address of its data."""

    name: str
    array: Any
    is_written: bool = False
    seen_as: Shape | None = None  # for a contiguous array, another shape of the same size
    is_bare: bool = False


class Input:
    def __init__(self, name: str, array: Any) -> None:
        self.name, self.array, self.original = name, array, array
        self.dtype, self.shape, self.device = _core.describe(name, array)

    @property
    def operand(self) -> Operand:
        return Operand(self.name, self.array)

    def convert(self, dtype: str) -> "Input":
        """Makes it contiguous too."""
        self.array, self.dtype = frameworks.converted(self.array, self.device, dtype), dtype
        return self

    def as_floats(self) -> "Input":
        return self if self.dtype in FLOATS else self.convert("f64")

    def axis(self, axis: int) -> int:
        if not -len(self.shape) <= operator.index(axis) < len(self.shape):
            raise ValueError(f"argument `{self.name}` has rank {len(self.shape)}, and so no axis {axis}")
        return axis % len(self.shape)

    def shape_with(self, axis: int, *lengths: int) -> Shape:
        """With `lengths` in place of that axis, or of each for ALL_AXES."""
        if axis == ALL_AXES:
            return lengths * len(self.shape)
        return (*self.shape[:axis], *lengths, *self.shape[axis + 1 :])

    def result(self, dtype: str, shape: Shape, seen_as: Shape | None = None) -> Operand:
        return Operand("result", frameworks.empty(self.original, self.device, shape, dtype), True, seen_as)

    def reduced(self, dtype: str, axis: int) -> Operand:
        """A result that lacks the axis, although the library sees it there at length 1."""
        return self.result(dtype, self.shape_with(axis), self.shape_with(axis, 1))

    def give(self, result: Operand, count: int | None = None) -> Any:
        return frameworks.as_kind_of(self.original, result.array if count is None else result.array[:count])


def natural(name: str, value: int, limit: int = 2**64) -> int:
    if not 0 <= operator.index(value) < limit:
        raise ValueError(f"argument `{name}` is {value}, but must be at least 0 and below {limit}")
    return operator.index(value)


@functools.cache
def function(name: str, parameters: str) -> Any:
    library = ctypes.CDLL(str(PREFIX / f"lib/librudastd.so.{_core.SOVERSION}"))
    return ctypes.CFUNCTYPE(ctypes.c_int32, *(C_TYPES[code] for code in "p" + parameters))((name, library))


def call(name: str, parameters: str, *arguments: Any) -> None:
    """`parameters` has one of C_TYPES' letters for each after the stream."""
    _core.call(function(name, parameters), *arguments)
