#!/usr/bin/env python3
"""Times aclspv beside its peers, in one run, and checks that their outputs agree. See docs/performance.md."""

import argparse
import re
import statistics
import subprocess
import tempfile
from pathlib import Path
from typing import Any

import numpy as np
import peers
from launches import KERNELS, Launch, Local
from numpy.typing import NDArray

HERE = Path(__file__).resolve().parent
PEERS = {"compile": "clspv", "interpret": "Oclgrind", "check": "Oclgrind", "gpu": "OpenCL"}
GPU_RUNS = 30


def launch_options(launch: Launch, folder: Path) -> list[str]:
    options = ["--global", ",".join(map(str, launch.global_size)), "--local", ",".join(map(str, launch.local_size))]
    for index, argument in enumerate(launch.arguments):
        if isinstance(argument, Local):
            options += ["--arg", f"local:{argument.size}"]
        else:
            (folder / str(index)).write_bytes(argument.tobytes())
            options += ["--arg", f"@{folder / str(index)}"]
    return [*options, "--save", f"0={folder / 'output'}"]


def agree(ours: NDArray[Any], theirs: NDArray[Any]) -> bool:
    if ours.dtype.kind != "f":
        return bool((ours == theirs).all())
    return bool(np.allclose(ours, theirs, rtol=1e-3, atol=1e-4 * np.abs(theirs).max()))


def measure(aclspv: Path, mode: str, name: str, folder: Path) -> tuple[float, float | None]:
    """Seconds for aclspv and for its peer."""
    source = HERE / "kernels" / f"{name}.cl"

    def call(*arguments: str | Path) -> str:
        return subprocess.run(
            [aclspv, *arguments], check=True, stdout=subprocess.PIPE, stderr=subprocess.STDOUT
        ).stdout.decode()

    if mode == "compile":
        outputs = ["-o", str(folder / "k.spv"), "--reflect", str(folder / "k.json")]
        return peers.best_time(lambda: call("compile", source, *outputs), 20), peers.clspv_compile_time(source)

    small, large, make_launch = KERNELS[name]
    launch = make_launch(large if mode == "gpu" else small)
    options = launch_options(launch, folder)
    if mode == "gpu":
        report = call("run", source, *options, "--backend", "vulkan", "--repeat", str(GPU_RUNS))
        seconds = float(re.findall(r"kernel time: ([\d.]+) ms", report)[0]) / 1e3
    else:
        options += ["--max-steps", "0", *["--check"] * (mode == "check")]
        seconds = peers.best_time(lambda: call("run", source, *options), 3)

    peer = peers.opencl_run(source, launch, GPU_RUNS if mode == "gpu" else 1)
    if peer and not agree(np.fromfile(folder / "output", peer[1].dtype), peer[1]):
        raise SystemExit(f"{name}: aclspv and {PEERS[mode]} give different outputs")
    return seconds, peer[0] if peer else None


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("mode", choices=PEERS)
    parser.add_argument("kernels", nargs="*", default=list(KERNELS), help="default: all")
    parser.add_argument("--aclspv", type=Path, default=HERE.parent / "target/release/aclspv")
    options = parser.parse_args()
    if options.mode in ("interpret", "check"):
        peers.choose_oclgrind(options.mode == "check")

    ratios = []
    print(f"| kernel | aclspv, ms | {PEERS[options.mode]}, ms | speed-up |\n|---|--:|--:|--:|")
    for name in options.kernels:
        with tempfile.TemporaryDirectory() as folder:
            ours, theirs = measure(options.aclspv, options.mode, name, Path(folder))
        comparison = "not installed | "
        if theirs is not None:
            ratios.append(theirs / ours)
            comparison = f"{theirs * 1e3:.3f} | {ratios[-1]:.2f}"
        print(f"| {name} | {ours * 1e3:.3f} | {comparison} |", flush=True)
    if ratios:
        for name, summary in (("geometric mean", statistics.geometric_mean), ("median", statistics.median)):
            print(f"| {name} | | | {summary(ratios):.2f} |")
        print(f"| worst | | | {min(ratios):.2f} |")


if __name__ == "__main__":
    main()
