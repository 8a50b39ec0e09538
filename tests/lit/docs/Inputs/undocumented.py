"""Lists what a user can import from the stdlib of the tree that it is given, though no page of its docs shows it."""

import re
import sys
from collections.abc import Iterator
from pathlib import Path

# Modules that are not checked, with all that is under them.
EXEMPT: tuple[str, ...] = ("topk",)

ITEM = re.compile(r"^(?:#\[.*\] )?pub (?:host )?(?:fn|kernel|const|struct|enum|trait|type) (\w+)", re.MULTILINE)
IMPORT = re.compile(r"^pub use ([^;]*);", re.MULTILINE)


def code_words(tree: Path) -> set[str]:
    """Every name, and every `a::b`, that the docs set as code."""
    text = "\n".join(page.read_text() for page in sorted(tree.glob("docs/*.md")))
    code = " ".join(re.findall(r"```.*?```|`[^`]*`", text, re.DOTALL))
    return set(re.findall(r"\w+", code)) | set(re.findall(r"(?=\b(\w+::\w+))", code))


def public_names(source: str) -> list[str]:
    imported = (name for tree in IMPORT.findall(source) for name in re.findall(r"(\w+)\s*(?=[,}]|$)", tree))
    return [*ITEM.findall(source), *imported]


def public_modules(folder: Path, path: tuple[str, ...]) -> Iterator[tuple[tuple[str, ...], str]]:
    for name in sorted({entry.stem for entry in folder.iterdir() if entry.is_dir() or entry.suffix == ".rk"}):
        file = folder / f"{name}.rk"
        source = file.read_text() if file.exists() else ""
        if (len(path) == 1 and name in EXEMPT) or re.search(r"^#!\[internal\]", source, re.MULTILINE):
            continue
        yield (*path, name), source
        if (folder / name).is_dir():
            yield from public_modules(folder / name, (*path, name))


def main(tree: Path) -> None:
    words = code_words(tree)
    prelude = (tree / "stdlib/prelude.rk").read_text()
    for path, source in public_modules(tree / "stdlib", ("std",)):
        module, names = "::".join(path), public_names(source)
        if names and f"{module}::" not in prelude and "::".join(path[-2:]) not in words:
            print(f"{module} is not shown")
        for name in names:
            if re.sub(r"_[XYZ]$", "", name) not in words:
                print(f"{module}::{name} is not shown")


main(Path(sys.argv[1]))
