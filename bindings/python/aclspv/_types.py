"""C's types as the reflection record describes them, and how NumPy's arrays and Python's values fit them."""

import math
import operator
import re
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

Record = dict[str, Any]

_KINDS = {"signed": "i", "unsigned": "u", "float": "f"}
_INTEGERS = {"char": "i1", "short": "i2", "int": "i4", "long": "i8"}
_UNSIGNED = {f"u{name}": f"u{code[1]}" for name, code in _INTEGERS.items()}
_SCALARS = _INTEGERS | _UNSIGNED | {"bool": "u1", "half": "f2", "float": "f4", "double": "f8"}


@dataclass(frozen=True)
class Member:
    name: str
    offset: int
    type: "CType"

    def overlaps(self, other: "Member") -> bool:
        end, other_end = self.offset + self.type.dtype.itemsize, other.offset + other.type.dtype.itemsize
        return self.offset < other_end and other.offset < end


@dataclass(frozen=True)
class CType:
    """A number, a vector or a struct, or an array of them. Of any other type only the size is known."""

    name: str
    dtype: np.dtype[Any]
    lanes: int = 1
    members: tuple[Member, ...] = ()

    @staticmethod
    def of(described: Record, structs: list[Record]) -> "CType | None":
        """The type of an argument or a constant, or the element type of a member."""
        match described.get("data_type"):
            case {"kind": "bool"}:
                return CType("bool", np.dtype(np.uint8))
            case {"kind": "struct", "index": index}:
                return CType._of_struct(structs[index], structs)
            case {"class": number_class, "size": size, "lanes": lanes}:
                return CType._of_numbers(described["type"], f"{_KINDS[number_class]}{size}", lanes)
        return None

    @staticmethod
    def named(name: str, structs: list[Record]) -> "CType | None":
        """The type that a user names."""
        if (vector := re.fullmatch(r"([a-z]+)(2|3|4|8|16)?", name)) and vector[1] in _SCALARS:
            return CType._of_numbers(name, _SCALARS[vector[1]], int(vector[2] or 1))
        layout = next((each for each in structs if name in (each["name"], each["name"].split()[-1])), None)
        return CType._of_struct(layout, structs) if layout else None

    @staticmethod
    def _of_numbers(name: str, scalar: str, lanes: int) -> "CType":
        """A vector is a subarray, and one of three lanes has a fourth."""
        return CType(name, np.dtype((scalar, {1: (), 3: (4,)}.get(lanes, (lanes,)))), lanes)

    @staticmethod
    def _of_struct(layout: Record, structs: list[Record]) -> "CType":
        def member(described: Record) -> Member:
            ctype = CType.of(described, structs)
            if ctype is None:
                ctype = CType(described["type"], np.dtype((np.void, described["size"])))
            elif described["count"] is not None:
                dtype = np.dtype((ctype.dtype.base, (described["count"], *ctype.dtype.shape)))
                ctype = CType(f"{ctype.name}[{described['count']}]", dtype, ctype.lanes, ctype.members)
            return Member(described["name"] or f"_at{described['offset']}", described["offset"], ctype)

        members = {each.name: each for each in map(member, layout["members"])}
        formats, offsets = [each.type.dtype for each in members.values()], [each.offset for each in members.values()]
        dtype = np.dtype({"names": list(members), "formats": formats, "offsets": offsets, "itemsize": layout["size"]})
        return CType(layout["name"], dtype, members=tuple(members.values()))

    def check_layout(self, given: np.dtype[Any]) -> None:
        """Raises a TypeError that says why, unless the kernel would read from `given` the values that NumPy does."""
        wanted = self.dtype
        is_opaque = any(dtype.base.kind == "V" and dtype.base.names is None for dtype in (given, wanted))
        is_text = given.base.kind == "S" and wanted.base.itemsize == 1
        # The fourth lane of a lone vector may be left to the padding after it.
        sizes = (wanted.itemsize, wanted.itemsize // 4 * 3) if wanted.shape == (4,) and self.lanes == 3 else None
        if self.members and given.base.names is not None:
            self._check_fields(given.base)
        elif not (is_opaque or is_text or self.takes_numbers(_scalar_of(given))):
            raise TypeError(f"it holds {given}, not {self.name}")
        if given.itemsize not in (sizes or (wanted.itemsize,)):
            raise TypeError(f"it has {given.itemsize} bytes, and a {self.name} has {wanted.itemsize}")
        if self.members and wanted.shape and given.base.names and given.base.itemsize != wanted.base.itemsize:
            raise TypeError(f"its items have {given.base.itemsize} bytes, not {wanted.base.itemsize}")

    def takes_numbers(self, scalar: np.dtype[Any] | None) -> bool:
        """Whether it is made of numbers of this type."""
        if scalar is None or self.members:
            return False
        return bool(scalar == self.dtype.base or (scalar == np.bool_ and self.dtype.base.itemsize == 1))

    def _check_fields(self, given: np.dtype[Any]) -> None:
        for member, name in self._match_fields(given):
            field, offset = _field(given, name)
            if offset != member.offset:
                raise TypeError(f"the field '{name}' is at byte {offset}, and the member is at {member.offset}")
            try:
                member.type.check_layout(field)
            except TypeError as error:
                raise TypeError(f"in the field '{name}', {error}") from None

    def _match_fields(self, given: np.dtype[Any]) -> list[tuple[Member, str]]:
        """Pairs members with fields: by name, or else in order. Of the members of a union, one is enough."""
        members = [member for member in self.members if member.type.dtype.itemsize]
        names = [name for name in given.names or () if given[name].itemsize]
        member_names = {member.name for member in members}
        if len(names) > len(members):
            names = [name for name in names if name in member_names or not self._is_padding(given, name)]
        by_name = [member for member in members if member.name in names]
        if len(by_name) == len(names) and all(any(map(member.overlaps, by_name)) for member in members):
            return [(member, member.name) for member in by_name]
        in_order = list(zip(members, names, strict=False))
        if len(names) == len(members) and all(name == one.name or name not in member_names for one, name in in_order):
            return in_order
        listed = ", ".join(member.name for member in members)
        raise TypeError(f"the fields ({', '.join(names)}) do not match the members ({listed})")

    def _is_padding(self, given: np.dtype[Any], name: str) -> bool:
        field, offset = _field(given, name)
        return not any(map(Member(name, offset, CType(name, field)).overlaps, self.members))

    def store(self, value: Any) -> NDArray[Any]:
        """An array of one such value. One number fills a vector, and a tuple or a record a struct."""
        stored = np.zeros(1, self.dtype)
        self._fill(stored, value)
        return stored

    def _fill(self, target: NDArray[Any], value: Any) -> None:
        """`target` has an axis of length 1 before its own."""
        if target.size == 0:
            return
        if self.members and target.ndim > 1:
            items = value.reshape(-1) if isinstance(value, np.ndarray) else value
            items = items if isinstance(items, list | np.ndarray) or _is_tuple_of(target[0], items) else [items]
            for index, item in enumerate(_repeated(list(items), target.size, self.name)):
                self._fill(target[:, index], item)
        elif self.members:
            for member, part in self._parts(value):
                try:
                    member.type._fill(target[member.name], part)
                except (TypeError, ValueError) as error:
                    raise type(error)(f"in the member '{member.name}', {error}") from None
        elif target.dtype.kind == "V":
            target[0] = value
        else:
            lanes = [_number(lane, target.dtype) for lane in _lanes(value)]
            place = target[..., :3] if self.lanes == 3 and 4 * len(lanes) == 3 * target.size else target
            if self.lanes > 1 and len(lanes) in (3 if self.lanes == 3 else 0, target.shape[-1]):
                target[..., : len(lanes)] = lanes
            else:
                place[...] = np.array(_repeated(lanes, place.size, self.name), target.dtype).reshape(place.shape)

    def _parts(self, value: Any) -> list[tuple[Member, Any]]:
        if isinstance(value, np.ndarray) and value.size == 1:
            value = value.reshape(())[()]
        if isinstance(value, np.void) and value.dtype.names is not None:
            return [(member, value[name]) for member, name in self._match_fields(value.dtype)]
        parts = list(value) if isinstance(value, tuple) else _lanes(value)
        return list(zip(self.members, _repeated(parts, len(self.members), self.name), strict=True))


def _field(dtype: np.dtype[Any], name: str) -> tuple[np.dtype[Any], int]:
    """Its type and its offset."""
    assert dtype.fields is not None
    return dtype.fields[name][0], dtype.fields[name][1]


def _is_tuple_of(array: NDArray[Any], value: object) -> bool:
    """Whether a tuple lists the items of an array of structs, rather than the members of one."""
    return (
        isinstance(value, tuple) and len(value) == array.size and all(isinstance(it, tuple | np.void) for it in value)
    )


def _repeated(values: list[Any], count: int, type_name: str) -> list[Any]:
    if len(values) not in (1, count):
        raise ValueError(f"{len(values)} values were given, and a {type_name} takes {count}")
    return values * (count // len(values))


def _lanes(value: Any) -> list[Any]:
    """The numbers in a value, in order. A complex number has two."""
    if isinstance(value, complex | np.complexfloating):
        return [value.real, value.imag]
    if isinstance(value, np.ndarray | np.generic):
        return _lanes(value.tolist())
    if isinstance(value, list | tuple | range):
        return [lane for part in value for lane in _lanes(part)]
    return [value]


def _number(value: Any, dtype: np.dtype[Any]) -> float | int:
    if dtype.kind == "f":
        with np.errstate(over="ignore"):
            if math.isfinite(real := float(value)) and np.isinf(dtype.type(real)):
                raise ValueError(f"{real} does not fit a {dtype}")
        return real
    if not np.iinfo(dtype).min <= (number := operator.index(value)) <= np.iinfo(dtype).max:
        raise ValueError(f"{number} does not fit a {dtype}")
    return number


def _scalar_of(dtype: np.dtype[Any]) -> np.dtype[Any] | None:
    """The type of number that a dtype is filled with, in order and without gaps, as PyOpenCL's vectors are."""
    base = dtype.base
    if base.kind == "c":
        return np.dtype(f"{base.byteorder}f{base.itemsize // 2}")
    if base.names is None:
        return base
    scalars, end = set(), 0
    for name in base.names:
        field, offset = _field(base, name)
        scalars.add(_scalar_of(field) if offset == end else None)
        end = offset + field.itemsize
    return scalars.pop() if len(scalars) == 1 and end == base.itemsize else None
