"""The progress of one command of a device."""

from typing import TYPE_CHECKING

from . import _native

if TYPE_CHECKING:
    from ._device import Device


class Event:
    """A command that a device has been given."""

    __slots__ = ("_device", "_event")

    def __init__(self, device: "Device", event: _native.Event):
        self._device, self._event = device, event

    @property
    def done(self) -> bool:
        """Whether it has finished or failed. This does not wait."""
        return self._event.is_done()

    def wait(self) -> None:
        """Waits for it, and raises its `Error` if it failed."""
        self._device._wait(self._event)
        self._event.check()

    @property
    def span(self) -> tuple[float, float]:
        """Waits, and gives its start and its end in seconds. All events of a process count from the same moment."""
        self.wait()
        span = self._event.span()
        assert span is not None
        return span

    @property
    def seconds(self) -> float:
        """Waits, and gives how long it ran by the device's own clock."""
        start, end = self.span
        return end - start
