"""Loads libraries of kernels, and compiles them into a cache.

A library's name there is a hash of the command and of every file that it read. A list of those files, named by the
command alone, lets a later process work that name out with no compiler.
"""

import hashlib
import os
import re
import subprocess
import tempfile
import warnings
from collections import Counter
from collections.abc import Callable, Iterable, Mapping
from pathlib import Path
from typing import TYPE_CHECKING

from . import _core
from .errors import CompileError, Error
from .prefix import LINKER, RUDAC

StrPath = str | os.PathLike[str]


class Kernels:
    """A library's exports, as attributes. Where two of its objects share a name, it is PREFIX_name."""

    def __init__(self, exports: list[tuple[str, Callable[..., None]]]) -> None:
        uses = Counter(function.__name__ for _, function in exports)
        for prefix, function in exports:
            name = function.__name__
            vars(self)[name if uses[name] == 1 else f"{prefix}_{name}"] = function

    def __repr__(self) -> str:
        return f"<ruda.Kernels {', '.join(vars(self))}>"

    if TYPE_CHECKING:

        def __getattr__(self, name: str) -> Callable[..., None]: ...


def load(path: StrPath) -> Kernels:
    """Loads a shared library that holds objects from rudac, such as `cc -shared k.o` makes."""
    exports = _core.load(os.fsencode(os.path.abspath(path)))
    if not exports:
        raise Error(f"{os.fspath(path)} holds no export that this release of rudac compiled")
    return Kernels(exports)


def compile(
    path: StrPath,
    *,
    defines: Mapping[str, object] | None = None,
    include: Iterable[StrPath] = (),
    targets: str | None = None,
    options: Iterable[str] = (),
) -> Kernels:
    """Compiles a .rk file, unless the cache has it, and loads it.

    `defines`, `include` and `targets` are rudac's -D, -I and --target; by default it is compiled for this machine.
    """
    arguments = [f"--target={targets or native_targets()}", "--prefix=kernels", *options]
    arguments += [f"-D{name}={literal(value)}" for name, value in (defines or {}).items()]
    arguments += [word for folder in include for word in ("-I", os.fspath(folder))]
    arguments += ["--", os.fspath(path)]
    compiler = RUDAC.stat()
    command = digest(map(str, [RUDAC, compiler.st_size, compiler.st_mtime_ns, os.getcwd(), *arguments]))
    listing = cache_folder() / f"{command}.files"
    try:
        library = library_for(listing, os.fsdecode(listing.read_bytes()).split("\0"))
    except OSError:
        library = None
    return load(library) if library and library.exists() else build(arguments, listing)


def native_targets() -> str:
    return "cpu" if os.environ.get("RUDA_DEVICE", "").startswith("cpu") else ",".join(sorted(_core.targets()))


def literal(value: object) -> str:
    return str(value).lower() if isinstance(value, bool) else str(value)


def digest(texts: Iterable[str]) -> str:
    return hashlib.sha256(os.fsencode("\0".join(texts))).hexdigest()[:32]


def cache_folder() -> Path:
    caches = os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache"
    folder = Path(os.environ.get("RUDA_CACHE") or Path(caches, "ruda"))
    folder.mkdir(mode=0o700, parents=True, exist_ok=True)
    return folder


def library_for(listing: Path, sources: list[str]) -> Path:
    contents = [hashlib.sha256(Path(source).read_bytes()).hexdigest() for source in sources]
    return listing.with_name(digest([listing.name, *sources, *contents]) + ".so")


def sources_in(depfile: Path) -> list[str]:
    quoted = re.findall(r"^  (.*?)(?: \\)?$", os.fsdecode(depfile.read_bytes()), re.MULTILINE)
    return [re.sub(r"\\([ #:|[*?])", r"\1", path).replace("$$", "$") for path in quoted]


def run(*command: StrPath) -> None:
    done = subprocess.run(command, capture_output=True, text=True, errors="replace", check=False)
    if done.returncode:
        raise CompileError(done.stderr.rstrip() or f"{command[0]} ended with status {done.returncode}")
    if done.stderr:
        warnings.warn(done.stderr.rstrip(), stacklevel=4)
    print(done.stdout, end="")


def build(arguments: list[str], listing: Path) -> Kernels:
    with tempfile.TemporaryDirectory(dir=listing.parent) as name:
        folder = Path(name)
        started = folder.stat().st_ctime_ns
        run(RUDAC, "-o", folder / "k.o", "-MD", *arguments)
        run(LINKER, "-shared", "--eh-frame-hdr", folder / "k.o", "-o", folder / "k.so")
        sources = sources_in(folder / "k.d")
        try:
            library = library_for(listing, sources)
            is_settled = max(os.stat(source).st_ctime_ns for source in sources) <= started
        except OSError:
            is_settled = False
        if not is_settled:  # a file changed meanwhile, so its hash may not be that of what was compiled
            return load(folder / "k.so")
        (folder / "files").write_bytes(os.fsencode("\0".join(sources)))
        (folder / "k.so").replace(library)
        (folder / "files").replace(listing)
    return load(library)
