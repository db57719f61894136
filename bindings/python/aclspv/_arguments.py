"""Turns Python values into the bytes that a kernel's parameters take. A mismatch of types is a TypeError."""

import operator
import re
from dataclasses import dataclass
from typing import Any, Literal

import numpy as np
from numpy.typing import NDArray

Record = dict[str, Any]
Addressing = Literal["none", "clamp_to_edge", "clamp", "repeat", "mirrored_repeat"]

_INTEGERS = {"char": "i1", "short": "i2", "int": "i4", "long": "i8"}
_UNSIGNED = {f"u{name}": f"u{code[1]}" for name, code in _INTEGERS.items()}
_SCALARS = _INTEGERS | _UNSIGNED | {"bool": "u1", "half": "f2", "float": "f4", "double": "f8"}
_ADDRESSING_BITS = {"none": 0, "clamp_to_edge": 2, "clamp": 4, "repeat": 6, "mirrored_repeat": 8}
_COORDINATES = {"1d": 1, "1d_buffer": 1, "1d_array": 2, "2d": 2, "2d_array": 3, "3d": 3}
_VALUE_KINDS = ("push_constant", "uniform_value")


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


def dtype_of(name: str, structs: list[Record]) -> np.dtype[Any] | None:
    """The dtype with the layout of a C type. A vector is a subarray, and one of three lanes has a fourth."""
    if (vector := re.fullmatch(r"([a-z]+)(2|3|4|8|16)?", name)) and vector[1] in _SCALARS:
        lanes = (4 if vector[2] == "3" else int(vector[2]),) if vector[2] else ()
        return np.dtype((_SCALARS[vector[1]], lanes))
    layout = next((each for each in structs if name in (each["name"], each["name"].split()[-1])), None)
    if layout is None:
        return None

    def field(member: Record) -> tuple[np.dtype[Any], int]:
        element = dtype_of(member["type"], structs)
        if element is None:
            return np.dtype((np.void, member["size"])), member["offset"]
        return np.dtype((element.base, (member["count"],) * bool(member["count"]) + element.shape)), member["offset"]

    fields = {member["name"] or f"_at{member['offset']}": field(member) for member in layout["members"]}
    formats, offsets = [each for each, _ in fields.values()], [offset for _, offset in fields.values()]
    return np.dtype({"names": list(fields), "formats": formats, "offsets": offsets, "itemsize": layout["size"]})


def pack(value: object, parameter: Record, structs: list[Record]) -> Packed:
    if value is None or isinstance(value, LocalMemory | Sampler):
        return value
    if "shape" in parameter:
        return _image(value, parameter)
    dtype = dtype_of(parameter["type"], structs)
    if parameter["kind"] in _VALUE_KINDS:
        return Data(_bytes_of(by_value(value, parameter["type"], dtype)))
    if parameter["kind"] == "workgroup":
        raise TypeError("it takes a LocalMemory")
    return Data(_buffer(value, parameter, dtype))


def by_value(value: Any, type_name: str, dtype: np.dtype[Any] | None) -> NDArray[Any]:
    """A Python number takes the parameter's type. One number fills a vector, and a tuple or a record a struct."""
    if dtype is None:
        raise TypeError(f"it takes a {type_name}")
    stored = np.zeros(1, dtype)
    if dtype.names is not None:
        stored[0] = value
        return stored
    lanes = [_number(lane, dtype.base) for lane in np.asarray(value, object).ravel()]
    if len(lanes) == 3 and type_name.endswith("3"):
        lanes.append(0)
    stored[0] = lanes[0] if len(lanes) == 1 else lanes
    return stored


def _number(value: Any, dtype: np.dtype[Any]) -> float | int:
    if dtype.kind == "f":
        return float(value)
    if not np.iinfo(dtype).min <= (number := operator.index(value)) <= np.iinfo(dtype).max:
        raise ValueError(f"{number} does not fit a {dtype}")
    return number


def _bytes_of(array: NDArray[Any]) -> NDArray[np.uint8]:
    return np.frombuffer(array.reshape(-1).data if array.size else b"", np.uint8)


def _in_place(value: object, is_written: bool) -> NDArray[Any]:
    """The array itself, or a copy of one that is only read and not contiguous."""
    if not isinstance(value, np.ndarray) or value.dtype.hasobject:
        raise TypeError(f"it takes a NumPy array of numbers or records, not a {type(value).__name__}")
    if is_written and not (value.flags.c_contiguous and value.flags.writeable):
        raise ValueError("the kernel may write it, so the array must be writable and C-contiguous")
    return np.ascontiguousarray(value)


def _buffer(value: object, parameter: Record, dtype: np.dtype[Any] | None) -> NDArray[np.uint8]:
    array = _in_place(value, not parameter["read_only"] and parameter["kind"] != "uniform_buffer")
    if dtype is not None:
        # Records are taken for any type of their size, such as PyOpenCL's vectors.
        is_record = array.dtype.names is not None and array.dtype.itemsize == dtype.itemsize
        if not is_record and array.dtype != dtype.base:
            raise TypeError(f"it points to {parameter['type']}, but the array holds {array.dtype}")
        if parameter["type"].endswith("3") and not is_record and array.ndim > 1 and array.shape[-1] == 3:
            raise TypeError(f"a {parameter['type']} takes the room of 4 lanes, so the last axis must be 4")
    return _bytes_of(array)


def _image(value: object, parameter: Record) -> Texels:
    array = _in_place(value.array if isinstance(value, Image) else value, parameter["kind"] == "storage_image")
    normalized = value.normalized if isinstance(value, Image) else array.dtype in (np.uint8, np.uint16)
    coordinates = _COORDINATES[parameter["shape"]]
    if array.ndim - coordinates not in (0, 1):
        raise ValueError(f"it takes an array of {coordinates} axes, or one more for channels, not of {array.ndim}")
    size = (*reversed(array.shape[:coordinates]), 1, 1)[:3]
    channels = array.shape[-1] if array.ndim > coordinates else 1
    return Texels(_bytes_of(array), size, channels, "normalized " * normalized + str(array.dtype))
