"""Turns the CSV of the sorting benchmarks, on stdin, into a table of speeds relative to the peers."""

import csv
import statistics
import sys

groups: dict[str, list[tuple[float, str]]] = {}
for group, case, ours, theirs in csv.reader(sys.stdin):
    groups.setdefault(group, []).append((float(theirs) / float(ours), case))
print("| Group | Cases | Mean | Worst | Worst case |\n|---|---|---|---|---|")
for group, speeds in groups.items():
    mean, (worst, case) = statistics.geometric_mean(speed for speed, _ in speeds), min(speeds)
    print(f"| {group} | {len(speeds)} | {mean:.2f}x | {worst:.2f}x | {case} |")
