"""Devices that keep their buffers, and run kernels in order without making the caller wait."""

import math
import weakref
from dataclasses import dataclass
from typing import TYPE_CHECKING, Literal

import numpy as np
from numpy.typing import ArrayLike, DTypeLike

from . import _native
from ._arguments import Size, bytes_of
from ._buffer import Buffer, check_plain, contiguous
from ._diagnostics import tell
from ._kernels import DeviceProgram

if TYPE_CHECKING:
    from . import Program


@dataclass(frozen=True)
class DeviceInfo:
    """One entry of `devices()`."""

    name: str
    kind: str
    features: list[str]
    max_buffer_size: int
    max_group_size: int


def devices() -> list[DeviceInfo]:
    """Each Vulkan device, GPUs first, and then the interpreter."""
    return [DeviceInfo(*fields) for fields in _native.devices()]


class Device:
    """An open device with one queue. Its commands run in the order in which they were given."""

    def __init__(
        self,
        name: str | int | None = None,
        *,
        check: bool = False,
        stage: Literal["cl", "ssa", "spirv"] | None = None,
        max_steps: int | None = None,
    ):
        """`name` is "interp", a part of a device's name, or an index into `devices()`.

        By default it is the one that ACLSPV_DEVICE names, or else the best. The other options are the interpreter's.
        """
        if not check and stage is None and max_steps is None:
            self._backend = _native.Backend.named(None if name is None else str(name))
        elif name in (None, "interp"):
            self._backend = _native.Backend.interpreter(check, stage, max_steps)
        else:
            raise ValueError("check, stage and max_steps are for the device 'interp'")
        self._native = _native.Device(self._backend)
        self.info = DeviceInfo(*self._native.describe())
        weakref.finalize(self, _close, self._native)

    def load(self, program: "Program") -> DeviceProgram:
        """The kernels of a built program, ready to take this device's buffers."""
        return DeviceProgram(self, program._on(self._backend), program._record)

    def buffer(self, data: ArrayLike) -> Buffer:
        """A new buffer with a copy of a NumPy array, or of anything that offers DLPack in the host's memory."""
        array = contiguous(data)
        self._wait()
        return Buffer(self, self._native.buffer(bytes_of(array)), array.shape, array.dtype)

    def zeros(self, shape: Size, dtype: DTypeLike) -> Buffer:
        """A new buffer of zeros. `program.dtype(name)` gives the dtype of a vector or a struct."""
        item = np.empty(0, dtype)
        axes = (*np.broadcast_shapes(shape), *item.shape[1:])
        check_plain(item.dtype)
        return Buffer(self, self._native.zeros(math.prod(axes) * item.itemsize), axes, item.dtype)

    def finish(self) -> None:
        """Waits for all commands, shows what they printed, and raises the `Error` of any that failed."""
        self._wait()

    def _wait(self, event: _native.Event | None = None) -> None:
        if untold := self._native.wait(event):
            tell(*untold)

    def __repr__(self) -> str:
        return f"<aclspv.Device {self.info.name!r}>"


def _close(device: _native.Device) -> None:
    """Lets a device finish before it goes, or before Python exits, unless the user has asked to stop."""
    if not device.was_interrupted() and (untold := device.wait(None)):
        tell(*untold)
