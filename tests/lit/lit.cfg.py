"""lit's configuration. `make check` passes `--param paths=BUILD:LLVM_BINDIR`."""

import os
import shutil
import subprocess
from pathlib import Path
from typing import Any

import lit.formats

config: Any = globals()["config"]
lit_config: Any = globals()["lit_config"]

source = Path(__file__).resolve().parents[2]
build, llvm = lit_config.params.get("paths", f"{source}/build:/usr/lib/llvm-22/bin").split(":")

config.name = "rudac"
config.test_format = lit.formats.ShTest(execute_external=True)
config.suffixes = [".rk", ".test"]
config.excludes = ["Inputs"]
config.test_exec_root = f"{build}/tests/lit"
folders = [f"{build}/bin", f"{build}/tests/simulator", f"{source}/tests/support", llvm]
config.environment["PATH"] = os.pathsep.join([*folders, os.environ["PATH"]])
config.environment["PKG_CONFIG_PATH"] = f"{build}/lib/pkgconfig"
for name in ("ASAN_OPTIONS", "UBSAN_OPTIONS", "LLVM_PROFILE_FILE"):
    if name in os.environ:
        config.environment[name] = os.environ[name]
if "LLVM_PROFILE_FILE" in os.environ:
    config.available_features.add("instrumented")
config.substitutions += [("%{prefix}", build), ("%{source}", str(source))]
for tool in ("clang", "cmake", "gdb", "git", "mandoc", "mpicc", "ninja", "nvim", "ptxas", "vim"):
    if shutil.which(tool, path=config.environment["PATH"]):
        config.available_features.add(tool)

# Debian's NumPy is for Debian's Python, which need not be the first on the path.
for python in filter(shutil.which, ("/usr/bin/python3", "python3")):
    if subprocess.run([python, "-c", "import numpy"], capture_output=True, check=False).returncode == 0:
        config.available_features.add("numpy")
        config.substitutions.append(("%{numpy-python}", python))
        break

if Path(build, "lib/python/ruda").exists():
    config.available_features.add("python-package")

hip_include = Path(os.environ.get("ROCM_PATH", "/usr"), "include")
config.substitutions.append(("%{hip-include}", str(hip_include)))
if (hip_include / "hip/hip_runtime_api.h").exists():
    config.available_features.add("hip-headers")
