"""Usage: endure.py prefixes STEP FILE... | edits COUNT FILE

Types each file, STEP characters at a time; or edits one at random, and watches the server's memory.
"""

import random
import sys
from pathlib import Path

from client import Client, started

METHODS = ["hover", "definition", "completion", "signatureHelp", "documentSymbol", "formatting"]
SLACK_KIB = 1024


def type_in(client: Client, path: Path, step: int) -> None:
    text = path.read_text()
    for turn, end in enumerate(range(0, len(text), step)):
        client.edit(path, text[:end])
        client.diagnostics(path)
        client.ask(METHODS[turn % len(METHODS)], path, text[:end])
    client.edit(path, text)
    assert client.diagnostics(path) == [], path


def edit_at_random(client: Client, path: Path, count: int) -> None:
    text, draw, sizes = path.read_text(), random.Random(1), []
    for _ in range(count):
        at, source = draw.randrange(len(text)), draw.randrange(len(text))
        before = text[:at] + text[source : source + draw.randrange(8)]
        client.edit(path, before + text[at + draw.randrange(8) :])
        client.diagnostics(path)
        client.ask(draw.choice(METHODS), path, before)
        sizes.append(client.resident_kib())
    early, late = min(sizes[count // 10 : count // 5]), min(sizes[-count // 10 :])
    print(f"{early} KiB early, {late} KiB late")
    assert late <= early + SLACK_KIB


def main() -> None:
    client = started("--target", "sm_90a")
    for path in map(Path, sys.argv[3:]):
        (type_in if sys.argv[1] == "prefixes" else edit_at_random)(client, path.resolve(), int(sys.argv[2]))
        client.notify("textDocument/didClose", {"textDocument": {"uri": path.resolve().as_uri()}})
    client.close()


main()
