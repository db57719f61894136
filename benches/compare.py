#!/usr/bin/env python3
"""Times aclspv beside its peers, in one run, and checks that their outputs agree. See docs/performance.md."""

import argparse
import functools
import re
import subprocess
import tempfile
from collections.abc import Iterator
from pathlib import Path

import numpy as np
import peers
from clock import best_time
from launches import KERNELS, Launch, Local, source_of
from tables import Row, print_table

TARGET = Path(__file__).resolve().parent.parent / "target"
GPU_RUNS = 30


def ratio(theirs: float | None, ours: float | None) -> float | None:
    return theirs / ours if theirs and ours else None


class Bench:
    def __init__(self, aclspv: Path, modules: Path, folder: Path):
        self.aclspv, self.modules, self.folder = aclspv, modules, folder
        self.ours, self.theirs = folder / "ours", folder / "theirs"

    def call(self, *arguments: str | Path) -> str:
        command = [self.aclspv, *arguments]
        return subprocess.run(command, check=True, stdout=subprocess.PIPE, stderr=subprocess.STDOUT).stdout.decode()

    def launch_options(self, launch: Launch, output: Path) -> list[str]:
        sizes = [",".join(map(str, size)) for size in (launch.global_size, launch.local_size)]
        options = ["--global", sizes[0], "--local", sizes[1], "--save", f"0={output}"]
        for index, argument in enumerate(launch.arguments):
            if isinstance(argument, Local):
                options += ["--arg", f"local:{argument.size}"]
            else:
                (self.folder / str(index)).write_bytes(argument.tobytes())
                options += ["--arg", f"@{self.folder / str(index)}"]
        return options

    def outputs_agree(self, launch: Launch) -> bool:
        kind = np.asarray(launch.arguments[0]).dtype
        ours, theirs = np.fromfile(self.ours, kind), np.fromfile(self.theirs, kind)
        if kind.kind != "f":
            return bool((ours == theirs).all())
        return bool(np.allclose(ours, theirs, rtol=1e-3, atol=1e-4 * np.abs(theirs).max()))

    def checked(self, name: str, launch: Launch, times: dict[str, float] | None) -> dict[str, float]:
        """The times of a run through OpenCL, whose output must be aclspv's."""
        if times and not self.outputs_agree(launch):
            raise SystemExit(f"{name}: the outputs differ")
        return times or {}

    def compile_time(self, name: str, *options: str) -> float:
        outputs = ["-o", self.folder / "k.spv", "--reflect", self.folder / "k.json"]
        return best_time(lambda: self.call("compile", source_of(name), *map(str, outputs), *options), 20)

    def vulkan_time(self, module: Path, launch: Launch, output: Path, *options: str) -> float:
        timed = ["--backend", "vulkan", "--repeat", str(GPU_RUNS), *self.launch_options(launch, output), *options]
        return float(re.findall(r"kernel time: ([\d.]+) ms", self.call("run", module, *timed))[0]) / 1e3

    def clspv_kernel_time(self, name: str, launch: Launch) -> float | None:
        module = self.modules / f"{name}.spv"
        if not module.exists() and (compiled := peers.clspv(source_of(name))):
            module.write_bytes(compiled[1])
        launch, options = peers.for_clspv(launch)
        try:
            seconds = self.vulkan_time(module, launch, self.theirs, *options)
        except subprocess.CalledProcessError:
            return None
        return seconds if self.outputs_agree(launch) else None

    def gpu(self, name: str, is_small: bool) -> Row:
        small, large, make_launch = KERNELS[name]
        size = small if is_small else large
        launch, job, module = make_launch(size), [name, size, GPU_RUNS, self.theirs], self.folder / "k.spv"
        self.call("compile", source_of(name), "-o", module)
        ours, clspv = self.vulkan_time(module, launch, self.ours), self.clspv_kernel_time(name, launch)
        vendor = self.checked(name, launch, peers.hosted(job))
        platform = self.checked(name, launch, peers.hosted(job, [self.aclspv, "exec", "--"]))
        through_platform = ratio(vendor.get("host"), platform.get("host"))
        return name, [ours * 1e3, ratio(clspv, ours), ratio(vendor.get("device"), ours), through_platform]

    def cpu(self, name: str) -> Row:
        size, _, make_launch = KERNELS[name]
        ours, clspv, launch = self.compile_time(name), peers.clspv(source_of(name)), make_launch(size)
        cells = [ours * 1e3, ratio(clspv[0] if clspv else None, ours)]
        for check in (False, True):
            run = ["run", str(source_of(name)), *self.launch_options(launch, self.ours), "--max-steps", "0"]
            run += ["--check"] * check
            ours = best_time(functools.partial(self.call, *run), 3)
            peer = peers.hosted([name, size, 1, self.theirs], environment=peers.oclgrind(check))
            # With its checks on, Oclgrind gets some kernels wrong that it gets right without them.
            if check and peer and not self.outputs_agree(launch):
                peer = None
            cells += [ours * 1e3, ratio(self.checked(name, launch, peer).get("device"), ours)]
        return name, cells

    def overheads(self) -> Iterator[Row]:
        vendor = peers.hosted([]) or {}
        for job, seconds in (peers.hosted([], [self.aclspv, "exec", "--"]) or {}).items():
            yield job, [seconds * 1e6, ratio(vendor.get(job), seconds)]

    def peephole(self, name: str) -> Row:
        """Holds a compile against the same one without the pass."""
        dumped = self.call("compile", source_of(name), "-o", self.folder / "k.spv", "--dump-pass-pipeline")
        standard = "standard=" + dumped.strip().removeprefix("builtin.module(").removesuffix(")")
        costs = []
        for pipeline in (standard.replace("peephole,", ""), standard):
            seconds = self.compile_time(name, "--pipeline", pipeline)
            costs.append((seconds, (self.folder / "k.spv").stat().st_size))
        return name, [without / ours for without, ours in zip(*costs, strict=True)]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("table", choices=["gpu", "overheads", "cpu", "peephole"])
    parser.add_argument("kernels", nargs="*", default=list(KERNELS), help="default: all")
    parser.add_argument("--aclspv", type=Path, default=TARGET / "release/aclspv")
    parser.add_argument("--modules", type=Path, default=TARGET / "clspv", help="where clspv's modules are kept")
    parser.add_argument("--small", action="store_true", help="gives `gpu` the interpreter's sizes, for a CPU device")
    options = parser.parse_args()
    options.modules.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory() as folder:
        bench = Bench(options.aclspv, options.modules, Path(folder))
        if options.table == "gpu":
            headings = [
                "aclspv, ms",
                "against clspv",
                "against the vendor's OpenCL",
                "against it, through the platform",
            ]
            rows = (bench.gpu(name, options.small) for name in options.kernels)
            print_table(["kernel", *headings], rows)
        elif options.table == "overheads":
            print_table(["job", "aclspv, µs", "against the vendor's OpenCL"], bench.overheads())
        elif options.table == "cpu":
            headings = ["compile, ms", "against clspv", "interpret, ms", "against Oclgrind"]
            print_table(["kernel", *headings, "`--check`, ms", "against Oclgrind"], map(bench.cpu, options.kernels))
        else:
            headings = ["compile speed, against no `peephole`", "smallness of the module, against no `peephole`"]
            print_table(["kernel", *headings], map(bench.peephole, options.kernels))


if __name__ == "__main__":
    main()
