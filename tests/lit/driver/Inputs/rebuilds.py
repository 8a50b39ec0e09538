"""Has make or Ninja read depfiles whose paths hold each special character. Usage: rebuilds.py make|ninja"""

import os
import subprocess
import sys
import time
from pathlib import Path

PLAIN = ["v[1]", "[", "a b", "a#b", "a$b", "a:b", "a%b", "a=b", "~", "a(b)", "a{b,c}", "a\\b", "é", "a+@!b"]
# Ninja has no way to read these, and so rebuilds every time.
BEYOND_NINJA = ["a*", "a?", "a|b", "a&b", "a'b", 'a"b', "a<b>", "a^b", "a`b"]
# Each with another directory, which it matches as a pattern.
AMBIGUOUS = [("v[1]", "v1"), ("v[a-z] x", "vb x"), ("v[!x]", "vy"), ("a*", "ab"), ("a?", "ab"), ("a\\b[1]", "ab1")]


class Project:
    def __init__(self, tool: str, root: Path, name: str, output: str) -> None:
        self.tool, self.root = tool, root
        self.module = root / name / "inner.rk"
        self.module.parent.mkdir(parents=True)
        self.module.write_text("pub const ONE: i32 = 1;\n")
        (root / "k.rk").write_text("use inner::ONE;\nexport kernel run(x: &mut i32) { *x = ONE; }\n")
        goal = "$(subst $() ,\\ ,$(subst :,\\:,$(value OUT)))"
        (root / "Makefile").write_text(f"all: {goal}\n%.h:\n\t@sh compile\n-include k.d\n")
        escaped = output.replace("$", "$$").replace(" ", "$ ").replace(":", "$:")
        (root / "build.ninja").write_text(f"rule r\n command = sh compile\n depfile = k.d\nbuild {escaped}: r\n")
        (root / "compile").write_text('rudac k.rk --target cpu --emit header -I "$NAME" -o "$OUT" -MF k.d && : > ran\n')
        self.environment = os.environ | {"NAME": name, "OUT": output}

    def rebuilds(self) -> bool:
        (self.root / "ran").unlink(missing_ok=True)
        subprocess.run([self.tool], cwd=self.root, env=self.environment, check=True)
        return (self.root / "ran").exists()


def check(project: Project, must_rest: bool) -> None:
    assert project.rebuilds()
    assert not (must_rest and project.rebuilds()), "rebuilt for nothing"
    os.utime(project.module, (time.time() + 100,) * 2)
    assert project.rebuilds(), "missed an edit"
    if project.tool == "ninja" or not set("|=") & set(str(project.module)):
        project.module.rename(project.root / "inner.rk")
        assert project.rebuilds(), "missed a deletion"


def main() -> None:
    tool = sys.argv[1]
    for number, (name, match) in enumerate([*((name, "") for name in PLAIN + BEYOND_NINJA), *AMBIGUOUS]):
        print(name, match, flush=True)
        root = Path(f"{tool}-{number}")
        project = Project(tool, root, name, "k.h")
        if match:
            (root / match).mkdir()
            (root / match / "inner.rk").touch()
        check(project, tool == "make" or (name in PLAIN and not match))
    check(Project(tool, Path(f"{tool}-output"), "a b#$:[1]", "a b#$:[1]/k.h"), True)


main()
