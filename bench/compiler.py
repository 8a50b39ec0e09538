"""The compiler's own speed. Usage: compiler.py RUDAC

Times `--check` on generated programs of two sizes, in which every function is instantiated, and the way from saxpy's
source to PTX beside nvcc's, if there is one. Those are the median wall time of several runs. Then it gives the CPU time
of whole objects: for the programs in compiled/, and for generated ones as they grow.
"""

import os
import resource
import shutil
import statistics
import subprocess
import sys
import tempfile
import time
from pathlib import Path

# About what kernels are made of: a struct, an enum, an impl of a trait, generics, loops and arithmetic.
SECTION = """
struct Window@ {
    low: f32,
    high: f32,
}

enum Step@ {
    Keep,
    Scale(f32),
    Clamp(Window@),
}

impl Apply for Step@ {
    fn apply(&self, x: f32) -> f32 {
        match *self {
            Step@::Keep => x,
            Step@::Scale(by) => x * by,
            Step@::Clamp(window) => min(max(x, window.low), window.high),
        }
    }
}

fn total@<A: Apply, comptime N: usize>(step: A, x: &[f32], first: usize) -> f32 {
    let mut sum = 0.0;
    for i in 0..N {
        if first + i < x.len() {
            sum += step.apply(x[first + i]);
        }
    }
    sum
}

export kernel run@(low: f32, x: &[f32], out: &mut [f32]) {
    let i = ABSOLUTE_POS;
    if i >= out.len() {
        return;
    }
    let step = if i % 2 == 0 { Step@::Keep } else { Step@::Clamp(Window@ { low, high: @.5 }) };
    out[i] = total@::<Step@, 4>(step, x, i * 4) + total@::<Step@, 1>(Step@::Scale(2.0), x, i);
}
"""

SAXPY_CU = """
__global__ void saxpy(float a, const float *x, float *y, size_t n) {
    size_t i = blockIdx.x * size_t(blockDim.x) + threadIdx.x;
    if (i < n)
        y[i] += a * x[i];
}
"""

TARGETS = ("sm_80,sm_90", "gfx90a", "gfx942", "gfx1100", "cpu")

# Each has a kernel with a place for many lines, a line, and the smaller number of them.
FAMILIES = {
    "strided stores": ("(y: &mut [f32], s: usize) {\n%s}", "y[ABSOLUTE_POS + @ * s] = @.5;\n", 32),
    "prints": ("(x: &[f32]) {\n%s}", 'print("@ {}", x[@]);\n', 30),
    "match arms": ("(y: &mut u32, z: u32) { *y = match *y + UNIT_POS {\n%s_ => 0 }; }", "@ => z * @ ^ 7@,\n", 300),
    "calls": ("(y: &mut [f32; 1024]) { let mut x = y[UNIT_POS];\n%sy[UNIT_POS] = x; }", "x = (x + @.5).sin();\n", 100),
}


def run_once(command: list[str]) -> tuple[float, float]:
    """Seconds, and peak memory in MiB."""
    start = time.perf_counter()
    process = subprocess.Popen(command)
    _, status, usage = os.wait4(process.pid, 0)
    process.returncode = os.waitstatus_to_exitcode(status)
    if process.returncode:
        sys.exit(f"failed: {' '.join(command)}")
    return time.perf_counter() - start, usage.ru_maxrss / 1024


def measure(command: list[str], runs: int) -> tuple[float, float]:
    results = [run_once(command) for _ in range(runs)]
    return statistics.median(seconds for seconds, _ in results), max(memory for _, memory in results)


def time_check(rudac: str, folder: Path, lines: int) -> tuple[float, float]:
    sections = (SECTION.replace("@", str(i)) for i in range(lines // SECTION.count("\n")))
    text = "trait Apply { fn apply(&self, x: f32) -> f32; }\n" + "".join(sections)
    source = folder / "large.rk"
    source.write_text(text)
    seconds, memory = measure([rudac, "--check", "--target", "sm_90", str(source)], 5)
    lines = text.count("\n")
    print(f"--check, {lines} lines: {seconds:.3f} s, {lines / seconds:.0f} lines a second, {memory:.0f} MiB")
    return seconds, memory


def time_saxpy(rudac: str, folder: Path) -> None:
    source = Path(__file__).resolve().parent.parent / "examples" / "saxpy.rk"
    ptx = str(folder / "saxpy.ptx")
    ours, _ = measure([rudac, str(source), "--target", "sm_90", "--emit", "ptx", "-o", ptx], 15)
    print(f"saxpy to PTX, rudac: {ours * 1000:.1f} ms")
    nvcc = shutil.which(os.environ.get("NVCC", "nvcc"))
    if not nvcc:
        print("saxpy to PTX, nvcc: skipped, as there is none")
        return
    (folder / "saxpy.cu").write_text(SAXPY_CU)
    theirs, _ = measure([nvcc, "-O3", "-arch=sm_90", "-ptx", str(folder / "saxpy.cu"), "-o", ptx], 5)
    print(f"saxpy to PTX, nvcc: {theirs * 1000:.1f} ms, {theirs / ours:.1f} times as long")


def cpu_seconds(*command: str | Path) -> float:
    before = resource.getrusage(resource.RUSAGE_CHILDREN)
    subprocess.run(command, check=True)
    after = resource.getrusage(resource.RUSAGE_CHILDREN)
    return after.ru_utime + after.ru_stime - before.ru_utime - before.ru_stime


def time_objects(rudac: str, folder: Path) -> None:
    out, nvcc = folder / "out.o", shutil.which(os.environ.get("NVCC", "nvcc"))
    for source in sorted(Path(__file__).resolve().with_name("compiled").glob("*.rk")):
        apart = ", ".join(f"{name} {cpu_seconds(rudac, source, '--target', name, '-o', out):.1f}" for name in TARGETS)
        print(f"{source.name}: {cpu_seconds(rudac, source, '-o', out):.1f} s, {out.stat().st_size} bytes; {apart}")
        twin = source.with_suffix(".cu")
        if nvcc and twin.exists():
            print(f"{twin.name}: {cpu_seconds(nvcc, '-O3', '-arch=sm_90', '-c', twin, '-o', folder / 'twin.o'):.1f} s")


def time_growth(rudac: str, folder: Path) -> None:
    source = folder / "grown.rk"
    for name, (kernel, line, count) in FAMILIES.items():
        times = []
        for lines in (count, 10 * count):
            source.write_text("export kernel run" + kernel % "".join(line.replace("@", str(i)) for i in range(lines)))
            times.append(cpu_seconds(rudac, source, "-o", folder / "out.o"))
        print(f"{count} and {10 * count} {name}: {times[0]:.2f} s, {times[1]:.2f} s, {times[1] / times[0]:.1f} times")


def main() -> None:
    if len(sys.argv) != 2:
        sys.exit(__doc__)
    with tempfile.TemporaryDirectory() as folder:
        small = time_check(sys.argv[1], Path(folder), 50_000)
        large = time_check(sys.argv[1], Path(folder), 500_000)
        slower, larger = large[0] / small[0], large[1] / small[1]
        print(f"ten times the source: {slower:.1f} times the time, {larger:.1f} times the memory")
        time_saxpy(sys.argv[1], Path(folder))
        time_objects(sys.argv[1], Path(folder))
        time_growth(sys.argv[1], Path(folder))


if __name__ == "__main__":
    main()
