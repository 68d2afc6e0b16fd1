"""p(x, c, T) of some images, from its logarithm: without overflow, and only where it is not negligible."""

from collections.abc import Iterator, Sequence

import numpy as np

from engine.arrays import Array

_NEGLIGIBLE = 45.0  # nats below an image's best explanation


class Joint:
    """Most templates explain an image so badly that their best shift can stand for all their shifts."""

    def __init__(self, logs: Sequence[Array]) -> None:
        """logs: for each template, (n, H, W) over the images and the shifts."""
        flat = [log.reshape(len(log), -1) for log in logs]
        self.best_shifts = np.column_stack([each.argmax(1) for each in flat])  # (n, templates) flat indices
        self._peaks = np.column_stack(
            [each[np.arange(len(each)), at] for each, at in zip(flat, self.best_shifts.T, strict=True)]
        )
        self.log_marginals = self._peaks.astype(np.float64)  # (n, templates): summed over the shifts
        self._scaled: list[tuple[int, Array, Array]] = []
        matters = self._peaks > self._peaks.max(1, keepdims=True) - _NEGLIGIBLE
        for template in np.flatnonzero(matters.any(0)).tolist():
            images = np.flatnonzero(matters[:, template])
            scaled = logs[template][images] - self._peaks[images, template, None, None]
            np.exp(np.maximum(scaled, -_NEGLIGIBLE, out=scaled), out=scaled)  # underflow is slow
            self.log_marginals[images, template] += np.log(scaled.sum((1, 2)))
            self._scaled.append((template, images, scaled))

    def divided(self, log_divisors: Array) -> Iterator[tuple[int, Array, Array]]:
        """Each template that matters, the m images for which it does, and their (m, H, W) quotients."""
        for template, images, scaled in self._scaled:
            factors = np.exp(self._peaks[images, template] - log_divisors[images]).astype(scaled.dtype)
            yield template, images, scaled * factors[:, None, None]
