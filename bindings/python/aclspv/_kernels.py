"""A program's kernels on one device, which take its buffers."""

import struct
from collections.abc import Callable, Mapping
from typing import TYPE_CHECKING, Any

import numpy as np

from . import _native
from ._arguments import (
    VALUE_KINDS,
    Data,
    LocalMemory,
    Sampler,
    Size,
    check_count,
    check_elements,
    constants,
    named_error,
    pack,
    sizes,
)
from ._buffer import Buffer
from ._event import Event
from ._types import CType, Record

if TYPE_CHECKING:
    from ._device import Device

Given = _native.Buffer | bytes | LocalMemory | Sampler | None

# The `struct` module's code for each type of scalar, by NumPy's kind and size.
_SCALAR_CODES = dict(zip(("i1", "u1", "i2", "u2", "i4", "u4", "i8", "u8", "f4", "f8"), "bBhHiIqQfd", strict=True))


class DeviceProgram:
    """A program on one device. Its kernels are its attributes, and its items."""

    def __init__(self, device: "Device", program: _native.Program, record: Record):
        self.__device, self.__program, self.__record = device, program, record

    def __getitem__(self, name: str) -> "DeviceKernel":
        kernels = {kernel["name"]: kernel for kernel in self.__record["kernels"]}
        if name not in kernels:
            raise KeyError(f"there is no kernel '{name}'; the kernels are: {', '.join(kernels)}")
        return DeviceKernel(self.__device, self.__program, self.__record, kernels[name])

    def __getattr__(self, name: str) -> "DeviceKernel":
        if name.startswith("_DeviceProgram"):
            raise AttributeError(name)
        try:
            kernel = vars(self)[name] = self[name]
        except KeyError as error:
            raise AttributeError(error.args[0]) from None
        return kernel


class DeviceKernel:
    """One kernel on one device."""

    def __init__(self, device: "Device", program: _native.Program, record: Record, kernel: Record):
        self._device, self._program, self._record, self._parameters = device, program, record, kernel["args"]
        self._converters = [_converter(parameter, record["structs"]) for parameter in self._parameters]
        self.function_name: str = kernel["name"]

    def __call__(
        self,
        global_size: Size,
        local_size: Size | None,
        *args: object,
        global_offset: Size = (),
        specs: Mapping[int | str, float] | None = None,
    ) -> Event:
        """Adds a launch to the device's queue, and returns at once. A pointer takes a `Buffer`, or None."""
        check_count(self.function_name, self._parameters, args)
        given: list[Given] = []
        try:
            for convert, value in zip(self._converters, args, strict=True):
                given.append(convert(value))
        except (TypeError, ValueError) as error:
            raise named_error(error, self.function_name, self._parameters[len(given)]) from None
        grid, values = sizes(global_size, local_size, global_offset), constants(self._record, specs)
        return Event(self._device, self._device._native.submit(self._program, self.function_name, grid, given, values))


def _converter(parameter: Record, structs: list[Record]) -> Callable[[Any], Given]:
    """Turns values into one parameter's argument. What does not depend on the value is worked out here, once."""
    ctype = CType.of(parameter, structs)
    fitting: set[tuple[np.dtype[Any], bool]] = set()

    def pointer(value: Any) -> Given:
        if not isinstance(value, Buffer):
            if value is None or isinstance(value, LocalMemory):
                return value
            raise TypeError(f"it takes a Buffer, not a {type(value).__name__}: Device.buffer makes one")
        layout = (value.dtype, len(value.shape) > 1 and value.shape[-1] == 3)
        if layout not in fitting:
            check_elements(value.dtype, value.shape, ctype)
            fitting.add(layout)
        return value._bytes

    def anything(value: Any) -> Given:
        packed = pack(value, parameter, structs)
        return packed.data.tobytes() if isinstance(packed, Data) else packed

    def image(_: Any) -> Given:
        raise TypeError("images do not stay on a device: call the program's own kernel with an array")

    if "shape" in parameter:
        return image
    if parameter["kind"] not in (*VALUE_KINDS, "workgroup", "sampler"):
        return pointer
    code = _SCALAR_CODES.get(f"{ctype.dtype.kind}{ctype.dtype.itemsize}") if ctype and ctype.name != "bool" else None
    if ctype is None or code is None or parameter["kind"] == "workgroup":
        return anything
    pack_scalar, plain = struct.Struct(f"={code}").pack, (float if code in "fd" else int, ctype.dtype.type)

    def scalar(value: Any) -> Given:
        try:
            return pack_scalar(value) if type(value) in plain else anything(value)
        except (struct.error, OverflowError):
            return anything(value)

    return scalar
