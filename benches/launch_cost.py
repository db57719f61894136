"""What a launch from Python costs, beside PyOpenCL on the machine's own OpenCL. It needs both packages installed.

    python benches/launch_cost.py [DEVICE..]      by default, every device

Each figure is the median of many runs, taken in turns with the peer's so that both see the same machine.
"""

import statistics
import sys
from pathlib import Path
from typing import Any

import aclspv
import numpy as np
import pyopencl as cl
from clock import Action, seconds

BUMP = "kernel void bump(global int *x) { x[get_global_id(0)] += 1; }"
SOLVER = (Path(__file__).parent.parent / "examples/solver/solver.cl").read_text()
SIDE, GROUP, TURNS = 64, 128, 15


class Ours:
    def __init__(self, name: str):
        self.device = aclspv.Device(name)
        self.kernels = self.device.load(aclspv.Program(BUMP + SOLVER).build())
        self.finish: Action = self.device.finish

    def buffer(self, array: Any) -> Any:
        return self.device.buffer(array)

    def launcher(self, name: str, size: int, group: int, *args: Any) -> Action:
        kernel = self.kernels[name]
        return lambda: kernel(size, group, *args)


class Peer:
    def __init__(self) -> None:
        self.context = cl.Context(cl.get_platforms()[0].get_devices()[:1])
        self.queue, self.program = cl.CommandQueue(self.context), cl.Program(self.context, BUMP + SOLVER).build()
        self.finish: Action = self.queue.finish

    def buffer(self, array: Any) -> Any:
        return cl.Buffer(self.context, cl.mem_flags.COPY_HOST_PTR, hostbuf=array)

    def launcher(self, name: str, size: int, group: int, *args: Any) -> Action:
        kernel = cl.Kernel(self.program, name)
        # Without the types of its scalars, PyOpenCL takes a slower path.
        kernel.set_scalar_arg_dtypes([arg.dtype if isinstance(arg, np.generic) else None for arg in args])
        return lambda: kernel(self.queue, (size,), (group,), *args)


def jobs(host: Ours | Peer) -> dict[str, tuple[Action, int]]:
    """Each job, with the number that its time is divided by."""

    def then_wait(launches: list[Action]) -> Action:
        def run() -> None:
            for launch in launches:
                launch()
            host.finish()

        return run

    def bump(size: int) -> Action:
        return host.launcher("bump", 64, 64, host.buffer(np.zeros(size // 4, np.int32)))

    size = SIDE * SIDE
    x, residual, direction, applied = (host.buffer(np.ones(size, np.float32)) for _ in range(4))
    sums = host.buffer(np.ones(3, np.float32))
    iteration = [
        host.launcher("apply_stencil", size, GROUP, applied, direction, np.int32(SIDE)),
        host.launcher("dot_product", GROUP, GROUP, sums, np.int32(2), direction, applied, np.int32(size)),
        host.launcher("descend", size, GROUP, x, residual, direction, applied, sums),
        host.launcher("dot_product", GROUP, GROUP, sums, np.int32(1), residual, residual, np.int32(size)),
        host.launcher("turn", size, GROUP, direction, residual, sums),
    ]
    return {
        "launch and wait, 4 KiB bound": (then_wait([bump(4 << 10)]), 1),
        "launch and wait, 64 MiB bound": (then_wait([bump(64 << 20)]), 1),
        "launch in a row, 64 MiB bound": (then_wait([bump(64 << 20)] * 100), 100),
        "solver iteration and wait": (then_wait(iteration), 1),
    }


def main() -> None:
    peer = Peer()
    for name in sys.argv[1:] or [device.name for device in aclspv.devices()]:
        ours = Ours(name)
        print(f"\n{ours.device.info.name}, beside {peer.context.devices[0].platform.name}")
        print("| job | µs | the peer's µs | cost |\n|---|--:|--:|--:|")
        for (job, (own, count)), (other, _) in zip(jobs(ours).items(), jobs(peer).values(), strict=True):
            turns = [[seconds(action, max(2, 20 // count)) for action in (own, other)] for _ in range(TURNS)]
            mine, theirs = (statistics.median(t for turn in turns for t in turn[side]) / count for side in (0, 1))
            print(f"| {job} | {mine * 1e6:.1f} | {theirs * 1e6:.1f} | {mine / theirs:.2f} |")


if __name__ == "__main__":
    main()
