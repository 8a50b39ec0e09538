"""rudac's kernels and its library's operations, on the arrays of NumPy, PyTorch, CuPy and others."""

from . import _core, frameworks
from .errors import CompileError as CompileError
from .errors import Error as Error
from .errors import KernelFault as KernelFault
from .kernels import Kernels as Kernels
from .kernels import compile as compile
from .kernels import load as load
from .operations import *  # noqa: F403
from .primitives import *  # noqa: F403

_core.set_up(Error, KernelFault, frameworks.current_stream)


def synchronize() -> None:
    """Waits for every stream that a call has used, shows what its kernels printed, and raises their first fault."""
    _core.synchronize()
