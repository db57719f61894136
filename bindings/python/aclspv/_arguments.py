"""Turns Python values into the bytes that a kernel's parameters take. A mismatch of types is a TypeError."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any, Literal

import numpy as np
from numpy.typing import NDArray

from ._types import CType, Record

Addressing = Literal["none", "clamp_to_edge", "clamp", "repeat", "mirrored_repeat"]

_ADDRESSING_BITS = {"none": 0, "clamp_to_edge": 2, "clamp": 4, "repeat": 6, "mirrored_repeat": 8}
_COORDINATES = {"1d": 1, "1d_buffer": 1, "1d_array": 2, "2d": 2, "2d_array": 3, "3d": 3}
VALUE_KINDS = ("push_constant", "uniform_value")


@dataclass(frozen=True)
class LocalMemory:
    """The size in bytes of a `__local` pointer argument."""

    size: int


@dataclass(frozen=True)
class Image:
    """An array as an image: its axes are ([depth or layer,] [y,] x [, channel]).

    With `normalized`, 8- and 16-bit integers are seen as floats from 0 or -1 to 1.
    A bare array is an image too, and is normalized if its type is uint8 or uint16.
    """

    array: NDArray[Any]
    normalized: bool = False


@dataclass(frozen=True)
class Sampler:
    """A `sampler_t` argument."""

    normalized_coords: bool = False
    addressing_mode: Addressing = "clamp_to_edge"
    filter_mode: Literal["nearest", "linear"] = "nearest"

    @property
    def bits(self) -> int:
        """Its CLK_ constants, or-ed together."""
        filter_bits = {"nearest": 0x10, "linear": 0x20}[self.filter_mode]
        return self.normalized_coords | _ADDRESSING_BITS[self.addressing_mode] | filter_bits


@dataclass(frozen=True)
class Data:
    data: NDArray[np.uint8]


@dataclass(frozen=True)
class Texels(Data):
    size: tuple[int, ...]
    channels: int
    channel_type: str


Packed = Data | LocalMemory | Sampler | None


Size = int | Sequence[int]
Sizes = tuple[Sequence[int], Sequence[int] | None, Sequence[int]]


def sizes(global_size: Size, local_size: Size | None, global_offset: Size) -> Sizes:
    return _axes(global_size), None if local_size is None else _axes(local_size), _axes(global_offset)


def _axes(size: Size) -> Sequence[int]:
    if isinstance(size, int):
        return (size,)
    listed: Sequence[int] = size if isinstance(size, tuple) else np.atleast_1d(size).tolist()
    return listed


def constants(record: Record, specs: Mapping[int | str, float] | None) -> list[tuple[int, int]]:
    """The id and the bits of each specialisation constant."""
    return [_constant(record, name, value) for name, value in specs.items()] if specs else []


def _constant(record: Record, name: int | str, value: float) -> tuple[int, int]:
    for known in record["spec_constants"]:
        if name in (known["id"], known["name"]) and (ctype := CType.of(known, [])):
            return known["id"], int.from_bytes(ctype.store(value).tobytes(), "little")
    raise KeyError(f"the source names no specialisation constant {name!r}")


def check_count(kernel: str, parameters: Sequence[Record], args: Sequence[object]) -> None:
    if len(args) != len(parameters):
        names = ", ".join(parameter["name"] for parameter in parameters)
        raise TypeError(f"{kernel} takes {len(parameters)} arguments ({names}), not {len(args)}")


def named_error(error: Exception, kernel: str, parameter: Record) -> Exception:
    return type(error)(f"argument '{parameter['name']}' of {kernel}: {error}")


def pack(value: object, parameter: Record, structs: list[Record]) -> Packed:
    if value is None or isinstance(value, LocalMemory | Sampler):
        return value
    if "shape" in parameter:
        return _image(value, parameter)
    ctype = CType.of(parameter, structs)
    if parameter["kind"] in VALUE_KINDS:
        if ctype is None:
            raise TypeError(f"it takes a {parameter['type']}")
        return Data(bytes_of(ctype.store(value)))
    if parameter["kind"] == "workgroup":
        raise TypeError("it takes a LocalMemory")
    array = _in_place(value, not parameter["read_only"] and parameter["kind"] != "uniform_buffer")
    check_elements(array.dtype, array.shape, ctype)
    return Data(bytes_of(array))


def check_elements(dtype: np.dtype[Any], shape: tuple[int, ...], ctype: CType | None) -> None:
    """A buffer is used where it lies and never converted, so its items must be what the parameter points to."""
    if ctype is None:
        if not dtype.isnative:
            raise TypeError(f"the array holds {dtype}, whose byte order is not the device's")
    elif dtype.names is None and dtype.kind != "c":
        if not ctype.takes_numbers(dtype):
            raise TypeError(f"it points to {ctype.name}, but the array holds {dtype}")
        if ctype.lanes == 3 and len(shape) > 1 and shape[-1] == 3:
            raise TypeError(f"a {ctype.name} takes the room of 4 lanes, so the last axis must be 4")
    else:
        try:
            ctype.check_layout(dtype)
            if dtype.itemsize != ctype.dtype.itemsize:
                raise TypeError(f"it has {dtype.itemsize} bytes, and a {ctype.name} has {ctype.dtype.itemsize}")
        except TypeError as error:
            hint = f"program.dtype({ctype.name!r}) has the kernel's layout"
            raise TypeError(f"it points to {ctype.name}, which an item of the array is not: {error}; {hint}") from None


def bytes_of(array: NDArray[Any]) -> NDArray[np.uint8]:
    """Python's buffers cannot describe a union, so the view as bytes comes first."""
    return array.reshape(-1).view(np.uint8) if array.nbytes else np.frombuffer(b"", np.uint8)


def _in_place(value: object, is_written: bool) -> NDArray[Any]:
    """The array itself, or a copy of one that is only read and not contiguous."""
    if not isinstance(value, np.ndarray) or value.dtype.hasobject:
        raise TypeError(f"it takes a NumPy array of numbers or records, not a {type(value).__name__}")
    if is_written and not (value.flags.c_contiguous and value.flags.writeable):
        raise ValueError("the kernel may write it, so the array must be writable and C-contiguous")
    return np.ascontiguousarray(value)


def _image(value: object, parameter: Record) -> Texels:
    array = _in_place(value.array if isinstance(value, Image) else value, parameter["kind"] == "storage_image")
    normalized = value.normalized if isinstance(value, Image) else array.dtype in (np.uint8, np.uint16)
    coordinates = _COORDINATES[parameter["shape"]]
    if array.ndim - coordinates not in (0, 1):
        raise ValueError(f"it takes an array of {coordinates} axes, or one more for channels, not of {array.ndim}")
    size = (*reversed(array.shape[:coordinates]), 1, 1)[:3]
    channels = array.shape[-1] if array.ndim > coordinates else 1
    return Texels(bytes_of(array), size, channels, "normalized " * normalized + str(array.dtype))
