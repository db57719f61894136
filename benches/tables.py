"""Prints the tables of docs/performance.md."""

import statistics
from collections.abc import Iterable, Sequence

Row = tuple[str, Sequence[float | None]]


def figure(value: float | None) -> str:
    if value is None:
        return "fails"
    return f"{value:,.0f}" if value >= 20 else f"{value:.2f}" if value >= 0.1 else f"{value:.3f}"


def print_table(headings: Sequence[str], rows: Iterable[Row]) -> None:
    """Prints each row as it comes. A column whose heading says "against" holds ratios, and is summed up."""
    print(f"| {' | '.join(headings)} |\n|---|{'--:|' * (len(headings) - 1)}")
    ratios: list[list[float]] = [[] for _ in headings[1:]]
    for name, cells in rows:
        print(f"| {name} | {' | '.join(map(figure, cells))} |", flush=True)
        for column, heading, cell in zip(ratios, headings[1:], cells, strict=True):
            column += [cell] if cell is not None and "against" in heading else []
    for name, summary in (("mean", statistics.geometric_mean), ("median", statistics.median), ("worst", min)):
        summed = (f"**{figure(summary(column))}**" if column else "" for column in ratios)
        print(f"| **{name}** | {' | '.join(summed)} |")
