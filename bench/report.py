"""Turns the benchmark's results into tables and a plot. Usage: report.py PLOT.svg RESULTS.csv... > TABLES.md"""

import csv
import math
import sys
from collections.abc import Callable, Iterable
from dataclasses import dataclass, field
from pathlib import Path

PEERS = {"cub": "CUB", "eager": "eager", "compiled": "compiled", "monoid": "a Monoid"}


@dataclass
class Case:
    group: str
    name: str
    op: str
    dtype: str
    traffic: int
    # Microseconds by contestant, or for "user", "tuned" and "kept" a ratio to ours. NaN for a wrong result.
    values: dict[str, float] = field(default_factory=dict)

    def __str__(self) -> str:
        return f"{self.op} {self.dtype} {self.name}"

    def fastest_peer(self, peers: Iterable[str] = PEERS) -> str | None:
        timed = [who for who in peers if not math.isnan(self.values.get(who, math.nan))]
        return min(timed, key=lambda who: self.values[who]) if timed else None

    def speed(self, who: str) -> float:
        """Our speed as a multiple of a contestant's."""
        return self.values.get(who, math.nan) / self.values["ruda"]


@dataclass
class Goal:
    title: str
    covers: Callable[[Case], bool]
    peers: tuple[str, ...] = tuple(PEERS)


def is_flat_scan(case: Case, dtypes: tuple[str, ...]) -> bool:
    return case.group == "flat" and case.op == "cumsum" and case.dtype in dtypes


def on_shapes(op: str) -> Callable[[Case], bool]:
    return lambda case: case.group == "shapes" and case.op.startswith(op)


def in_group(group: str, *ops: str) -> Callable[[Case], bool]:
    return lambda case: case.group == group and case.op in ops


def is_large(case: Case) -> bool:
    return case.group == "flat" and case.name in ("2^24", "2^28")


GOALS = [
    Goal("Flat sum, max and argmax, five dtypes, 2^10 to 2^28", in_group("flat", "sum", "max", "argmax")),
    Goal("Flat variance", in_group("flat", "var")),
    Goal("Sum along an axis, f32 and bf16", on_shapes("sum")),
    Goal("Max, the same (eager PyTorch only)", on_shapes("max"), ("eager",)),
    Goal("Argmax, the same", on_shapes("argmax")),
    Goal("Top-k, k = 1, 8, 50 and 1024", on_shapes("top")),
    Goal("Flat scan, f32, i32 and f64, 2^10 to 2^28", lambda c: is_flat_scan(c, ("f32", "i32", "f64"))),
    Goal("Flat scan, f16 and i8, 2^24 and 2^28", lambda c: is_flat_scan(c, ("f16", "i8")) and is_large(c)),
    Goal("Cumulative sum along an axis, f32 and bf16", on_shapes("cumsum")),
    Goal("Random shapes: sum and max", in_group("random", "sum", "max")),
    Goal("Random shapes: argmax", in_group("random", "argmax")),
    Goal("Random shapes: cumulative sum", in_group("random", "cumsum")),
    Goal("Segmented sum of 2^25 f32", in_group("slices", "segsum")),
    Goal("Segmented scan of 2^25 f32", in_group("slices", "segscan")),
    Goal("A dot product by a closure", in_group("slices", "dot")),
    Goal("An element-wise sum by a closure", in_group("slices", "map")),
    Goal("Shapes from models: sum, max and argmax", in_group("models", "sum", "max", "argmax")),
    Goal("Shapes from models: cumulative sum", in_group("models", "cumsum")),
]


def read(paths: list[str]) -> list[Case]:
    cases: dict[tuple[str, str, str, str], Case] = {}
    for path in paths:
        with open(path, encoding="utf-8-sig", newline="") as file:
            for row in csv.DictReader(file):
                key = (row["group"], row["case"], row["op"], row["dtype"])
                cases.setdefault(key, Case(*key, int(row["bytes"]))).values[row["who"]] = float(row["value"])
    return [case for case in cases.values() if "ruda" in case.values]


def table(title: str, header: list[str], rows: list[list[str]]) -> None:
    if rows:
        print(f"### {title}\n")
        for cells in (header, ["---"] * len(header), *rows):
            print("|", " | ".join(cells), "|")
        print()


def mean_and_worst(ratios: list[tuple[float, Case]], worst: Callable[..., tuple[float, Case]]) -> list[str]:
    mean = math.exp(sum(math.log(ratio) for ratio, _ in ratios) / len(ratios))
    ratio, case = worst(ratios, key=lambda pair: pair[0])
    return [f"{mean:.3f}x", f"{ratio:.3f}x ({case})"]


def summary(cases: list[Case]) -> None:
    rows = []
    for goal in GOALS:
        covered = [case for case in cases if goal.covers(case)]
        speeds = [(case.speed(peer), case) for case in covered if (peer := case.fastest_peer(goal.peers))]
        if covered:
            peers = ", ".join(PEERS[who] for who in goal.peers if any(who in case.values for case in covered))
            floors = mean_and_worst([(1 / case.speed("floor"), case) for case in covered], max)
            against = mean_and_worst(speeds, min) if speeds else ["", ""]
            rows.append([goal.title, f"{len(speeds)} of {len(covered)}", peers, *against, *floors])
    header = ["Cases", "Compared", "Peers", "Speed: geometric mean", "Worst", "Time over floor: mean", "Worst"]
    table("Against the fastest peer on each case", header, rows)


def against_cub(cases: list[Case]) -> None:
    chosen = [c for c in cases if is_large(c) and c.op in ("sum", "cumsum") and c.dtype in ("f32", "i32")]
    rows = [
        [str(c), *(f"{c.values[who]:.1f}" for who in ("ruda", "cub", "floor")), f"{c.speed('cub'):.2f}x"]
        for c in chosen
        if "cub" in c.values
    ]
    table("Large flat arrays", ["Case", "Ours, µs", "CUB, µs", "Floor, µs", "Speed against CUB"], rows)


def against_ourselves(cases: list[Case]) -> None:
    sums = {(c.name, c.dtype): c.values["ruda"] for c in cases if c.op == "cumsum"}
    users, tuned, kept = ([(c.values[w], c) for c in cases if w in c.values] for w in ("user", "tuned", "kept"))
    maxima = [(c.values["ruda"] / sums[k], c) for c in cases if c.op == "cummax" and (k := (c.name, c.dtype)) in sums]
    large = [(1 / c.speed("floor"), c) for c in cases if c.op[:3] == "cum" and c.traffic >= 128 << 20]
    ratios = {
        "A user's sum over the built-in one": users,
        "Tuned over untuned, where the plan changed": tuned,
        "Tuned over untuned, where the plan stayed": kept,
        "Cumulative max over cumulative sum": maxima,
        "Scans of 64 MiB or more over their floor": [pair for pair in large if "floor" in pair[1].values],
    }
    rows = [
        [title, str(len(pairs)), *mean_and_worst(pairs, max), mean_and_worst(pairs, min)[1]]
        for title, pairs in ratios.items()
        if pairs
    ]
    table("Other ratios of time", ["", "Cases", "Geometric mean", "Greatest", "Least"], rows)


def same_bits(cases: list[Case]) -> None:
    timed = [case for case in cases if "same-bits" in case.values]
    rows = []
    for op, group in dict.fromkeys((case.op, case.group) for case in timed):
        pairs = [(case.speed("same-bits"), case) for case in timed if (case.op, case.group) == (op, group)]
        rows.append([f"{op}, {group}", str(len(pairs)), *mean_and_worst(pairs, max)])
    table("With the same bits: time over the default's", ["", "Cases", "Geometric mean", "Worst"], rows)
    rows = [
        [str(c), f"{ours:.1f}", f"{cub:.1f}", f"{cub / ours:.2f}x"]
        for c in timed
        if (ours := c.values["same-bits"]) and (cub := c.values.get("cub-same-bits"))
    ]
    table("The same, against CUB's gpu_to_gpu", ["Case", "Ours, µs", "CUB, µs", "Speed"], rows)


def reruns_and_first_calls(cases: list[Case]) -> None:
    checked = [c for c in cases if "ruda-changed" in c.values]
    rows = [[str(c), f"{c.values['ruda-changed']:.0f}", f"{c.values['cub-changed']:.0f}"] for c in checked]
    table("Reruns whose bits differ, of 100", ["Case", "Ours", "CUB"], rows)
    rows = [[str(c), f"{c.values['ruda'] / 1e3:.0f}"] for c in cases if c.group == "first-call"]
    table("The first call, with an empty driver cache", ["Case", "ms"], rows)


def cell(case: Case) -> str:
    peer = case.fastest_peer()
    return f"{case.values['ruda']:.1f}" + (f" ({case.speed(peer):.2f}x {PEERS[peer]})" if peer else "")


def details(title: str, cases: list[Case]) -> None:
    ops = list(dict.fromkeys(case.op for case in cases))
    rows: dict[str, dict[str, str]] = {}
    for case in cases:
        rows.setdefault(f"{case.dtype} {case.name}", {})[case.op] = cell(case)
    lines = [[name, *(cells.get(op, "") for op in ops)] for name, cells in rows.items()]
    table(f"{title}: µs a call (speed against the fastest peer)", ["", *ops], lines)


def panel(title: str, cases: list[Case], left: int) -> list[str]:
    """GB/s against log2 of the element count, 360 by 240 pixels."""
    top = 1000 * math.ceil(max(c.traffic / min(c.values["ruda"], c.values["floor"]) for c in cases) / 1e6)

    def x(log: int) -> float:
        return left + (log - 10) * 20

    def y(rate: float) -> float:
        return round(280 - rate / top * 240, 1)

    parts = [f'<text x="{left}" y="24" font-weight="bold">{title}: GB/s against elements</text>']
    for rate in range(0, top + 1, 1000):
        parts.append(f'<path d="M{left} {y(rate)}h360" stroke="#ddd"/>')
        parts.append(f'<text x="{left - 6}" y="{y(rate) + 4}" text-anchor="end">{rate}</text>')
    parts += [f'<text x="{x(log)}" y="298" text-anchor="middle">2^{log}</text>' for log in range(10, 29, 2)]
    series = {"floor": "#999", "cub": "#2a9d3f", "eager": "#e08a00", "compiled": "#b03ab0", "ruda": "#1f5fd0"}
    for row, who in enumerate(who for who in series if any(who in c.values for c in cases)):
        rates = sorted((int(c.name[2:]), c.traffic / c.values[who] / 1e3) for c in cases if c.values.get(who, 0) > 0)
        points = " ".join(f"{x(log)},{y(rate)}" for log, rate in rates)
        parts.append(f'<polyline points="{points}" fill="none" stroke="{series[who]}" stroke-width="2"/>')
        parts.append(f'<text x="{left + 8}" y="{56 + 15 * row}" fill="{series[who]}">{PEERS.get(who, who)}</text>')
    return parts


def plot(cases: list[Case], path: str) -> None:
    parts = ['<rect width="880" height="312" fill="white"/>']
    for op, title, left in (("sum", "f32 sum", 56), ("cumsum", "f32 cumulative sum", 496)):
        if flat := [c for c in cases if c.group in ("flat", "sizes") and (c.op, c.dtype) == (op, "f32")]:
            parts += panel(title, flat, left)
    opening = '<svg xmlns="http://www.w3.org/2000/svg" viewBox="0 0 880 312" font-family="sans-serif" font-size="12">'
    Path(path).write_text("\n".join([opening, *parts, "</svg>\n"]), encoding="utf-8")


def main() -> None:
    if len(sys.argv) < 3:
        sys.exit(__doc__)
    everything = read(sys.argv[2:])
    cases = [case for case in everything if not math.isnan(case.values["ruda"])]
    for section in (summary, against_cub, against_ourselves, same_bits, reruns_and_first_calls):
        section(cases)
    details("Flat arrays", [c for c in cases if c.group == "flat"])
    details("Along an axis", [c for c in cases if c.group == "shapes" and not c.op.startswith("top")])
    details("Top-k", [c for c in cases if c.op.startswith("top")])
    plot(cases, sys.argv[1])
    if wrong := [f"{case} ({who})" for case in everything for who, value in case.values.items() if math.isnan(value)]:
        print("**Wrong or failed, and left out above:**", ", ".join(wrong))
        sys.exit(1)


if __name__ == "__main__":
    main()
