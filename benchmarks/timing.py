"""What every benchmark uses to time a call and to print its table."""

import time
from collections.abc import Callable, Iterable, Sequence
from typing import TypeVar

Result = TypeVar("Result")


def best_time(call: Callable[[], Result], repeats: int = 5, budget: float = 5.0) -> tuple[float, Result]:
    """The fastest of up to `repeats` runs, in seconds, and the result. Stops repeating after `budget` seconds."""
    times: list[float] = []
    time.sleep(0.15)  # for which BLAS's threads spin after the call before
    while len(times) < repeats and sum(times) < budget:
        start = time.perf_counter()
        result = call()
        times.append(time.perf_counter() - start)
    return min(times), result


def print_table(header: Sequence[str], rows: Iterable[Sequence[object]]) -> None:
    """Markdown, a row as soon as it is known."""
    print("\n| " + " | ".join(header) + " |\n" + "|---" * len(header) + "|")
    for row in rows:
        print("| " + " | ".join(map(str, row)) + " |", flush=True)
