"""Checks `rudac fmt` on files, and on copies with other white space. Usage: properties.py [--objects] FOLDER FILE..."""

import random
import re
import shutil
import subprocess
import sys
from pathlib import Path

TESTS = Path(__file__).resolve().parents[3]
STRING_OR_COMMENT = r'"(?:\\.|[^"\\])*"|(?:(?<=\S)[ \t]*)?//[^\n]*|/\*.*?\*/'
KEPT_OR_BLANK = re.compile(rf"({STRING_OR_COMMENT})|[ \t]+|(?<=[(\[,;])|^", re.S | re.M)


def formatted(text: str) -> str | None:
    done = subprocess.run(["rudac", "fmt", "-"], input=text, capture_output=True, text=True, check=False)
    assert done.returncode in (0, 1), done.stderr
    return None if done.returncode else done.stdout


def scrambled(text: str) -> str:
    blanks = random.Random(len(text))
    text = re.sub(r"(?<=[(\[,;])(?=//)", " ", text)
    return KEPT_OR_BLANK.sub(lambda found: found[1] or blanks.choice([" ", "  ", "\t"]), text)


def lines_without_blanks(text: str) -> list[str]:
    return ["".join(line.split()) for line in text.rstrip().split("\n")]


def comments(text: str) -> list[str]:
    return [found[1].strip() for found in KEPT_OR_BLANK.finditer(text) if found[1]]


def compiled(text: str, original: Path, folder: Path) -> bytes | None:
    (folder / "k.rk").write_text(text)
    paths = [f"-I{path}" for path in (original.parent.resolve(), TESTS / "run", TESTS / "random")]
    command = ["rudac", "k.rk", "-O0", "--target", "sm_80", "--allow-internal", "-o", "-", *paths]
    done = subprocess.run(command, cwd=folder, capture_output=True, check=False)
    return None if done.returncode else done.stdout


def check(path: Path, folder: Path, compares_objects: bool) -> bool:
    text = path.read_text()
    tidy = formatted(text)
    if tidy is None:
        assert "lit" in path.parts, f"{path} does not parse"
        return False
    assert formatted(tidy) == tidy, f"{path} changes twice"
    assert lines_without_blanks(tidy) == lines_without_blanks(text), f"{path} has lost or moved something"
    assert comments(tidy) == comments(text), f"{path} has a changed comment or string"
    assert "/*" in text or formatted(scrambled(tidy)) == tidy, f"{path} depends on its white space"
    before = compiled(scrambled(text), path, folder) if compares_objects else None
    assert before is None or before == compiled(tidy, path, folder), f"{path} has another object"
    return before is not None or not compares_objects


def main() -> None:
    compares_objects = sys.argv[1] == "--objects"
    folder, *paths = map(Path, sys.argv[1 + compares_objects :])
    shutil.rmtree(folder, ignore_errors=True)
    folder.mkdir(parents=True)
    checked = sum(check(path, folder, compares_objects) for path in paths)
    print(f"{checked} of {len(paths)} files were checked")
    assert 2 * checked > len(paths)


main()
