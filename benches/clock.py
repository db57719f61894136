"""Times an action by the host's clock."""

import statistics
import time
from collections.abc import Callable

Action = Callable[[], object]


def seconds(action: Action, runs: int) -> list[float]:
    times = []
    for _ in range(runs):
        start = time.perf_counter()
        action()
        times.append(time.perf_counter() - start)
    return times


def best_time(action: Action, runs: int) -> float:
    return min(seconds(action, runs))


def median_time(action: Action, runs: int) -> float:
    return statistics.median(seconds(action, runs))
