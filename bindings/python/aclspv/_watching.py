"""What a traced or profiled run has seen."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Visit:
    """The traced work-item has run a line."""

    file: str
    line: int
    text: str
    #: What it assigned and stored there, in order, as in `p[1].mass = 5.0`.
    assignments: list[str]

    def __str__(self) -> str:
        return f"{f'{self.file}:{self.line}':<16} {self.text:<56} {', '.join(self.assignments)}".rstrip()


@dataclass(frozen=True)
class LineCost:
    """The work of one line, summed over all work-items. Code that has no line has the number 0."""

    file: str
    line: int
    text: str
    instructions: int
    global_bytes_read: int
    global_bytes_written: int
    local_bytes_read: int
    local_bytes_written: int
    #: The sectors of 32 bytes that it touches in global memory, and those that coalesced accesses would.
    sectors: int
    least_sectors: int
    #: Its passes over the banks of local memory, and those that it would take without conflicts.
    bank_passes: int
    least_bank_passes: int
