"""Compiles OpenCL C kernels and calls them on NumPy arrays, with an interpreter or on Vulkan.

>>> import numpy as np, aclspv
>>> program = aclspv.Program("kernel void twice(global float *x) { x[get_global_id(0)] *= 2; }").build()
>>> x = np.arange(4, dtype=np.float32)
>>> program.twice(x.shape, None, x)
>>> x.tolist()
[0.0, 2.0, 4.0, 6.0]
"""

import functools
import json
import shlex
from collections.abc import Mapping, Sequence
from typing import Any, Literal, Self

import numpy as np

from . import _native
from ._arguments import (
    Image,
    LocalMemory,
    Packed,
    Sampler,
    Size,
    Sizes,
    check_count,
    constants,
    named_error,
    pack,
    sizes,
)
from ._buffer import Buffer
from ._device import Device, DeviceInfo, devices
from ._diagnostics import CompilerWarning, Diagnostic, Error, tell, warn
from ._event import Event
from ._kernels import DeviceKernel, DeviceProgram
from ._types import CType, Record
from ._watching import LineCost, Visit

__all__ = [
    "Buffer",
    "CompilerWarning",
    "Device",
    "DeviceInfo",
    "DeviceKernel",
    "DeviceProgram",
    "Diagnostic",
    "Error",
    "Event",
    "Image",
    "Kernel",
    "LineCost",
    "LocalMemory",
    "Program",
    "Sampler",
    "Visit",
    "devices",
]

_interpreter = functools.cache(_native.Backend.interpreter)
_vulkan = functools.cache(_native.Backend.vulkan)


class Program:
    """OpenCL C source, or the bytes of a SPIR-V module. Once it is built, its kernels are its attributes."""

    def __init__(self, source: str | bytes, *, name: str = "program.cl", headers: Mapping[str, str] | None = None):
        """Messages call the source `name`. `#include` finds `headers` before any file on disk."""
        self._source = source.encode() if isinstance(source, str) else source
        self._name, self._headers = name, dict(headers or {})
        self._module: _native.Module | None = None
        self._record: Record = {"kernels": []}
        self._loaded: dict[_native.Backend, _native.Program] = {}

    def build(self, options: str | Sequence[str] = ()) -> Self:
        """Compiles the source with the command line's options, quoted as in a shell, or raises `Error`."""
        words = shlex.split(options if isinstance(options, str) else " ".join(options))
        self._module = _native.Module(self._name, self._source, words, self._headers)
        self._record, self._loaded = json.loads(self._module.reflection()), {}
        warn(self._module.warnings())
        return self

    @property
    def spirv(self) -> bytes:
        """The validated module, as a `.spv` file holds it."""
        return self._built().spirv()

    @property
    def reflection(self) -> dict[str, Any]:
        """The reflection record."""
        record: Record = json.loads(self._built().reflection())
        return record

    def dtype(self, name: str) -> np.dtype[Any]:
        """The dtype with the layout of a scalar, a vector, or a struct that a kernel takes."""
        found = CType.named(name, self.reflection["structs"])
        if found is None:
            raise KeyError(f"no kernel takes a type '{name}'")
        return found.dtype

    def all_kernels(self) -> list["Kernel"]:
        """Every entry point, in the order of the source."""
        return [Kernel(self, kernel["name"]) for kernel in self.reflection["kernels"]]

    def __getattr__(self, name: str) -> "Kernel":
        if "_record" not in vars(self):
            raise AttributeError(name)
        return Kernel(self, name)

    def _built(self) -> _native.Module:
        if self._module is None:
            raise AttributeError("the program is not built: call build() first")
        return self._module

    def _on(self, backend: _native.Backend) -> _native.Program:
        if backend not in self._loaded:
            self._loaded[backend] = self._built().load(backend)
        return self._loaded[backend]


class Kernel:
    """One kernel of a built program. `Kernel(program, name)` also reaches one that is named like a method."""

    def __init__(self, program: Program, name: str):
        program._built()
        kernels = {kernel["name"]: kernel for kernel in program._record["kernels"]}
        if name not in kernels:
            raise AttributeError(f"there is no kernel '{name}'; the kernels are: {', '.join(kernels)}")
        self.program, self.function_name = program, name
        self._parameters: list[Record] = kernels[name]["args"]

    def __call__(
        self,
        global_size: Size,
        local_size: Size | None,
        *args: object,
        global_offset: Size = (),
        specs: Mapping[int | str, float] | None = None,
        backend: Literal["interp", "vulkan"] = "interp",
        device: str | None = None,
        check: bool = False,
        stage: Literal["cl", "ssa", "spirv"] | None = None,
        max_steps: int | None = None,
    ) -> None:
        """Runs the kernel and waits, or stops at Ctrl-C. Arrays are changed in place, and `printf` goes to `sys.stdout`.

        With `check`, a race, a stray access or an undefined value raises an `Error` that shows its source line.
        `specs` sets specialisation constants, by id or name. The other options are those of `aclspv run`.
        """
        if backend == "vulkan" and not check and stage is None and max_steps is None:
            place = _vulkan(device)
        elif backend == "interp" and device is None:
            place = _interpreter(check, stage, max_steps)
        else:
            raise ValueError("backend is 'interp', with check, stage and max_steps, or 'vulkan', with device")
        grid, values = sizes(global_size, local_size, global_offset), constants(self.program._record, specs)
        try:
            printed, warnings = self.program._on(place).run(self.function_name, grid, self._pack(args), values)
        except Error as error:
            # The next call opens a lost device again.
            if any(diagnostic.code == "device-lost" for diagnostic in error.diagnostics):
                _vulkan.cache_clear()
            raise
        tell(printed, warnings, depth=4)

    def trace(
        self,
        item: Size,
        global_size: Size,
        local_size: Size | None,
        *args: object,
        global_offset: Size = (),
        specs: Mapping[int | str, float] | None = None,
        max_steps: int | None = None,
    ) -> list[Visit]:
        """Runs the kernel on the interpreter, and gives each line that the work-item with the global id `item` ran."""
        traced = [*np.atleast_1d(item).tolist(), 0, 0][:3]
        seen = self._watch(sizes(global_size, local_size, global_offset), args, specs, max_steps, traced)
        return [Visit(**fields) for fields in seen["trace"]]

    def profile(
        self,
        global_size: Size,
        local_size: Size | None,
        *args: object,
        global_offset: Size = (),
        specs: Mapping[int | str, float] | None = None,
        max_steps: int | None = None,
    ) -> list[LineCost]:
        """Runs the kernel on the interpreter, and gives the instructions and memory traffic of each line."""
        seen = self._watch(sizes(global_size, local_size, global_offset), args, specs, max_steps, None)
        return [LineCost(**fields) for fields in seen["profile"]]

    def _watch(
        self,
        grid: Sizes,
        args: Sequence[object],
        specs: Mapping[int | str, float] | None,
        max_steps: int | None,
        traced: Sequence[int] | None,
    ) -> dict[str, Any]:
        program, values = self.program._on(_interpreter(False, "cl", max_steps)), constants(self.program._record, specs)
        printed, warnings, text = program.watch(self.function_name, grid, self._pack(args), values, traced)
        tell(printed, warnings)
        seen: dict[str, Any] = json.loads(text)
        return seen

    def _pack(self, args: Sequence[object]) -> list[Packed]:
        check_count(self.function_name, self._parameters, args)
        packed = []
        for value, parameter in zip(args, self._parameters, strict=True):
            try:
                packed.append(pack(value, parameter, self.program._record["structs"]))
            except (TypeError, ValueError) as error:
                raise named_error(error, self.function_name, parameter) from None
        return packed
