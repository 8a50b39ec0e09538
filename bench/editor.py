"""How long `rudac lsp` takes from an edit to its diagnostics, for the stdlib's largest files. Usage: editor.py RUDAC"""

import statistics
import sys
import time
from pathlib import Path

TREE = Path(__file__).resolve().parents[1]
sys.path.insert(0, str(TREE / "tests/lit/lsp/Inputs"))

from client import started  # noqa: E402

EDITS = 21
ERROR = 1


def main() -> None:
    paths = sorted((TREE / "stdlib").rglob("*.rk"), key=lambda path: -path.stat().st_size)
    for path in paths[:5]:
        client = started("--stdlib", str(TREE / "stdlib"), rudac=sys.argv[1])
        times = []
        for edit in range(EDITS):
            start = time.perf_counter()
            client.edit(path, path.read_text() + "\n" * edit)
            assert not any(found["severity"] == ERROR for found in client.diagnostics(path))
            times.append(1000 * (time.perf_counter() - start))
        client.close()
        print(f"{path.relative_to(TREE)!s:32} median {statistics.median(times):5.1f} ms, best {min(times):5.1f}")


main()
