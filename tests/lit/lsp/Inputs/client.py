"""A minimal client of `rudac lsp`."""

import json
import subprocess
from pathlib import Path
from typing import Any


class Client:
    def __init__(self, *command: str) -> None:
        self.process = subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE)
        assert self.process.stdin and self.process.stdout
        self.input, self.output = self.process.stdin, self.process.stdout
        self.version = 0

    def write(self, body: bytes) -> None:
        self.input.write(b"Content-Length: %d\r\n\r\n%s" % (len(body), body))
        self.input.flush()

    def notify(self, method: str, params: Any = None, **more: Any) -> None:
        self.write(json.dumps({"jsonrpc": "2.0", "method": method, "params": params, **more}).encode())

    def read(self) -> Any:
        length = int(self.output.readline().split()[1])
        self.output.readline()
        return json.loads(self.output.read(length))

    def request(self, method: str, params: Any = None) -> Any:
        self.notify(method, params, id=1)
        while "id" not in (reply := self.read()):
            pass
        return reply

    def edit(self, path: Path, text: str) -> None:
        self.version += 1
        document = {"uri": path.as_uri(), "version": self.version}
        self.notify("textDocument/didOpen", {"textDocument": {**document, "text": text}})

    def diagnostics(self, path: Path) -> Any:
        """The next for that file."""
        while (params := self.read().get("params", {})).get("uri") != path.as_uri():
            pass
        return params["diagnostics"]

    def ask(self, method: str, path: Path, before: str) -> Any:
        """With the cursor after the text `before`."""
        position = {"line": before.count("\n"), "character": len(before.rpartition("\n")[2])}
        params = {"textDocument": {"uri": path.as_uri()}, "position": position}
        return self.request("textDocument/" + method, params)["result"]

    def resident_kib(self) -> int:
        return int(Path(f"/proc/{self.process.pid}/status").read_text().split("VmRSS:")[1].split()[0])

    def close(self) -> None:
        self.request("shutdown")
        self.notify("exit")
        assert self.process.wait() == 0


def started(*options: str, rudac: str = "rudac") -> Client:
    client = Client(rudac, "lsp", *options)
    client.request("initialize", {"capabilities": {}})
    return client
