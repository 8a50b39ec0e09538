"""Where the compiler and the libraries are: inside a wheel's package, or around that of a build."""

from pathlib import Path

PACKAGE = Path(__file__).resolve().parent
PREFIX = PACKAGE / "prefix" if (PACKAGE / "prefix").is_dir() else PACKAGE.parents[2]
RUDAC = PREFIX / "bin/rudac"
LINKER = PREFIX / "libexec/ruda/ld.lld"
