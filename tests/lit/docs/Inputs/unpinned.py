"""Lists the messages in src/ that no test pins. Usage: unpinned.py TREE

A message is any string in the compiler that holds two words. A test pins it if it has all of its text, in order: on a
FileCheck line with a position, as the argument of `says`, in a line of --report, or in a string of a test that is
written in C or Python.
"""

import re
import sys
from collections.abc import Iterator
from pathlib import Path

# Their strings are the text of generated code, or LLVM's passes.
GENERATORS = {
    "maths/maths.c", "header/text.c", "header/types.c", "nvptx/memory.c", "nvptx/negation.c", "driver/provenance.c",
    "backend/pipeline.c", "backend/pipeline.h", "nvptx/products.c", "nvptx/casts.c", "lanes/prepare.c",
}

# The beginnings of strings that need no test.
EXCUSED = (
    # Output, and names that other programs use.
    "#if",
    "#include",
    "%s /* or NULL",
    "%s on %s: %.1f us",
    "/* Written by rudac",
    "Content-Length: %zu",
    "Debug Info Version",
    "Dwarf Version",
    "Only ptxas knows",
    "Usage: rudac",
    "bytes spill stores",
    "bytes stack frame",
    "const ruda_tensor",
    "function(sroa",
    "local memory",
    "ruda_status %s(",
    "stack frame size",
    "--emit KIND",
    "{'descr'",
    # Forms of a CPU kernel that only LLVM's optimiser can bring about.
    "one of its loops has several ways in",
    "a unit may never end",
    "a vector of each unit must stay whole",
    # Only on a host that cannot run these tests, or from a damaged build.
    "host objects can be made only",
    "the maths library did not link",
    "cannot watch for faults",
    "cannot find the linker",
    "rudac: warning: no target serves",
)

STRING = r'"(?:\\.|[^"\\\n])*"'
PASSED_OVER = r"//[^\n]*|/\*.*?\*/|'(?:\\.|[^'\\\n])'|\b(?:_?[Ss]tatic_)?assert\(.*?\);"
DIRECTIVE = r"%[-#0-9.*]*(?:ll|[ljz])?[a-zA-Z]"
POSITION = r"(?::(?:\d+|\[\[@LINE[-+]\d+\]\]):\d+|rudac): (?:error|warning|note): "

# Where these stand depends on the depth of a stack, or on how large the compiler's own structures are.
UNPLACED = r"error: (?:compile-time evaluation passed the limit on nested|checking this program needs more)"

# How --report says that the CPU runs a kernel.
FORM = r": (?:a loop over units|a coroutine for each unit|\d+ lanes),"


def c_strings(path: Path) -> Iterator[tuple[int, str]]:
    """With their lines. Neighbours are joined, as in C."""
    text = path.read_text()
    for match in re.finditer(rf"{PASSED_OVER}|((?:{STRING}(?:\s|PRI\w+)*)+)", text, re.DOTALL):
        if match[1]:
            parts = (part[1:-1] if part[0] == '"' else "d" for part in re.findall(rf"{STRING}|PRI\w+", match[1]))
            yield text.count("\n", 0, match.start()) + 1, re.sub(r"\\(.)", r"\1", "".join(parts).replace("\\n", " "))


def expectations(tests: Path) -> Iterator[str]:
    for path in tests.rglob("*.c"):
        yield from (text for _, text in c_strings(path))
    for path in tests.rglob("*.py"):
        if path.name != Path(__file__).name:
            yield from path.read_text().splitlines()
    for path in [*tests.rglob("*.rk"), *tests.rglob("*.test")]:
        for line in path.read_text(errors="replace").splitlines():
            if said := re.search(r" says .(.*).", line):
                yield "rudac: error: " + said[1].replace("\\`", "`")
            elif re.search(f"{POSITION}|{UNPLACED}|{FORM}", line) and "-NOT:" not in line:
                yield line


def messages(source: Path) -> Iterator[tuple[Path, int, str]]:
    for path in sorted(source.rglob("*.[chl]")):
        if f"{path.parent.name}/{path.name}" in GENERATORS:
            continue
        for line, text in c_strings(path):
            words = re.findall(r"[A-Za-z]{2,}", re.sub(DIRECTIVE, "", text))
            if len(words) > 1 and " " in text and not text.strip().startswith(EXCUSED):
                yield path, line, text.strip()


def main() -> None:
    tree = Path(sys.argv[1])
    expected = "\n".join(expectations(tree / "tests"))
    for path, line, text in messages(tree / "src"):
        parts = (re.escape(part) for part in re.split(DIRECTIVE, text.replace("%%", "\0")) if part)
        if not re.search(".*".join(parts).replace("\0", "%"), expected):
            print(f'{path.relative_to(tree)}:{line}: no test has "{text}"')


main()
