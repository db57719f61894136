"""Errors and warnings, which the native half sends as JSON."""

import json
import sys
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


def tell(printed: bytes, sent: str, depth: int = 5) -> None:
    """Shows what commands printed and warned of, and raises their errors."""
    sys.stdout.write(printed.decode(errors="replace"))
    if any(diagnostic.severity == "error" for diagnostic in _read(sent)):
        raise Error(sent)
    warn(sent, depth)


def warn(sent: str, depth: int = 3) -> None:
    """Issues each warning at the user's line, which is `depth` frames up if this function's own is the first."""
    for diagnostic in _read(sent):
        warnings.warn(str(diagnostic), CompilerWarning, stacklevel=depth)
