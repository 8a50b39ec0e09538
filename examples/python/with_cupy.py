"""Launches loose PTX from CuPy, with no part of libruda.

    rudac ../saxpy.rk --target sm_80 --emit ptx -o saxpy.ptx
    python3 with_cupy.py saxpy.ptx
"""

import sys

import cupy

UNITS = 256


def main() -> None:
    saxpy = cupy.RawModule(path=sys.argv[1]).get_function("saxpy_run")
    x = cupy.arange(1000, dtype=cupy.float32)
    y = cupy.ones_like(x)

    # A slice is a pointer and a length. The last argument is where faults would be reported: nowhere.
    arguments = (cupy.float32(2), x, cupy.uint64(x.size), y, cupy.uint64(y.size), cupy.uint64(0))
    saxpy(((y.size + UNITS - 1) // UNITS,), (UNITS,), arguments)

    cupy.testing.assert_array_equal(y, 2 * x + 1)
    print("The result matches CuPy's.")


if __name__ == "__main__":
    main()
