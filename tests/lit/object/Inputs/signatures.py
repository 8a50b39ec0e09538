"""Writes random exported signatures, and a C program that calls each and checks that every scalar arrived."""

import random
import sys
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

SCALARS = {"u8": "uint8_t", "i16": "int16_t", "i32": "int32_t", "u64": "uint64_t", "f32": "float", "f64": "double"}
SIGNATURES = 40


@dataclass
class Type:
    name: str
    c_name: str
    leaves: list[tuple[str, str]]  # each scalar's path in .rk and in C


def scalar(rng: random.Random) -> Type:
    name = rng.choice([*SCALARS, "f32", "f32", "f64"])
    return Type(name, SCALARS[name], [("", "")])


def sequence(rng: random.Random) -> Type:
    lane = scalar(rng).name
    if rng.random() < 0.5:
        count = rng.choice([2, 4])
        return Type(
            f"Vector<{lane}, {count}>", f"ruda_{lane}x{count}", [(f"[{i}]", f".lanes[{i}]") for i in range(count)]
        )
    count = rng.randint(1, 3)
    return Type(f"[{lane}; {count}]", "", [(f"[{i}]", f"[{i}]") for i in range(count)])


def struct(rng: random.Random, items: list[str], depth: int) -> Type:
    fields = [any_type(rng, items, depth + 1) for _ in range(rng.randint(1, 3))]
    name = f"S{len(items)}"
    items.append(f"struct {name} {{ {', '.join(f'f{i}: {field.name}' for i, field in enumerate(fields))} }}")
    leaves = [(f".f{i}{rk}", f".f{i}{c}") for i, field in enumerate(fields) for rk, c in field.leaves]
    return Type(name, f"signatures_{name}", leaves)


def any_type(rng: random.Random, items: list[str], depth: int) -> Type:
    roll = rng.random()
    if roll < [0.55, 0.1, 0][depth]:
        return struct(rng, items, depth)
    chosen = sequence(rng) if roll > 0.85 else scalar(rng)
    return chosen if depth or chosen.c_name else scalar(rng)


def export(number: int, params: list[Type]) -> Iterator[str]:
    declared = ", ".join(f"p{i}: {param.name}" for i, param in enumerate(params))
    yield f"export {'kernel' if number % 2 else 'host fn'} call{number}({declared}) {{"
    paths = [f"p{i}{rk}" for i, param in enumerate(params) for rk, _ in param.leaves]
    yield from (f"    assert({path} as i32 == {at % 250 + 1});" for at, path in enumerate(paths))
    yield "}"


def call(number: int, params: list[Type]) -> Iterator[str]:
    yield "{"
    yield from (f"    {param.c_name} p{i};" for i, param in enumerate(params))
    paths = [f"p{i}{c}" for i, param in enumerate(params) for _, c in param.leaves]
    yield from (f"    {path} = {at % 250 + 1};" for at, path in enumerate(paths))
    arguments = ["stream", *(["grid"] if number % 2 else []), *(f"p{i}" for i in range(len(params)))]
    yield f"    if (signatures_call{number}({', '.join(arguments)}) || ruda_sync(stream))"
    yield f'        return printf("call{number}: %s\\n", ruda_last_error()), 1;'
    yield "}"


def main() -> None:
    rng = random.Random(1)
    items: list[str] = []
    signatures = [[any_type(rng, items, 0) for _ in range(rng.randint(1, 14))] for _ in range(SIGNATURES)]
    folder = Path(sys.argv[1])
    exports = [line for number, params in enumerate(signatures) for line in export(number, params)]
    (folder / "signatures.rk").write_text("\n".join([*items, *exports, ""]))
    program = [
        '#include "signatures.h"',
        "#include <stdio.h>",
        "int main(void) {",
        "ruda_device *device;",
        'if (ruda_device_open("cpu", &device)) return 1;',
        "ruda_stream *stream = ruda_device_stream(device);",
        "ruda_grid grid = {{1, 1, 1}, {1, 1, 1}, 0};",
        *(line for number, params in enumerate(signatures) for line in call(number, params)),
        "ruda_device_close(device);",
        'puts("all arrived");',
        "}",
    ]
    (folder / "main.c").write_text("\n".join([*program, ""]))


if __name__ == "__main__":
    main()
