"""Solves Poisson's equation by conjugate gradients. Its vectors stay on the device from the first launch to the last.

python solve.py [DEVICE]
"""

import sys
from pathlib import Path

import aclspv
import numpy as np
from numpy.typing import NDArray

NEW_NORM, CURVATURE = 1, 2
GROUP = 128
# Reading the residual's norm waits for the device, so it is done only this often.
CHECK_INTERVAL = 10


def solve(device: aclspv.Device, load: NDArray[np.float32], tolerance: float) -> tuple[NDArray[np.float32], int]:
    """The solution on a square grid, and the iterations that it took."""
    kernels = device.load(aclspv.Program(Path(__file__).with_name("solver.cl").read_text()).build())
    side, size = len(load), load.size
    x, applied, sums = (device.zeros(shape, np.float32) for shape in (load.shape, load.shape, 3))
    residual, direction = device.buffer(load), device.buffer(load)

    kernels.dot_product(GROUP, None, sums, NEW_NORM, residual, residual, size)
    goal = tolerance**2 * sums.get()[NEW_NORM]
    for iteration in range(1, size + 1):
        kernels.apply_stencil(size, None, applied, direction, side)
        kernels.dot_product(GROUP, None, sums, CURVATURE, direction, applied, size)
        kernels.descend(size, None, x, residual, direction, applied, sums)
        kernels.dot_product(GROUP, None, sums, NEW_NORM, residual, residual, size)
        kernels.turn(size, None, direction, residual, sums)
        if iteration % CHECK_INTERVAL == 0 and sums.get()[NEW_NORM] <= goal:
            break
    return x.get(), iteration


def main() -> None:
    device = aclspv.Device(sys.argv[1] if len(sys.argv) > 1 else None)
    wanted = np.random.default_rng(0).uniform(-1, 1, (64, 64)).astype(np.float32)
    padded = np.pad(wanted, 1)
    load = 4 * wanted - padded[:-2, 1:-1] - padded[2:, 1:-1] - padded[1:-1, :-2] - padded[1:-1, 2:]
    found, iterations = solve(device, load, 1e-6)
    error = np.abs(found - wanted).max()
    print(f"{device.info.name}: {iterations} iterations, greatest error {error:.1e}")
    sys.exit(0 if error < 1e-3 else 1)


if __name__ == "__main__":
    main()
