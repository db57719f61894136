#!/usr/bin/env python3
"""Runs unchanged programs on the machine's own OpenCL and on aclspv's, and compares the speeds that they print.

It needs hashcat, clpeak and CLBlast's tuners on the path, and the tinygrad package.
"""

import argparse
import re
import subprocess
import sys
import tempfile
from collections.abc import Iterator
from pathlib import Path

from tables import Row, print_table

HERE = Path(__file__).resolve().parent
PATIENCE = 120
HASHCAT = ["hashcat", "-b", "--force", "--backend-ignore-cuda", "--hwmon-disable", "--machine-readable", "--quiet"]
HASHES = {"MD5": 0, "SHA-256": 1400, "SHA-512": 1700, "bcrypt": 3200, "WPA": 22000}
TUNERS = {"xgemm": ["-fraction", "4096"], "xgemv": [], "transpose_fast": []}
PEAKS = {
    "bandwidth": "--global-bandwidth",
    "float": "--compute-sp",
    "double": "--compute-dp",
    "int": "--compute-integer",
}

# Each program's command, and the pattern of the speeds that it prints. The best of those counts.
APPLICATIONS: dict[str, tuple[list[str], str]] = {
    **{f"hashcat {name}": ([*HASHCAT, f"-m{mode}"], r"(?m):(\d+)$") for name, mode in HASHES.items()},
    **{
        f"CLBlast {name}": ([f"clblast_tuner_{name}", *options], r"Found best result [\d.]+ ms: ([\d.]+)")
        for name, options in TUNERS.items()
    },
    **{
        f"clpeak {name}": (["clpeak", option], r"(?:float|double|int)\d* +: ([\d.]+)") for name, option in PEAKS.items()
    },
    "tinygrad": ([sys.executable, str(HERE / "network.py")], r"(\d+) images a second"),
}


def speed(command: list[str], pattern: str, log: Path) -> float | None:
    # The tuners leave their results in the current folder.
    with tempfile.TemporaryDirectory() as folder, log.open("w") as output:
        try:
            subprocess.run(command, stdout=output, stderr=output, cwd=folder, timeout=PATIENCE, check=True)
        except (subprocess.SubprocessError, FileNotFoundError):
            return None
    return max(map(float, re.findall(pattern, log.read_text())), default=None)


def rows(aclspv: Path, names: list[str], runs: int, logs: Path) -> Iterator[Row]:
    for name, (command, pattern) in APPLICATIONS.items():
        if any(wanted in name for wanted in names):
            platforms = {"vendor": command, "aclspv": [str(aclspv.resolve()), "exec", "--", *command]}
            # The last run counts. Those before it fill the caches of compiled kernels.
            theirs, ours = (
                [speed(words, pattern, logs / f"{name}.{platform}.txt") for _ in range(runs)][-1]
                for platform, words in platforms.items()
            )
            yield name, [ours / theirs if ours and theirs else None]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("names", nargs="*", default=[""], help="parts of the programs' names; default: all")
    parser.add_argument("--aclspv", type=Path, default=HERE.parent / "target/release/aclspv")
    parser.add_argument("--runs", type=int, default=2, help="of each program, of which the last counts")
    parser.add_argument("--logs", type=Path, default=HERE.parent / "target/applications", help="for what they print")
    options = parser.parse_args()
    options.logs.mkdir(parents=True, exist_ok=True)
    speeds = rows(options.aclspv, options.names, options.runs, options.logs)
    print_table(["program", "against the vendor's OpenCL"], speeds)


if __name__ == "__main__":
    main()
