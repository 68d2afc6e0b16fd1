"""Whose frame is made next: the visitor who has had least of the processor, unless another has waited too long."""

import asyncio
import time
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from dataclasses import dataclass, field

LONGEST_WAIT = 1.0  # seconds, after which a frame goes before all that came later
_CREDIT = 0.02  # seconds of processor that a pause can save up
_MOST_DEBT = 0.25  # so that one long job is soon forgotten
_CROWD = 3  # frames that wait, for each one being made
_CROWD_LASTS = 3.0  # seconds; scenes keep what they have worked out for one size, so it should change seldom


@dataclass
class Account:
    used: float = 0.0  # seconds of processor, on the clock of the `Turns`


@dataclass(eq=False)
class _Waiter:
    account: Account
    since: float = field(default_factory=time.monotonic)
    called: asyncio.Event = field(default_factory=asyncio.Event)


class Turns:
    """Start-time fair queueing (Goyal, Vin and Cheng, 1996). Whoever takes a turn adds its cost to their account."""

    def __init__(self, at_once: int) -> None:
        self._at_once = at_once
        self._waiting: list[_Waiter] = []
        self._served: set[_Waiter] = set()
        self._clock = 0.0
        self._crowded_until = 0.0

    @property
    def wanted(self) -> int:
        return len(self._waiting) + len(self._served)

    @property
    def is_crowded(self) -> bool:
        return time.monotonic() < self._crowded_until

    @asynccontextmanager
    async def taken(self, account: Account) -> AsyncIterator[None]:
        account.used = min(max(account.used, self._clock - _CREDIT), self._clock + _MOST_DEBT)
        self._waiting.append(waiter := _Waiter(account))
        if len(self._waiting) > _CROWD * self._at_once:
            self._crowded_until = waiter.since + _CROWD_LASTS
        try:
            self._call_next()
            await waiter.called.wait()
            yield
        finally:
            (self._served if waiter in self._served else self._waiting).remove(waiter)
            self._call_next()

    def _call_next(self) -> None:
        while self._waiting and len(self._served) < self._at_once:
            oldest, least = self._waiting[0], min(self._waiting, key=lambda each: each.account.used)
            self._clock = max(self._clock, least.account.used)
            waiter = oldest if time.monotonic() - oldest.since > LONGEST_WAIT else least
            self._waiting.remove(waiter)
            self._served.add(waiter)
            waiter.called.set()
