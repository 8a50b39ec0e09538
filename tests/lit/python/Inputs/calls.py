"""Compiling, loading and calling from Python, on NumPy's arrays. It writes into the current folder."""

import array
import os
import subprocess
import sys
import time
import unittest
from pathlib import Path
from typing import Any
from unittest import mock

import numpy as np
import ruda

k = ruda.compile(Path(__file__).with_name("kernels.rk"))


def floats(*values: float) -> Any:
    return np.array(values, np.float32)


class OnlyDlpack:
    def __init__(self, inner: Any) -> None:
        self.__dlpack__, self.__dlpack_device__ = inner.__dlpack__, inner.__dlpack_device__


class Calls(unittest.TestCase):
    def test_any_kind_of_array(self) -> None:
        kinds: list[Any] = [lambda a: a, OnlyDlpack, memoryview, lambda a: a.reshape(3, 1)]
        for kind in kinds:
            x, y = floats(1, 2, 3), floats(10, 20, 30)
            k.saxpy(2, kind(x), y=kind(y))
            self.assertEqual(list(y), [12, 24, 36])
        plain = array.array("f", [1])
        k.saxpy(2, np.frombuffer(bytes(floats(3)), np.float32), plain)
        self.assertEqual(plain[0], 7)
        k.saxpy(2, floats(), floats())

    def test_values(self) -> None:
        out, tie = np.zeros(9), 1 + 2**-8
        k.values(-128, 2**64 - 1, np.True_, 0.1, tie + 2**-40, [1, 2], (0, 5), "Keep", extra=None, out=out)
        self.assertEqual(list(out), [-128, 2.0**64, 1, np.float16(0.1), 1 + 2**-7, 2, 5, 1, -1])
        k.values(0, np.uint8(3), False, 0, tie, (0, 0), {"high": 4, "low": 0}, ("Scale", 2), (), np.ones(1), out)
        self.assertEqual(list(out), [0, 3, 0, 0, 1, 0, 4, 2, 1])

    def test_items_of_several_lanes(self) -> None:
        mixed = np.array([(0, 3), (0, 4)], np.dtype([("weight", "f4"), ("tag", "u1")], align=True))
        for given in (mixed, mixed.view(np.uint8).reshape(2, 8)):
            total = np.zeros(1, np.uint32)
            k.items(floats(0, 10, 0, 100).reshape(2, 2), given, total)
            self.assertEqual(total[0], 430)

    def test_tensors_keep_their_strides(self) -> None:
        x, out = np.arange(6, dtype=np.int32).reshape(2, 3), np.zeros((), np.int32)
        for view in (x, x.T, x[::-1, ::-1]):
            for given in (view, OnlyDlpack(view)):
                k.corner(given, out)
                self.assertEqual(out, view[1, 0])

    def test_a_negated_view_is_refused(self) -> None:
        view: Any = OnlyDlpack(floats(1))
        view.is_neg = lambda: True
        self.assertRaisesRegex(ValueError, "`x` is a negated view", k.saxpy, 1, view, floats(1))

    def test_grid(self) -> None:
        out = np.zeros(1, np.uint32)
        k.shape(out, grid=((1, 3), 7))
        self.assertEqual(out[0], 307)

    def test_a_host_fn_with_many_arrays(self) -> None:
        many = [np.zeros(n, np.uint8) for n in range(9)]
        before = sys.getrefcount(many[8])
        k.chain((None, 1), many)
        self.assertEqual(sys.getrefcount(many[8]), before)

    def test_wrong_arguments_are_named(self) -> None:
        x, y, out = floats(1, 2), floats(3, 4), np.zeros(9)
        rest = (0, True, 0, 0, [1, 2], (0, 5), "Keep", (), None, out)
        for call, kind, text in [
            (lambda: k.saxpy(2, out, y), TypeError, "`x` holds f64, not `f32`"),
            (lambda: k.saxpy(2, [1.0], y), TypeError, "`x` must be an array"),
            (lambda: k.saxpy(2, x.astype(">f4"), y), TypeError, "`x` has items of the format `>f`"),
            (lambda: k.saxpy("2", x, y), TypeError, "`a` cannot be used"),
            (lambda: k.saxpy(2, x[::-1], y), ValueError, "`x` is not contiguous"),
            (lambda: k.saxpy(2, x, np.broadcast_to(y, 2)), ValueError, "`y` is read-only"),
            (lambda: k.saxpy(2, y, y), ValueError, "`y`"),
            (lambda: k.saxpy(2, x), TypeError, "`y` of saxpy.. is missing"),
            (lambda: k.saxpy(2, x, y, 1), TypeError, "takes 3 arguments, not 4"),
            (lambda: k.saxpy(2, x, y, a=1), TypeError, "no parameter `a` left"),
            (lambda: k.saxpy(2, x, y, grid=3), TypeError, "`grid` must be"),
            (lambda: k.saxpy(2, x, y, grid=(1, 2000)), ruda.Error, "2000"),
            (lambda: k.values(128, *rest), OverflowError, "`a` is 128, which does not fit in `i8`"),
            (lambda: k.values(1.5, *rest), TypeError, "`a` cannot be used"),
            (lambda: k.values(0, *rest[:5], {"low": 0}, *rest[6:]), TypeError, "`range.high` is missing"),
            (lambda: k.values(0, *rest[:6], "Drop", *rest[7:]), ValueError, "names no variant of `Change`"),
            (lambda: k.items(floats(1, 2, 3), x, y), ValueError, "`pairs` needs a last axis of length 2"),
            (lambda: k.corner(np.zeros((2, 2), "i4"), np.zeros(2, "i4")), ValueError, "`out` has 2 items"),
        ]:
            self.assertRaisesRegex(kind, text, call)
        self.assertEqual(list(y), [3, 4])

    def test_a_fault_is_raised_once(self) -> None:
        with self.assertRaisesRegex(ruda.KernelFault, r"kernels.rk:\d+: index 1 is out of range for length 1"):
            k.saxpy(2, floats(1), floats(1, 2))
        ruda.synchronize()

    def test_documentation(self) -> None:
        self.assertEqual(k.saxpy.__doc__, "kernel saxpy(a: f32, x: &[f32], y: &mut [f32])\n\nAdds a times x to y.")


def result_of(kernels: ruda.Kernels, name: str = "run") -> int:
    out = np.zeros(1, np.int32)
    getattr(kernels, name)(out)
    return int(out[0])


class Compiling(unittest.TestCase):
    def test_the_cache_follows_every_input(self) -> None:
        folder = Path("a $ #b")
        folder.mkdir()
        (folder / "k.rk").write_text("use part::N; export kernel run(out: &mut [i32]) { out[0] = N * BY; }")
        for value, by in ((1, 1), (2, 1), (2, 5)):
            (folder / "part.rk").write_text(f"pub const N: i32 = {value};")
            self.assertEqual(result_of(ruda.compile(folder / "k.rk", defines={"BY": by})), value * by)
        (folder / "part.rk").write_text("pub const N: i32 = 1;")
        with mock.patch("subprocess.run", side_effect=AssertionError("it compiled again")):
            self.assertEqual(result_of(ruda.compile(folder / "k.rk", defines={"BY": 1})), 1)

    def test_a_file_that_changes_meanwhile_is_not_cached(self) -> None:
        path, run = Path("changing.rk"), subprocess.run
        path.write_text("export kernel run(out: &mut [i32]) { out[0] = 1; }")

        def run_then_change(*arguments: Any, **options: Any) -> Any:
            done = run(*arguments, **options)
            time.sleep(0.05)
            path.write_text(path.read_text().replace("1", "2"))
            return done

        with mock.patch("subprocess.run", run_then_change):
            self.assertEqual(result_of(ruda.compile(path)), 1)
        self.assertEqual(result_of(ruda.compile(path)), 2)

    def test_errors_and_warnings(self) -> None:
        Path("bad.rk").write_text("export kernel run() { let x: u8 = true; }")
        self.assertRaisesRegex(ruda.CompileError, "bad.rk:1:35: error: expected `u8`", ruda.compile, "bad.rk")
        Path("bad.rk").write_text("export kernel run() { let x = 1; }")
        self.assertWarnsRegex(UserWarning, "unused variable `x`", ruda.compile, "bad.rk")

    def test_a_stripped_library_of_two_objects(self) -> None:
        for number, name in enumerate("ab"):
            Path(f"{name}.rk").write_text(f"export kernel run(out: &mut [i32]) {{ out[0] = {number}; }}")
        command = "rudac a.rk && rudac b.rk && cc -shared -s -Wl,--gc-sections a.o b.o -o libab.so"
        self.assertEqual(os.system(command), 0)
        both = ruda.load("libab.so")
        self.assertEqual((result_of(both, "a_run"), result_of(both, "b_run")), (0, 1))
        self.assertRaisesRegex(ruda.Error, "holds no export", ruda.load, ruda._core.__file__)
        self.assertRaisesRegex(OSError, "absent.so", ruda.load, "absent.so")


unittest.main()
