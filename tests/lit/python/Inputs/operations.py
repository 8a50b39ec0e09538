"""The library's operations from Python, against NumPy."""

import array
import re
import subprocess
import unittest
from collections.abc import Iterator
from typing import Any

import numpy as np
import ruda

DTYPES = ["bool", "i1", "u2", "i4", "u8", "f4", "f8"]


def arrays() -> Iterator[Any]:
    random = np.random.default_rng(1)
    for dtype in DTYPES:
        x = random.integers(0, 3, (3, 4, 5)).astype(dtype)
        yield from (x, x.transpose(2, 0, 1)[::-1])


class Operations(unittest.TestCase):
    def same(self, got: Any, wanted: Any) -> None:
        self.assertEqual((type(got), got.dtype, got.shape), (type(wanted), wanted.dtype, wanted.shape))
        np.testing.assert_allclose(got.astype("f8"), wanted.astype("f8"), rtol=1e-5)

    def test_it_has_every_operation_of_rudac_run(self) -> None:
        said = subprocess.run(["rudac", "run", "--device", "cpu", "std"], capture_output=True, text=True, check=False)
        names = re.findall(r"\w+", said.stderr.partition(" has ")[2])
        self.assertIn("sum", names)
        self.assertEqual([name for name in names if not hasattr(ruda, name)], [])

    def test_reductions(self) -> None:
        for x in arrays():
            for axis in (None, 0, -1):
                for name in ("sum", "prod", "mean", "min", "max", "argmin", "argmax", "any", "all", "var"):
                    with self.subTest(name=name, dtype=x.dtype, axis=axis):
                        self.same(getattr(ruda, name)(x, axis), getattr(np, name)(x, axis))
        x = np.array([[1, -3], [2, 0]], "f4")
        self.same(ruda.max_abs(x, 1), np.abs(x).max(1))
        self.same(ruda.var(x, correction=1), x.var(ddof=1))
        self.same(ruda.logsumexp(x, 0), np.log(np.exp(x).sum(0)))

    def test_scans(self) -> None:
        for x in arrays():
            self.same(ruda.cumsum(x, 1), np.cumsum(x, 1))
            self.same(ruda.cumprod(x), np.cumprod(x, -1))
            self.same(ruda.cummin(x, 0), np.minimum.accumulate(x, 0))
            self.same(ruda.cummax(x, 0, reverse=True), np.maximum.accumulate(x[::-1], 0)[::-1])
        self.same(ruda.cumsum(np.arange(1, 4), exclusive=True), np.array([0, 1, 3]))

    def test_same_bits(self) -> None:
        x = np.random.default_rng(21).normal(size=(9, 3001)).astype(np.float32)
        for name in ("sum", "var", "logsumexp", "cumsum", "softmax", "log_softmax"):
            operation = getattr(ruda, name)
            rows, columns = operation(x, 1, same_bits=True), operation(x.T.copy(), 0, same_bits=True)
            self.assertEqual(rows.tobytes(), columns.T.tobytes(), name)

    def test_sorting(self) -> None:
        for x in arrays():
            order = np.argsort(x, 1, kind="stable")
            self.same(ruda.sort(x, 1).values, np.sort(x, 1))
            self.same(ruda.sort(x, 1).indices, order)
            self.same(ruda.sort(x, descending=True).values, np.sort(x)[..., ::-1])
            self.same(ruda.topk(x, 2, 1, smallest=True).indices, order[:, :2])
            self.same(np.sort(ruda.topk(x, 2, sorted=False).values), np.sort(x)[..., -2:])
            self.same(ruda.kth(x, 1, 1).indices, order[:, 1])

    def test_sample(self) -> None:
        logits = np.log([[0.25, 0.75], [0.75, 0.25]])
        self.same(ruda.sample(logits, np.array([0.1, 0.9])), np.array([0, 1]))
        self.same(ruda.sample(logits, np.array([0.1, 0.9]), top_k=1), np.array([1, 0]))

    def test_compaction(self) -> None:
        for x in arrays():
            self.same(ruda.select(x, x > 1), x[x > 1])
            self.same(ruda.partition(x, x > 0).rest, x[x == 0])
            self.same(ruda.nonzero(x), np.flatnonzero(x))
            self.same(ruda.find(x), np.flatnonzero(x)[0])
            self.same(np.repeat(*ruda.runs(x)), x.ravel())
        keys, x = np.array([7, 7, 8]), np.array([1.0, 2.0, 4.0])
        self.same(ruda.reduce_by_key(keys, x).keys, np.array([7, 8]))
        self.same(ruda.reduce_by_key(keys > 7, x, "max", heads=True).values, np.array([2.0, 4.0]))
        self.same(ruda.scan_by_key(keys, x, exclusive=True), np.array([0.0, 1.0, 0.0]))

    def test_counting_and_searching(self) -> None:
        x, edges = np.array([0, 1, 1, 3, 4]), np.array([0, 1, 4])
        self.same(ruda.histogram(x, 2, 0, 4), np.histogram(x, 2, (0, 4))[0])
        self.same(ruda.histogram_between(x, edges), np.histogram(x, edges)[0])
        self.same(ruda.bincount(x, 5), np.bincount(x))
        self.same(ruda.searchsorted(edges, x / 2, right=True), np.searchsorted(edges, x / 2, "right"))

    def test_indexing(self) -> None:
        x, indices = np.arange(6.0).reshape(2, 3), np.array([[2, -1], [0, 1]], "i1")
        self.same(ruda.take(x, indices, 1), np.take(x, indices, 1))
        self.same(ruda.gather(x, indices, 1), np.take_along_axis(x, indices, 1))
        self.same(ruda.index_add(x[0], indices[0], np.array([10, 20])), np.array([0.0, 1.0, 32.0]))
        self.same(ruda.index_update(x[0], indices[0], np.array([10, 20])), np.array([0.0, 1.0, 20.0]))
        self.same(ruda.scatter(x, indices, np.full((2, 2), 4), 1, "max"), np.array([[0.0, 1, 4], [4, 4, 5]]))
        self.assertRaises(ruda.KernelFault, ruda.take, x, indices)

    def test_maps(self) -> None:
        x = np.arange(6).reshape(2, 3) ** 2
        self.same(ruda.diff(x), np.diff(x))
        self.same(ruda.cast(x.T, "f16"), x.T.astype("f2"))
        self.same(ruda.softmax(x, 0), np.exp(x) / np.exp(x).sum(0))
        self.same(np.exp(ruda.log_softmax(x)), ruda.softmax(x))

    def test_random_numbers(self) -> None:
        self.assertEqual(set(ruda.integers(100, -1, 1)), {-1, 0, 1})
        self.assertAlmostEqual(ruda.uniform(10000, seed=1).mean(), 0.5, 1)
        self.assertAlmostEqual(ruda.normal(10000, dtype="f64").std(), 1, 1)
        self.assertNotEqual(ruda.uniform(1, sequence=1), ruda.uniform(1))

    def test_a_plain_buffer_gives_numpy(self) -> None:
        self.same(ruda.cumsum(array.array("d", [1, 2])), np.array([1.0, 3.0]))

    def test_refusals(self) -> None:
        x = np.zeros((2, 0))
        self.assertRaisesRegex(ValueError, "`x` has rank 2, and so no axis 2", ruda.sum, x, 2)
        self.assertRaisesRegex(ValueError, "`k` is 1", ruda.topk, x, 1)
        self.assertRaisesRegex(TypeError, "`x` must be an array", ruda.sum, [1])
        self.assertRaises(ValueError, ruda.max, x, 1)
        self.same(ruda.sum(x, 1), x.sum(1))


unittest.main()
