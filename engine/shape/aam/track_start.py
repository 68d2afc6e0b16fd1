"""Where tracking starts, when the guess on the first frame has to be corrected."""

from collections.abc import Sequence

from engine.arrays import Array


def track_start(guess: Array, size: float = 1, centre: Sequence[float] | None = None) -> Array:
    """(k, 2) landmarks `size` times as large, about their own middle or moved to `centre` (x, y)."""
    middle = guess.mean(0)
    return (guess - middle) * size + (middle if centre is None else centre)
