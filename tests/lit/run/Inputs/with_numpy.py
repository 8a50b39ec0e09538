"""Checks `rudac run` against NumPy. The arguments name the checks to make, in the current directory."""

import itertools
import subprocess
import sys
from pathlib import Path
from typing import Any

import numpy as np

CODES = {"bool": "b1", "f16": "f2", "bf16": "V2", "f32": "f4", "f64": "f8"}
CODES |= {f"{sign}{8 * size}": f"{sign}{size}" for sign in "iu" for size in (1, 2, 4, 8)}
write_array: Any = np.lib.format.write_array
RANDOM = np.random.default_rng(8)


def rudac(*words: str, status: int = 0) -> str:
    result = subprocess.run(["rudac", "run", "-O0", *words], capture_output=True, text=True, check=False)
    assert result.returncode == status, (words, result)
    return result.stdout + result.stderr


def save(path: str, array: Any, version: int = 1) -> str:
    with Path(path).open("wb") as file:
        write_array(file, array, version=(version, 0))
    return path


def same(path: str, expected: Any) -> None:
    found = np.load(path)
    expected = np.asarray(expected)
    expected = expected.astype(expected.dtype.newbyteorder("<"))
    assert (found.dtype, found.shape) == (expected.dtype, expected.shape), (path, found, expected)
    assert found.tobytes() == expected.tobytes(), (path, found, expected)


def random_array(code: str, shape: tuple[int, ...]) -> Any:
    size = int(np.prod(shape)) * np.dtype(code).itemsize
    return RANDOM.integers(0, 2 if "b" in code else 256, size, dtype="u1").view(code).reshape(shape)


def round_trip() -> None:
    """Each array is saved back from a tensor, and the kernel also copies its last row by the tensor's strides."""
    for name, code in CODES.items():
        layouts = itertools.product((1, 2, 3), "CF", "<>")
        cases = [(version, random_array(end + code, (2, 3)).copy(order)) for version, order, end in layouts]
        others = [random_array(code, shape) for shape in ((), (0, 3), (1, 2) * 4)]
        arrays = [*cases, *((1, np.array(array, order="F")) for array in others)]
        params = [f"t{i}: &mut Tensor<{name}>" for i in range(len(arrays))]
        body = "".join(
            f"rows[{i} * 3 + j] = t{i}[t{i}.stride(0) + j as isize * t{i}.stride(1)];" for i in range(len(cases))
        )
        Path("k.rk").write_text(
            f"#[units(1)] export kernel k({', '.join(params)}, flat: &mut [{name}], rows: &mut [{name}]) {{"
            f"for j in 0..3 {{ {body} }} }}"
        )
        files = [save(f"in {i}, (a).npy", array, version) for i, (version, array) in enumerate(arrays)]
        saves = [f"-ot{i}={i}.npy" for i in range(len(arrays))]
        rudac(
            "k.rk", "k", *files, files[3], f"zeros:{len(cases)}x3", *saves, "-oflat=f.npy", "-orows=r.npy", "--rudas=1"
        )
        for i, (_, array) in enumerate(arrays):
            same(f"{i}.npy", array)
        same("f.npy", arrays[3][1])
        same("r.npy", np.stack([array[1].astype("<" + code) for _, array in cases]))


def records() -> None:
    """Packed, padded and big-endian records are read field by field, and saved as C lays them out."""
    Path("k.rk").write_text(
        "struct Block { d: f16, qs: [u8; 3], ends: [(bool, i32); 2] }"
        "#[units(1)] export kernel k(x: &mut [Block]) { let b = &mut x[ABSOLUTE_POS]; b.ends[1].1 += b.qs[2] as i32; }"
    )
    fields: list[Any] = [("d", "f2"), ("qs", "u1", 3), ("ends", [("f0", "?"), ("f1", "i4")], 2)]
    blocks = np.zeros(2, np.dtype(fields, align=True))
    blocks[:] = [(1.5, [1, 2, 3], [(True, -4), (False, 500)]), (-2, [6, 7, 8], [(False, 9), (True, 1000)])]
    expected = blocks.copy()
    expected["ends"]["f1"][:, 1] = 503, 1008
    for dtype in (blocks.dtype, np.dtype(fields), np.dtype(fields).newbyteorder(">")):
        rudac("k.rk", "k", save("x.npy", blocks.astype(dtype)), "-o", "out.npy")
        found = np.load("out.npy")
        assert found.dtype == expected.dtype, found.dtype
        assert (found == expected).all(), found
    for others, fault in (
        ([("d", "f4"), *fields[1:]], "has a field 'd' that is not `d: f16`"),
        ([("scale", "f2"), *fields[1:]], "has a field 'scale' that is not `d: f16`"),
        ([fields[0], ("qs", "u1", 4), fields[2]], "has a field 'qs' that is not `qs: [u8; 3]`"),
        ([*fields, ("more", "u1")], "has a field 'more' that `Block` lacks"),
        (fields[:2], "lacks the field `ends`"),
    ):
        assert fault in rudac("k.rk", "k", save("x.npy", np.zeros(2, others)), status=2)


def lanes() -> None:
    Path("k.rk").write_text("#[units(1)] export kernel k(x: &mut [Vector<i16, 4>]) { x[ABSOLUTE_POS][3] = 9; }")
    array = random_array("i2", (5, 4)).copy("F")
    rudac("k.rk", "k", save("x.npy", array), "-o", "x.npy")
    array[:, 3] = 9
    same("x.npy", array)
    assert "must have length 4" in rudac("k.rk", "k", save("x.npy", array.T), status=2)


def refused(content: bytes, cause: str, operation: str = "sum") -> None:
    Path("bad.npy").write_bytes(content)
    message = rudac("std", operation, "bad.npy", status=2)
    assert message == f"rudac: error: {cause}\n", (content, message)


def unread(content: bytes, fault: str) -> None:
    refused(content, f"argument `x`: `bad.npy` {fault}")


def saved(array: Any) -> bytes:
    return Path(save("x.npy", array, 2)).read_bytes()


def bad_files() -> None:
    good = saved(np.arange(6.0).reshape(2, 3))
    for length in (1, 6, 7, 8, 11, 12, 50, 127):
        unread(good[:length], "is truncated: it ends inside its header")
    unread(good[:128], "is truncated: its shape needs 48 bytes of data, and it has 0")
    unread(good[:-1], "is truncated: its shape needs 48 bytes of data, and it has 47")
    unread(good + good, "is too long: its shape needs 48 bytes of data, and it has 224")
    unread(b"", "is empty")
    unread(b"1,2,3\n", "is not a .npy file")
    unread(good[:6] + b"\4" + good[7:], "has format version 4.0; versions 1.0 to 3.0 can be read")
    for old, new in ((b"shape", b"shake"), (b"(2, 3)", b"(2,-3)"), (b"False", b"Maybe"), (b"}", b" ")):
        unread(good.replace(old, new), "has a damaged header")
    unread(good.replace(b"3), }" + b" " * 19, b"9" * 20 + b"), }"), "has a shape that is too large for any file")
    for dtype in ("<c8", "|O"):
        fault = f"has the dtype '{dtype}'; only bools, integers and floats of up to 64 bits can be read"
        unread(saved(np.zeros(2, dtype)), fault)
    unread(saved(np.zeros(2, "i4,f4")), "has a structured dtype, which only a struct or a tuple of numbers can hold")
    refused(saved(np.zeros((1,) * 9)), "argument `x`: `bad.npy` has more than 8 axes")
    unread(saved(np.zeros((1,) * 10)), "has more than 9 axes")
    refused(saved(np.zeros((0, 1 << 62), "u1")), "the result is too large for any memory", "cumsum")
    np.savez("x.npz", np.zeros(2))
    unread(Path("x.npz").read_bytes(), "is a zip archive, such as numpy.savez writes; unzip it for its .npy files")
    Path("k.rk").write_text("export kernel k(_x: &[Vector<f32, 4>]) {}")
    assert "`x.npy` holds f64, not Vector<f32, 4>" in rudac("k.rk", "k", save("x.npy", np.zeros(2)), status=2)
    message = rudac("k.rk", "k", save("x.npy", np.zeros(2, "f4")), status=2)
    assert "the last axis of `x.npy` must have length 4, to hold `Vector<f32, 4>`" in message


def statistics(array: Any, axis: int | None, words: list[str]) -> None:
    reals = array if array.dtype.kind == "f" else array.astype("f8")
    for name, wanted in (("var", reals.var(axis)), ("logsumexp", np.log(np.exp(reals).sum(axis)))):
        rudac("std", name, *words)
        np.testing.assert_allclose(np.load("out.npy"), wanted, rtol=1e-5, atol=1e-6)
        assert np.load("out.npy").dtype == reals.dtype


def orders(array: Any, axis: int) -> None:
    words = ["x.npy", f"axis={axis}", "-o", "values=values.npy", "-o", "indices=indices.npy"]
    values, indices = np.sort(array, axis), np.argsort(array, axis, kind="stable")
    rudac("std", "sort", *words)
    same("values.npy", values)
    same("indices.npy", indices)
    rudac("std", "kth", *words, "k=1")
    same("values.npy", values.take(1, axis))
    same("indices.npy", indices.take(1, axis))


def operations() -> None:
    scans: dict[str, Any] = {
        "cumsum": np.cumsum,
        "cumprod": np.cumprod,
        "cummin": np.minimum.accumulate,
        "cummax": np.maximum.accumulate,
    }
    for code, order, axis in (("i1", "C", None), ("f4", "F", 0), ("u2", "C", -1), ("b1", "F", 1)):
        values: Any = RANDOM.integers(0, 3, (4, 2, 4))
        array = values.astype(code).copy(order)
        words = [save("x.npy", array), "-o", "out.npy", *([] if axis is None else [f"axis={axis}"])]
        for name in ("sum", "prod", "mean", "min", "max", "argmin", "argmax", "any", "all"):
            rudac("std", name, *words)
            same("out.npy", getattr(np, name)(array, axis=axis))
        for name, scan in scans.items():
            rudac("std", name, *words)
            same("out.npy", scan(array, axis=-1 if axis is None else axis))
        statistics(array, axis, words)
        orders(array, -1 if axis is None else axis)


def gives(operation: str, arrays: list[Any], words: str, **results: Any) -> None:
    paths = [save(f"in{i}.npy", array) for i, array in enumerate(arrays)]
    saves = [word for name in results for word in ("-o", f"{name}={name}.npy")]
    rudac("std", operation, *paths, *words.split(), *saves)
    for name, expected in results.items():
        same(f"{name}.npy", expected)


def compaction(x: Any) -> None:
    mask, flat = RANDOM.random(x.shape) < 0.5, x.ravel()
    gives("select", [x, mask], "", select=x[mask])
    gives("partition", [x, mask], "", kept=x[mask], rest=x[~mask])
    gives("nonzero", [x], "", nonzero=np.flatnonzero(x))
    gives("find", [x], "", find=np.flatnonzero(x)[0])
    starts = np.flatnonzero(np.r_[True, flat[1:] != flat[:-1]])
    gives("runs", [x], "", values=flat[starts], counts=np.diff(starts, append=x.size))
    numbers = RANDOM.random(x.size)
    gives("reduce_by_key", [flat, numbers], "max", keys=flat[starts], values=np.maximum.reduceat(numbers, starts))


def indexing(x: Any, axis: int) -> None:
    picks = RANDOM.integers(-2, 2, (3, 2)).astype("i2")
    each = RANDOM.integers(0, x.shape[axis], x.shape).astype("i4")
    gives("take", [x, picks], f"axis={axis}", take=x.take(picks, axis))
    gives("gather", [x, each], f"axis={axis}", gather=np.take_along_axis(x, each, axis))
    added, put, updates = x.copy(), x.copy(), x.take(picks, axis)
    np.add.at(added, (slice(None),) * (axis % x.ndim) + (picks,), updates)
    gives("index_add", [np.ascontiguousarray(x), picks, updates], f"axis={axis}", index_add=added)
    np.put_along_axis(put, each, x, axis)
    gives("scatter", [x, each, x], f"axis={axis}", scatter=put)
    gives("diff", [x], f"axis={axis}", diff=np.diff(x, axis=axis))


def primitives() -> None:
    for code, order, axis in (("i1", "C", 0), ("f4", "F", 1), ("u8", "C", -1)):
        values: Any = RANDOM.integers(0, 3, (4, 2, 5))
        x = values.astype(code).copy(order)
        compaction(x)
        indexing(x, axis)
        gives("cast", [x], "f16", cast=x.astype("f2"))
        table = np.array([0.5, 1, 1])
        gives("searchsorted", [table, x], "right=true", searchsorted=np.searchsorted(table, x, "right"))
    tenths = np.arange(-10, 110) / 100
    gives("histogram", [tenths], "10 0 1", histogram=np.histogram(tenths, 10, (0, 1))[0])
    gives("histogram_between", [tenths, np.array([0, 1, 5])], "", histogram_between=np.histogram(tenths, [0, 1, 5])[0])
    gives("bincount", [values], "4", bincount=np.bincount(values.ravel(), minlength=4))
    weights = np.exp(values) / np.exp(values).sum(1, keepdims=True)
    for name, expected in (("softmax", weights), ("log_softmax", np.log(weights))):
        rudac("std", name, save("x.npy", values), "axis=1", "-o", "out.npy")
        np.testing.assert_allclose(np.load("out.npy"), expected, 1e-14)


for check in sys.argv[1:]:
    globals()[check]()
