"""What is raised beside TypeError, ValueError and the like, which are for wrong arguments."""


class Error(RuntimeError):
    """A failure of the runtime or of a driver."""


class CompileError(Error):
    """Errors in a program. The message is the compiler's."""


class KernelFault(Error):
    """A failed check in a kernel, such as an index out of range. The device stays usable."""
