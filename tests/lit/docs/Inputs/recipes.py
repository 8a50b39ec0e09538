"""Runs every export of the page that it is given, in the current directory, and compares the results with NumPy's."""

import re
import subprocess
import sys
from pathlib import Path
from typing import Any

import numpy as np

FENCES = re.findall(r"```rust\n(.*?)```", Path(sys.argv[1]).read_text(), re.DOTALL)
SOURCES = {name: fence for fence in FENCES for name in re.findall(r"export (?:kernel|host fn) (\w+)", fence)}
NOT_RUN = set(SOURCES)
RANDOM = np.random.default_rng(1)
MASKED: Any = np.ma
UNITS, RUDAS, BINS, K = 128, 3, 16, 5


def argument(name: str, value: Any) -> str:
    if not isinstance(value, np.ndarray):
        return f"{name}={value}"
    np.save(f"{name}.npy", value)
    return f"{name}={name}.npy"


def check(export: str, given: dict[str, Any], wanted: dict[str, Any], *options: str) -> None:
    """An output that is not given starts as zeros. Its masked places may hold anything."""
    NOT_RUN.discard(export)
    Path("recipe.rk").write_text(SOURCES[export])
    zeros = {name: np.zeros(array.shape, array.dtype) for name, array in wanted.items()}
    words = [argument(name, value) for name, value in (zeros | given).items()]
    saves = [f"-o{name}={name}.npy" for name in wanted]
    subprocess.run(["rudac", "run", "-O0", "recipe.rk", export, *words, *saves, *options], check=True)
    for name, array in wanted.items():
        found = np.load(f"{name}.npy")
        assert found.shape == array.shape, (export, name, options, found.shape)
        assert MASKED.allequal(found, array), (export, name, options, found, array)


def on_host(export: str, given: dict[str, Any], **wanted: Any) -> None:
    check(export, given, wanted, "--device=cpu")


def in_kernel(device: str, export: str, given: dict[str, Any], **wanted: Any) -> None:
    check(export, given, wanted, f"--device={device}", f"--rudas={RUDAS}", "--sanitize")


def top(x: Any, candidates: list[range], counts: Any = (K,) * 4) -> tuple[Any, Any]:
    """Of equal candidates, the one that is listed first wins."""
    indices = np.full((len(x), K), -1)
    for row, places in enumerate(candidates):
        best = sorted(places, key=(-x[row]).item)[: counts[row]]
        indices[row, : len(best)] = best
    return MASKED.array(np.take_along_axis(x, indices, 1), mask=indices < 0), indices


def rows() -> None:
    x = RANDOM.integers(0, 9, (4, 24)).astype("f4")
    ks, ends = np.array([2, 0, K, 1], "u4"), np.array([0, 3, 17, 24], "u4")
    values, indices = top(x, [range(24)] * 4, ks)
    on_host("k_per_row", {"x": x, "ks": ks}, values=values, indices=indices)
    values, indices = top(x, [range(23, -1, -1)] * 4)
    on_host("last_of_ties", {"x": x}, values=values, indices=indices)
    values, indices = top(x, [range(max(end - 8, 0), end) for end in ends.tolist()])
    on_host("in_windows", {"x": x, "ends": ends, "width": 8}, values=values, indices=indices)
    values, indices = top(x, [range(end) for end in ends])
    pages = RANDOM.permutation(16).astype("u4").reshape(4, 4)
    slots = np.where(indices < 0, -1, np.take_along_axis(pages, indices // 6, 1) * 6 + indices % 6)
    given = {"x": x, "lengths": ends.astype("i8"), "pages": pages, "page_len": 6}
    on_host("through_pages", given, values=values, slots=slots)


def tensors() -> None:
    x, updates = RANDOM.integers(-9, 9, (3, 4)).astype("f4"), np.arange(20, dtype="f4")
    at, sums = RANDOM.integers(0, (3, 4), (20, 2)), x.copy()
    np.add.at(sums, tuple(at.T), updates)
    on_host("scatter_nd", {"x": x, "at": at.astype("u8"), "updates": updates}, x=sums)
    on_host("repeat", {"x": x[0]}, out=np.tile(x[0], 3))
    on_host("bounds", {"table": "1,2,2,2,5", "value": 2}, out=np.array([1, 4], "u8"))
    on_host("prelu", {"x": x, "slopes": updates[:4]}, out=np.where(x < 0, x * updates[:4], x))


def histograms(bins: Any) -> Any:
    return (bins[..., None] == np.arange(BINS)).sum(1, dtype="u4")


def largest(x: Any) -> Any:
    return np.argsort(-x, kind="stable")[:, :K].astype("u4").ravel()


def rudas(device: str) -> None:
    x = RANDOM.integers(0, BINS, (RUDAS, UNITS), "i4")
    in_kernel(device, "ruda_differences", {"x": x}, x=np.diff(x, prepend=np.int32(0)))
    in_kernel(device, "ruda_histogram", {"bins": x.astype("u4")}, counts=histograms(x))
    in_kernel(device, "ruda_top", {"x": x, "k": K}, units=largest(x))
    keys = RANDOM.integers(0, 1 << 32, x.shape, "u4")
    ranks = np.argsort(np.argsort(keys >> 4 & 255, kind="stable")).astype("u4")
    in_kernel(device, "ruda_digit_ranks", {"keys": keys, "low": 4}, ranks=ranks)


def runs(device: str) -> None:
    """One ruda has a single run, one has a run for each unit, and one is random."""
    x = np.array([np.full(UNITS, 7), np.arange(UNITS), RANDOM.integers(0, 2, UNITS)], "i4")
    keys, lengths = np.zeros_like(x), np.zeros(x.shape, "u4")
    for ruda, row in enumerate(x):
        starts = np.flatnonzero(np.diff(row, prepend=-1))
        keys[ruda, : len(starts)], lengths[ruda, : len(starts)] = row[starts], np.diff(starts, append=UNITS)
    in_kernel(device, "ruda_runs", {"x": x}, keys=MASKED.array(keys, mask=lengths == 0), lengths=lengths)
    in_kernel(device, "ruda_expand", {"keys": keys, "lengths": lengths}, out=x)


def planes(device: str, width: int) -> None:
    x = RANDOM.integers(0, BINS, (RUDAS * UNITS // width, width), "i4")
    in_kernel(device, "plane_histogram", {"bins": x.astype("u4")}, counts=histograms(x))
    in_kernel(device, "plane_top", {"x": x, "k": K}, units=largest(x))
    fours = RANDOM.integers(-99, 99, (*x.shape, 4), "i4")
    in_kernel(device, "plane_batches", {"x": fours}, x=fours.cumsum(1, dtype="i4"))
    in_kernel(device, "plane_exchange", {"x": fours}, blocked=fours)


def main() -> None:
    rows()
    tensors()
    for device, width in (("cpu:32", 32), ("cpu:64", 64)):
        rudas(device)
        runs(device)
        planes(device, width)
    assert not NOT_RUN, NOT_RUN


main()
