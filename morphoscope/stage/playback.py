"""The clock behind a page's player."""

import time
from dataclasses import dataclass


@dataclass
class Playback:
    """Whether a page's player runs; it outlasts the frame, and is not part of the link."""

    since: float | None = None
    owed: float = 0.0  # the fraction of a step left over from the last frame
    has_begun: bool = False

    def start(self) -> None:
        self.since, self.owed, self.has_begun = time.monotonic(), 0.0, False

    def stop(self) -> None:
        self.since = None

    def steps_due(self, rate: float) -> int:
        """By the clock, so a slow link skips steps and never falls behind; a hidden tab counts as a pause."""
        if self.since is None:
            return 0
        now = time.monotonic()
        elapsed = min(now - self.since, 0.5) if self.has_begun else 0  # the first frame may be slow to make
        steps, self.owed = divmod(self.owed + elapsed * rate, 1)
        self.since, self.has_begun = now, True
        return int(steps)
