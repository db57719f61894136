#!/usr/bin/env python3
"""Shows how a compile's time and memory grow with its source. See docs/performance.md."""

import argparse
import os
import subprocess
import tempfile
from collections.abc import Callable
from pathlib import Path

HEAD = "kernel void k(global uint *out, global const uint *in) {\nuint x = in[get_global_id(0)];\n"
TAIL = "out[get_global_id(0)] = x;\n}\n"


def kernel(statement: Callable[[int], str], count: int) -> str:
    return HEAD + "".join(statement(n) + "\n" for n in range(count)) + TAIL


def arithmetic(count: int) -> str:
    return kernel(lambda n: f"x = (x ^ in[{n}]) * {2 * n + 3}u + (x >> {n % 31 + 1});", count)


def branches(count: int) -> str:
    return kernel(lambda n: f"if (x % {n + 2}u == 1) out[{n}] = x; else x += in[{n}];", count)


def ladder(count: int) -> str:
    return kernel(lambda n: f"if (x == in[{n}]) out[{n}] = x; else" if n + 1 < count else ";", count)


def loops(count: int) -> str:
    return kernel(lambda n: f"for (uint i = 0; i < in[{n}]; i++) x = x * {2 * n + 3}u + in[i];", count)


def variables(count: int) -> str:
    declarations = "".join(f"uint v{n} = in[{n}];\n" for n in range(count))
    updates = "".join(f"v{n} += v{(n + 1) % count} ^ x;\n" for n in range(count))
    return f"{HEAD}{declarations}while (x--) {{\n{updates}}}\nx = v0;\n{TAIL}"


def functions(count: int) -> str:
    body = "{ uint sum = 0; while (x--) sum += p[x] * %du; return sum; }"
    definitions = "".join(f"uint f{n}(global const uint *p, uint x) {body % (n + 2)}\n" for n in range(count))
    return definitions + "".join(
        f"kernel void k{n}(global uint *p) {{ *p = f{n}(p, p[1]) + f{n // 2}(p, p[2]); }}\n" for n in range(count)
    )


def macros(count: int) -> str:
    levels = "".join(f"#define M{n + 1}(a, b) M{n}(ID(a), JOIN(b, ))\n" for n in range(12))
    prelude = "#define ID(a) a\n#define JOIN(a, b) a##b\n#define M0(a, b) a = a * b + 1;\n" + levels
    return prelude + kernel(lambda n: f"#if {n} % 2\nM12(x, {n}u)\n#else\nM11(x, {n}u)\n#endif", count)


SOURCES = {
    "one long function": (arithmetic, 1000),
    "one function of branches": (branches, 500),
    "one chain of `else if`": (ladder, 500),
    "one function of loops": (loops, 200),
    "one loop over many variables": (variables, 1000),
    "many functions and kernels": (functions, 200),
    "heavy macros": (macros, 1000),
}


def measure(command: list[str | Path]) -> tuple[float, float]:
    """Processor time in milliseconds and peak memory in megabytes, as the best of three runs."""
    runs = []
    for _ in range(3):
        _, status, usage = os.wait4(subprocess.Popen(command).pid, 0)
        if status != 0:
            raise SystemExit("the compile failed")
        runs.append(((usage.ru_utime + usage.ru_stime) * 1e3, usage.ru_maxrss / 1024))
    return min(runs)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--aclspv", type=Path, default=Path(__file__).resolve().parent.parent / "target/release/aclspv")
    aclspv = parser.parse_args().aclspv

    print("| source | units | ms | ten times as many, ms | growth | of memory | the validator's share |")
    print("|---|--:|--:|--:|--:|--:|--:|")
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder) / "k.cl"
        command: list[str | Path] = [aclspv, "compile", path, "-o", path.with_suffix(".spv")]
        for name, (source, count) in SOURCES.items():
            path.write_text(source(count))
            small, small_memory = measure([*command, "--no-validate"])
            path.write_text(source(10 * count))
            large, large_memory = measure([*command, "--no-validate"])
            share = max(0, 1 - large / measure(command)[0])
            growth = f"{large / small:.1f} | {large_memory / small_memory:.1f}"
            print(f"| {name} | {count:,} | {small:.0f} | {large:.0f} | {growth} | {share:.0%} |", flush=True)


if __name__ == "__main__":
    main()
