"""The build back end of PEP 517: runs make, and packs the package with the prefix of the binary tarball inside it.

Make's variables, such as RK_TARGETS, may be given in the environment.
"""

import base64
import hashlib
import os
import re
import subprocess
import sys
import tarfile
import tempfile
import tomllib
import zipfile
from collections.abc import Iterator
from pathlib import Path

PROJECT = tomllib.loads(Path("pyproject.toml").read_text())["project"]
VERSION = re.findall(r"^VERSION := (.*)", Path("Makefile").read_text(), re.MULTILINE)[0]
NAME = f"{PROJECT['name']}-{VERSION}"
TAG = "cp311-abi3-linux_x86_64"

METADATA = f"""Metadata-Version: 2.2
Name: {PROJECT["name"]}
Version: {VERSION}
Summary: {PROJECT["description"]}
Requires-Python: {PROJECT["requires-python"]}
"""
DIST_INFO = {
    "METADATA": METADATA,
    "WHEEL": f"Wheel-Version: 1.0\nGenerator: rudac\nRoot-Is-Purelib: false\nTag: {TAG}\n",
    "entry_points.txt": "[console_scripts]\nrudac = ruda.__main__:main\n",
}

# What only C programs need. A wheel cannot hold links, so each library goes in once, under its soname.
LEFT_OUT = re.compile(r"include/|share/man/|lib/(cmake|pkgconfig)/|lib/librudacomm|lib/lib\w+\.(a|so|so(\.\d+){3})$")


def make(*arguments: str) -> None:
    jobs = len(os.sched_getaffinity(0))
    subprocess.run(["make", f"-j{jobs}", f"PYTHON={sys.executable}", *arguments], check=True)


def contents(prefix: Path) -> Iterator[tuple[str, bytes, bool]]:
    """Each file's name in the wheel, its bytes, and whether it is a program."""
    for path in sorted(prefix.rglob("*")):
        name = str(path.relative_to(prefix))
        if path.is_file() and not LEFT_OUT.match(name):
            inside = name.removeprefix("lib/python/") if name.startswith("lib/python/") else f"ruda/prefix/{name}"
            yield inside, path.read_bytes(), os.access(path, os.X_OK)
    for name, text in DIST_INFO.items():
        yield f"{NAME}.dist-info/{name}", text.encode(), False


def add(wheel: zipfile.ZipFile, name: str, data: bytes, is_program: bool = False) -> str:
    """Gives its line of the RECORD."""
    entry = zipfile.ZipInfo(name)
    entry.external_attr = (0o100755 if is_program else 0o100644) << 16
    wheel.writestr(entry, data, zipfile.ZIP_DEFLATED, compresslevel=1)
    digest = base64.urlsafe_b64encode(hashlib.sha256(data).digest()).rstrip(b"=").decode()
    return f"{name},sha256={digest},{len(data)}\n"


def build_wheel(wheel_directory: str, config_settings: object = None, metadata_directory: object = None) -> str:
    path, record = Path(wheel_directory, f"{NAME}-{TAG}.whl"), f"{NAME}.dist-info/RECORD"
    with tempfile.TemporaryDirectory() as prefix:
        make("python", "standalone", f"PREFIX={prefix}", "DESTDIR=")
        with zipfile.ZipFile(path, "w") as wheel:
            lines = [add(wheel, *entry) for entry in contents(Path(prefix))]
            add(wheel, record, "".join([*lines, f"{record},,\n"]).encode())
    return path.name


def build_sdist(sdist_directory: str, config_settings: object = None) -> str:
    path = Path(sdist_directory, f"{NAME}.tar.gz")
    with tempfile.TemporaryDirectory() as folder:
        make("dist", f"BUILD={folder}", f"DIST={NAME}")
        Path(folder, "PKG-INFO").write_text(METADATA)
        with tarfile.open(Path(folder, path.name)) as sources, tarfile.open(path, "w:gz") as sdist:
            for member in sources:
                sdist.addfile(member, sources.extractfile(member))
            sdist.add(Path(folder, "PKG-INFO"), f"{NAME}/PKG-INFO")
    return path.name
