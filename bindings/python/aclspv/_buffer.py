"""Arrays that stay in a device's memory."""

import math
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import ArrayLike, DTypeLike, NDArray

from . import _native
from ._arguments import bytes_of
from ._event import Event

if TYPE_CHECKING:
    from ._device import Device

# DLPack's name for the host's memory.
_HOST = (1, 0)


def check_plain(dtype: np.dtype[Any]) -> None:
    if dtype.hasobject or not dtype.isnative:
        raise TypeError(f"a buffer holds numbers or records in the machine's byte order, not {dtype}")


def contiguous(data: Any) -> NDArray[Any]:
    is_foreign = hasattr(data, "__dlpack__") and not isinstance(data, np.ndarray | Buffer)
    array = np.asarray(np.from_dlpack(data) if is_foreign else data, order="C")
    check_plain(array.dtype)
    return array


class Buffer:
    """An array in a device's memory. `Device.buffer` and `Device.zeros` make one."""

    __slots__ = ("_bytes", "device", "dtype", "shape")

    def __init__(self, device: "Device", memory: _native.Buffer, shape: tuple[int, ...], dtype: np.dtype[Any]):
        self.device, self._bytes, self.shape, self.dtype = device, memory, shape, dtype

    def get(self) -> NDArray[Any]:
        """Waits for the device, and gives a copy."""
        array = np.empty(self.shape, self.dtype)
        self.device._wait()
        self._bytes.read(bytes_of(array))
        return array

    def set(self, data: ArrayLike) -> None:
        """Waits for the device, and copies in an array of the same shape and dtype."""
        array = contiguous(data)
        self._check_like(array)
        self.device._wait()
        self._bytes.write(bytes_of(array))

    def fill(self, value: Any) -> Event:
        """Sets every item. It does not wait."""
        return Event(self.device, self._bytes.fill(np.array(value, self.dtype).tobytes()))

    def copy_from(self, source: "Buffer") -> Event:
        """Copies in another buffer of this device, of the same shape and dtype. It does not wait."""
        self._check_like(source)
        return Event(self.device, self._bytes.copy_from(source._bytes))

    def _check_like(self, other: "Buffer | NDArray[Any]") -> None:
        if other.dtype != self.dtype:
            raise TypeError(f"the buffer holds {self.dtype}, not {other.dtype}")
        if other.shape != self.shape:
            raise ValueError(f"the buffer has the shape {self.shape}, not {other.shape}")

    def __len__(self) -> int:
        if not self.shape:
            raise TypeError("a buffer with no axes has no length")
        return self.shape[0]

    def __getitem__(self, rows: slice) -> "Buffer":
        """Some of its first axis, with no copy. A kernel takes one that starts at a multiple of 256 bytes."""
        if not isinstance(rows, slice) or rows.step not in (None, 1):
            raise TypeError("a buffer takes only a slice of its first axis, with no step: get() gives its items")
        taken, size = range(len(self))[rows], math.prod(self.shape[1:]) * self.dtype.itemsize
        memory = self._bytes.slice(taken.start * size, (taken.start + len(taken)) * size)
        return Buffer(self.device, memory, (len(taken), *self.shape[1:]), self.dtype)

    def __array__(self, dtype: DTypeLike | None = None, copy: bool | None = None) -> NDArray[Any]:
        """A copy, unless `copy` is False."""
        array = self._in_place() if copy is False else self.get()
        if array is None or (copy is False and dtype is not None and np.dtype(dtype) != self.dtype):
            raise ValueError("the buffer cannot be an array without a copy")
        return array if dtype is None else array.astype(dtype, copy=False)

    def __dlpack__(self, **options: Any) -> Any:
        """Waits for the device. Where the host sees the buffer's memory it is shared, and elsewhere copied."""
        array = self._in_place()
        if array is None and options.get("copy") is False:
            raise BufferError("the host does not see this device's memory, so the buffer must be copied")
        return (self.get() if array is None else array).__dlpack__(**options)

    def __dlpack_device__(self) -> tuple[int, int]:
        return _HOST

    def _in_place(self) -> NDArray[Any] | None:
        address = self._bytes.address()
        if address is None:
            return None
        self.device._wait()
        shared = np.asarray(_Mapping(self._bytes, address, math.prod(self.shape) * self.dtype.itemsize))
        return shared.view(self.dtype).reshape(self.shape)

    def __repr__(self) -> str:
        return f"<aclspv.Buffer {self.shape} {self.dtype} on {self.device.info.name!r}>"


class _Mapping:
    """A buffer's bytes as NumPy takes them. The array keeps this alive, and so the memory."""

    def __init__(self, memory: _native.Buffer, address: int, size: int):
        self._memory = memory
        self.__array_interface__ = {"version": 3, "typestr": "|u1", "shape": (size,), "data": (address, False)}
