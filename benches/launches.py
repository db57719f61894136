"""How each benchmark kernel is launched. Its first argument is its output."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy import float32, float64, int32, uint8, uint32
from numpy.typing import NDArray


@dataclass
class Local:
    size: int


Argument = NDArray[Any] | np.generic | Local


@dataclass
class Launch:
    global_size: tuple[int, ...]
    local_size: tuple[int, ...]
    arguments: list[Argument]


def noise(count: int, dtype: type[np.generic] = float32) -> NDArray[Any]:
    generator = np.random.default_rng(count)
    if np.issubdtype(dtype, np.floating):
        return generator.random(count).astype(dtype)
    return np.frombuffer(generator.bytes(count * np.dtype(dtype).itemsize), dtype).copy()


def blank(count: int, dtype: type[np.generic] = float32) -> NDArray[Any]:
    return np.zeros(count, dtype)


def line(items: int, *arguments: Argument) -> Launch:
    return Launch((items,), (256,), list(arguments))


def plane(width: int, height: int, *arguments: Argument, tile: tuple[int, int] = (32, 8)) -> Launch:
    return Launch((width, height), tile, list(arguments))


def banded_matrix(rows: int) -> Launch:
    lengths = 4 + noise(rows, uint32) % 25
    starts = np.append(0, lengths.cumsum()).astype(uint32)
    entries = int(starts[-1])
    columns = (np.arange(rows, dtype=uint32).repeat(lengths) + noise(entries, uint32) % 512) % rows
    return line(rows, blank(rows), starts, columns, noise(entries), noise(rows))


def world() -> np.generic:
    """A struct that is passed by value: gravity, the time step and the floor."""
    return np.void(np.array([0, -9.8, 0, 0, 0.01, 0.25, 0, 0], float32).tobytes())


# For each kernel: its problem size on the interpreter, that on a GPU, and the launch for a size.
KERNELS: dict[str, tuple[int, int, Callable[[int], Launch]]] = {
    "blur": (320, 8192, lambda n: plane(n, n, blank(n * n, uint8), noise(n * n, uint8), int32(n), int32(n))),
    "collatz": (2**13, 2**24, lambda n: line(n, blank(n, uint32), uint32(400))),
    "convolve": (96, 4096, lambda n: plane(n, n, blank(n * n), noise((n + 9) ** 2), noise(81), int32(n), int32(9))),
    "fft": (2**16, 2**23, lambda n: line(n, blank(8 * n), noise(8 * n), uint32(1024))),
    "heat": (448, 8192, lambda n: plane(n, n, blank(n * n, float64), noise(n * n, float64), int32(n), float64(0.2))),
    "histogram": (2**18, 2**26, lambda n: line(n // 64, blank(256, uint32), noise(n, uint32), uint32(n))),
    "nbody": (768, 2**17, lambda n: line(n, blank(4 * n), noise(4 * n), uint32(n))),
    "options": (2**12, 2**23, lambda n: line(n, blank(n), noise(n), noise(n + 1), float32(0.02), float32(0.3))),
    "particles": (2**17, 2**23, lambda n: line(n, blank(12 * n), noise(12 * n), world())),
    "reduce": (2**20, 2**27, lambda n: line(n // 64, blank(n >> 14, uint32), noise(n, uint32), Local(1024), uint32(n))),
    "saxpy": (2**19, 2**26, lambda n: line(n, noise(n), noise(n + 1), float32(2.5), uint32(n - 3))),
    "scan": (2**16, 2**26, lambda n: line(n, blank(n, uint32), noise(n, uint32))),
    "sgemm": (192, 4096, lambda n: plane(n // 4, n // 4, blank(n * n), *[noise(n * n)] * 2, int32(n), tile=(16, 16))),
    "sha256": (2**10, 2**22, lambda n: line(n, blank(n, uint32), noise(n, uint32), uint32(4))),
    "spmv": (2**15, 2**22, banded_matrix),
    "transpose": (640, 8192, lambda n: plane(n, n // 4, blank(n * n), noise(n * n), int32(n))),
    "triad4": (2**18, 2**24, lambda n: line(n, blank(4 * n), noise(4 * n), noise(4 * n + 4), float32(3))),
}
