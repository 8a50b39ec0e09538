"""What DLPack leaves to each array library: its current stream, and making an array."""

import importlib
import importlib.util
import sys
from typing import Any

from . import _core

Shape = tuple[int, ...]

# The runtime keeps a stream's scratch memory and faults, so the stream must not be destroyed.
streams_in_use: dict[int, Any] = {}


def library_of(array: Any) -> Any:
    """PyTorch, NumPy or CuPy; or None for an array of any other."""
    for name, kind in (("torch", "Tensor"), ("numpy", "ndarray"), ("numpy", "generic"), ("cupy", "ndarray")):
        if isinstance(array, getattr(sys.modules.get(name), kind, ())):
            return sys.modules[name]
    return None


def current_stream(array: Any, device: int) -> int | None:
    library = library_of(array)
    if library is None:
        return None
    if library.__name__ == "torch":
        return int(library.cuda.current_stream(device).cuda_stream)
    stream = library.cuda.get_current_stream(device)
    streams_in_use[stream.ptr] = stream
    return int(stream.ptr)


def dtype_in(library: Any, dtype: str) -> Any:
    if dtype == "bool":
        return library.bool if library.__name__ == "torch" else library.bool_
    kind = dtype.rstrip("0123456789")
    name = {"i": "int", "u": "uint", "f": "float", "bf": "bfloat"}.get(kind, "") + dtype[len(kind) :]
    if not hasattr(library, name):
        raise TypeError(f"{library.__name__} cannot hold a result of {dtype}")
    return getattr(library, name)


def stand_in(device: int) -> Any:
    """Another library's arrays may be immutable, so its results are first made by one of the three."""
    names = ["numpy"] if device < 0 else ["cupy", "torch"]
    for name in names:
        if importlib.util.find_spec(name):
            return importlib.import_module(name)
    raise TypeError(f"results for this kind of array need {' or '.join(names)} to be installed")


def empty(like: Any, device: int, shape: Shape, dtype: str) -> Any:
    """`device` is a GPU's number, or -1 for the CPU."""
    library = library_of(like) or stand_in(device)
    if library.__name__ == "torch":
        return library.empty(shape, dtype=dtype_in(library, dtype), device="cpu" if device < 0 else device)
    if device < 0:
        return library.empty(shape, dtype_in(library, dtype))
    with library.cuda.Device(device):
        return library.empty(shape, dtype_in(library, dtype))


def converted(array: Any, device: int, dtype: str) -> Any:
    """Contiguous, and of that dtype."""
    library = library_of(array)
    if library is None:
        library = stand_in(device)
        array = library.asarray(array) if device < 0 else library.from_dlpack(array)
    if library.__name__ == "torch":
        return array.to(dtype_in(library, dtype)).contiguous()
    return array.astype(dtype_in(library, dtype), order="C", copy=False)


def as_kind_of(like: Any, result: Any) -> Any:
    if library_of(like) is None and hasattr(like, "__array_namespace__"):
        _core.synchronize()
        return like.__array_namespace__().from_dlpack(result)
    return result[()] if result.ndim == 0 and library_of(result).__name__ == "numpy" else result
