"""How each benchmark kernel is launched. Its first argument is its output."""

from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
from numpy import float16, float32, float64, int32, uint8, uint32, uint64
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


def source_of(kernel: str) -> Path:
    return Path(__file__).resolve().parent / "kernels" / f"{kernel}.cl"


def noise(count: int, dtype: type[np.generic] = float32) -> NDArray[Any]:
    generator = np.random.default_rng(count)
    if np.issubdtype(dtype, np.floating):
        return generator.random(count).astype(dtype)
    return np.frombuffer(generator.bytes(count * np.dtype(dtype).itemsize), dtype).copy()


def blank(count: int, dtype: type[np.generic] = float32) -> NDArray[Any]:
    return np.zeros(count, dtype)


def line(items: int, *arguments: Argument, group: int = 256) -> Launch:
    return Launch((items,), (group,), list(arguments))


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


def tree_of_boxes(points: int) -> Launch:
    """Each box has two children, which cover 60% of it each. So a point may lie in both, and its walk branches."""
    boxes = [[0.0, 0.0, 1.0, 1.0]]
    parents = 2**15 - 1
    for parent in range(parents):
        axis = ((parent + 1).bit_length() - 1) % 2
        low, high = list(boxes[parent]), list(boxes[parent])
        gap = 0.4 * (high[axis + 2] - low[axis])
        low[axis + 2] -= gap
        high[axis] += gap
        boxes += [low, high]
    nodes = np.zeros((len(boxes), 6), int32)
    nodes[:, :4] = np.array(boxes, float32).view(int32)
    nodes[:parents, 4:] = np.arange(1, len(boxes)).reshape(-1, 2)
    return line(points, blank(points, int32), nodes.ravel(), noise(2 * points), group=128)


def eighths(count: int) -> NDArray[Any]:
    """Halves whose products and sums are exact, in any order."""
    return np.array(noise(count, uint8) % 8 / 8, float16)


def permutation(batches: int) -> Launch:
    sizes, strides = np.array([96, 30, 15, batches], int32), np.array([1, 1440, 96, 43200], int32)
    count = int(sizes.prod())
    return line(count, blank(count), noise(count), np.void(sizes.tobytes()), np.void(strides.tobytes()), group=192)


def attention(queries: int) -> Launch:
    keys, values = noise(32 * 256), noise(32 * 256 + 4)
    return line(queries, blank(32 * queries), noise(32 * queries), keys, values, int32(256), group=128)


def clusters(points: int) -> Launch:
    return line(points, blank(points), blank(points, int32), noise(34 * points), noise(34 * 16), int32(16), int32(34))


def picture(side: int) -> Launch:
    pixels = side * side
    return plane(side, side, blank(3 * pixels, uint8), noise(pixels, uint8), noise(pixels // 2, uint8), int32(side))


# For each kernel: its problem size on the interpreter, that on a GPU, and the launch for a size.
KERNELS: dict[str, tuple[int, int, Callable[[int], Launch]]] = {
    "activations": (2**12, 2**22, lambda n: line(n, blank(n), noise(n), float32(2.2), int32(16))),
    "attention": (128, 2**17, attention),
    "bignum": (2**9, 2**20, lambda n: line(n, blank(n, uint32), noise(n, uint32), int32(32))),
    "bitonic": (2**14, 2**24, lambda n: line(n, blank(2 * n, uint32), noise(2 * n, uint32))),
    "blur": (320, 8192, lambda n: plane(n, n, blank(n * n, uint8), noise(n * n, uint8), int32(n), int32(n))),
    "collatz": (2**13, 2**24, lambda n: line(n, blank(n, uint32), uint32(400))),
    "colours": (384, 8192, picture),
    "convolve": (96, 4096, lambda n: plane(n, n, blank(n * n), noise((n + 9) ** 2), noise(81), int32(n), int32(9))),
    "deposit": (2**15, 2**23, lambda n: line(n, blank(2**22), noise(2 * n), int32(2048))),
    "fft": (2**16, 2**23, lambda n: line(n, blank(8 * n), noise(8 * n), uint32(1024))),
    "halves": (256, 2**14, lambda n: line(32 * n, blank(32 * n), eighths(4096 * n), eighths(4096), int32(4096))),
    "heat": (448, 8192, lambda n: plane(n, n, blank(n * n, float64), noise(n * n, float64), int32(n), float64(0.2))),
    "histogram": (2**18, 2**26, lambda n: line(n // 64, blank(256, uint32), noise(n, uint32), uint32(n))),
    "kmeans": (2**11, 2**20, clusters),
    "lattice": (128, 3072, lambda n: plane(n, n, blank(9 * n * n), noise(9 * n * n), int32(n), float32(1.2))),
    "layernorm": (64, 2**14, lambda n: line(256 * n, blank(4096 * n), noise(4096 * n), noise(4096), int32(4096))),
    "nbody": (768, 2**17, lambda n: line(n, blank(4 * n), noise(4 * n), uint32(n))),
    "options": (2**12, 2**23, lambda n: line(n, blank(n), noise(n), noise(n + 1), float32(0.02), float32(0.3))),
    "particles": (2**17, 2**23, lambda n: line(n, blank(12 * n), noise(12 * n), world())),
    "paths": (2**10, 2**21, lambda n: line(n, blank(n, float64), float64(1e-4), float64(0.01), int32(32))),
    "permute": (6, 1536, permutation),
    "reduce": (2**20, 2**27, lambda n: line(n // 64, blank(n >> 14, uint32), noise(n, uint32), Local(1024), uint32(n))),
    "saxpy": (2**19, 2**26, lambda n: line(n, noise(n), noise(n + 1), float32(2.5), uint32(n - 3))),
    "scan": (2**16, 2**26, lambda n: line(n, blank(n, uint32), noise(n, uint32))),
    "sgemm": (192, 4096, lambda n: plane(n // 4, n // 4, blank(n * n), *[noise(n * n)] * 2, int32(n), tile=(16, 16))),
    "sha256": (2**10, 2**22, lambda n: line(n, blank(n, uint32), noise(n, uint32), uint32(4))),
    "spmv": (2**15, 2**22, banded_matrix),
    "sponge64": (2**8, 2**21, lambda n: line(n, blank(n, uint64), noise(n, uint64), int32(24), group=128)),
    "transpose": (640, 8192, lambda n: plane(n, n // 4, blank(n * n), noise(n * n), int32(n))),
    "treewalk": (2**10, 2**21, tree_of_boxes),
    "triad4": (2**18, 2**24, lambda n: line(n, blank(4 * n), noise(4 * n), noise(4 * n + 4), float32(3))),
}
