"""Errors and warnings, which the native half sends as JSON."""

import json
import warnings
from dataclasses import dataclass


@dataclass(frozen=True)
class Diagnostic:
    """One error or warning. It prints as the `aclspv` command would print it."""

    severity: str
    code: str
    message: str
    file: str | None
    line: int | None
    text: str

    def __str__(self) -> str:
        return self.text


def _read(sent: str) -> list[Diagnostic]:
    found = []
    for fields, text in json.loads(sent):
        place = fields.get("location") or {}
        severity, code, message = fields["severity"], fields["code"], fields["message"]
        found.append(Diagnostic(severity, code, message, place.get("file"), place.get("line"), text))
    return found


class Error(Exception):
    """The source or the launch was refused, or a run met a fault."""

    __module__ = "aclspv"

    @property
    def diagnostics(self) -> list[Diagnostic]:
        """The errors, and the warnings that came with them."""
        return _read(self.args[0])

    def __str__(self) -> str:
        return "\n".join(map(str, self.diagnostics))


class CompilerWarning(UserWarning):
    """A warning of the compiler or the interpreter."""


def warn(sent: str) -> None:
    """Raises each warning at the line that called the package."""
    for diagnostic in _read(sent):
        warnings.warn(str(diagnostic), CompilerWarning, stacklevel=3)
