"""The clock behind a page's player."""

import time
from dataclasses import dataclass


@dataclass
class Playback:
    """Whether a page's player runs; it outlasts the frame, and is not part of the link."""

    since: float | None = None
    owed: float = 0.0  # the fraction of a step left over from the last frame

    def start(self) -> None:
        self.since, self.owed = time.monotonic(), 0.0

    def stop(self) -> None:
        self.since = None

    def steps_due(self, rate: float) -> int:
        """By the clock, so a slow link skips steps and never falls behind; a hidden tab counts as a pause."""
        if self.since is None:
            return 0
        now = time.monotonic()
        steps, self.owed = divmod(self.owed + min(now - self.since, 0.5) * rate, 1)
        self.since = now
        return int(steps)
