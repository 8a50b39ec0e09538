"""The server's answers where text is half typed or generic, and to messages that are wrong. Usage: answers.py FOLDER"""

import sys
from pathlib import Path
from typing import Any

from client import Client, started

FOLDER = Path(sys.argv[1])
FILE = FOLDER / "never saved.rk"
TYPES = """
pub struct Cell<T> { pub value: T, pub inner: Inner }
pub struct Inner { pub depth: u32 }
pub enum Shape { Dot, Ring(f32) }
pub trait Counted { fn count(&self) -> u32; }
impl Inner { pub fn new() -> Inner { Inner { depth: 0 } } pub fn deeper(&self) -> Inner { *self } }
"""


def ask(client: Client, method: str, text: str) -> Any:
    """`$` marks the cursor."""
    before, after = (TYPES + text).split("$")
    client.edit(FILE, before + after)
    return client.ask(method, FILE, before)


def test_completion(client: Client) -> None:
    for text, wanted, unwanted in [
        ("fn f(x: &[f32]) { x.$ }", "len", "x"),
        ("fn f(i: Inner) {\n    if i.de$\n}", "depth deeper", "new"),
        ("fn f(i: Inner) {\n    let a = i.deeper().$\n    let b = 1;\n}", "depth", "a"),
        ("fn f() { Inner::$ }", "new deeper", "depth"),
        ("fn f() { let s = Shape::$", "Dot Ring", "new"),
        ("fn f() { Inner { $ } }", "depth", "value"),
        ("use std::$", "reduce op", "policy Inner"),
        ("use std::reduce::{$};", "along", "Inner"),
        ("fn f(first: u8) { { let gone = 1; } let x: $ }", "Inner f32 Vector", "gone"),
        ("fn f<T: Counted>(t: &T) { t.$ }", "count", "depth"),
        ("impl<T> Cell<T> { fn f(&self) { let i = self.inner; i.$ } }", "depth deeper", "value"),
    ]:
        labels = {item["label"] for item in ask(client, "completion", text)}
        assert labels >= set(wanted.split()) and not labels & set(unwanted.split()), (text, labels)


def test_hover(client: Client) -> None:
    for text, wanted in [
        ("pub fn f() { let n$ = 1; let _m: u16 = n; }", "n: u16"),
        ("fn id<T>(t: T) -> T { t$ } pub fn f() { id(1u8); id(true); }", "t: u8\nt: bool"),
        ("pub fn f<T>(c: &Cell<T>) { c$; }", "c: &Cell<T>"),
        ("pub fn f<T>(c: &Cell<T>) { c.inner.dep$th; }", "depth: u32"),
        ("pub fn f() { Shape::Ri$ng(1.0); }", "Shape::Ring(f32)"),
        ("pub fn f(c: Ce$ll<u8>) { 1 + ; }", "struct Cell<T>"),
        ("pub fn lo$ng(\n    a: u8, // first\n    b: u8,\n) {}", "fn long(a: u8, b: u8)"),
        ("use std::red$uce;", "std::reduce"),
    ]:
        shown = ask(client, "hover", text)["contents"]["value"]
        assert shown.startswith(f"```rk\n{wanted}\n```"), (text, shown)


def test_signatures(client: Client) -> None:
    help = ask(client, "signatureHelp", "fn g<A, B>(a: A, b: B) {} fn f() { g::<u8, u8>([1, 2], $")
    assert help["signatures"][0]["label"] == "fn g<A, B>(a: A, b: B)" and help["activeParameter"] == 1, help
    assert ask(client, "signatureHelp", "fn f() { $ }") is None


def test_imports_see_unsaved_text(client: Client) -> None:
    other = FOLDER / "other.rk"
    client.edit(FILE, "use other::N;\npub const M: u8 = N;")
    assert "cannot find" in client.diagnostics(FILE)[0]["message"]
    client.edit(other, "pub const N: u8 = 1;")
    assert client.diagnostics(FILE) == []
    client.edit(other, "\npub const N: u8 = true;")
    [mistake] = client.diagnostics(FILE)
    assert mistake["message"].endswith("other.rk:2: expected `u8`, found `bool`; convert it with `as u8`"), mistake
    assert mistake["relatedInformation"][0]["location"]["uri"] == other.as_uri()


def test_protocol() -> None:
    client = Client("rudac", "lsp")
    assert client.request("shutdown")["error"]["message"] == "`initialize` must come first"
    client.request("initialize")
    assert client.request("textDocument/rename")["error"]["message"] == "rudac does not serve this method"
    client.write(b"{")
    assert client.read()["error"] == {"code": -32700, "message": "the message is not JSON"}
    odd: list[Any] = [None, [], {"textDocument": {"uri": 1}}, {"textDocument": {"uri": "untitled:1", "text": "a\0"}}]
    for params in odd:
        client.notify("textDocument/didOpen", params)
        client.notify("textDocument/didChange", params)
        for method in ("hover", "formatting", "references"):
            assert client.request("textDocument/" + method, params)["result"] is None
    client.request("shutdown")
    assert client.request("shutdown")["error"]["message"] == "the server has been shut down"
    client.input.close()
    assert client.process.wait() == 0


for test in (test_completion, test_hover, test_signatures, test_imports_see_unsaved_text):
    session = started()
    test(session)
    session.close()
test_protocol()
