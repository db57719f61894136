"""Times one job on the first OpenCL device that this process sees, a GPU if there is one, and prints JSON.

`compare.py` starts it once for each platform. Its arguments are a kernel's name, a size, a number of runs and a file
for the output, or none for the cost of launches and copies.
"""

import json
import statistics
import sys
from pathlib import Path
from typing import Any

import numpy as np
import pyopencl as cl
from clock import median_time
from launches import KERNELS, Launch, Local, blank, line, source_of

LAUNCHES_IN_A_ROW = 20


class Bound:
    """A kernel whose arguments are on the device."""

    def __init__(self, source: str, launch: Launch):
        devices = [device for platform in cl.get_platforms() for device in platform.get_devices()]
        context = cl.Context([max(devices, key=lambda device: device.type & cl.device_type.GPU)])
        self.queue = cl.CommandQueue(context, properties=cl.command_queue_properties.PROFILING_ENABLE)
        self.kernel, self.launch = cl.Program(context, source).build().all_kernels()[0], launch
        self.arguments: list[Any] = []
        for argument in launch.arguments:
            if isinstance(argument, np.ndarray):
                self.arguments.append(cl.Buffer(context, cl.mem_flags.COPY_HOST_PTR, hostbuf=argument))
            else:
                self.arguments.append(cl.LocalMemory(argument.size) if isinstance(argument, Local) else argument)
        self.kernel.set_args(*self.arguments)

    def run(self, times: int) -> float:
        """Launches it so often and waits. Gives the last launch's time by the device's clock."""
        for _ in range(times):
            event = cl.enqueue_nd_range_kernel(self.queue, self.kernel, self.launch.global_size, self.launch.local_size)
        self.queue.finish()
        return float(event.profile.end - event.profile.start) / 1e9


def kernel_times(name: str, size: int, runs: int, output: Path) -> dict[str, float]:
    launch = KERNELS[name][2](size)
    bound, result = Bound(source_of(name).read_text(), launch), np.empty_like(launch.arguments[0])
    first = bound.run(1)
    cl.enqueue_copy(bound.queue, result, bound.arguments[0])
    result.tofile(output)
    if runs == 1:
        return {"device": first}
    by_device = statistics.median(bound.run(1) for _ in range(runs))
    return {"device": by_device, "host": median_time(lambda: bound.run(LAUNCHES_IN_A_ROW), 5) / LAUNCHES_IN_A_ROW}


def overheads() -> dict[str, float]:
    data = blank(16 << 20, np.int32)
    bound = Bound("kernel void bump(global int *x) { x[get_global_id(0)] += 1; }", line(64, data, group=64))
    queue, buffer = bound.queue, bound.arguments[0]
    return {
        "launch a tiny kernel, and wait": median_time(lambda: bound.run(1), 300),
        "one of 1,000 launches in a row": median_time(lambda: bound.run(1000), 5) / 1000,
        "read 64 MiB": median_time(lambda: cl.enqueue_copy(queue, data, buffer), 9),
        "write 64 MiB": median_time(lambda: (cl.enqueue_copy(queue, buffer, data), bound.run(1)), 9),
    }


if __name__ == "__main__":
    match sys.argv[1:]:
        case [name, size, runs, output]:
            print(json.dumps(kernel_times(name, int(size), int(runs), Path(output))))
        case _:
            print(json.dumps(overheads()))
