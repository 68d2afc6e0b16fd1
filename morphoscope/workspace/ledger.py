"""All that a visitor has set or done by hand, as texts under the data that it was done to, with one undo."""

from collections import deque
from collections.abc import Callable, Collection, Mapping
from dataclasses import dataclass, field
from threading import RLock
from typing import NamedTuple

Texts = Mapping[str, str]
Changes = Mapping[str, str | None]  # None takes a text away

MOST_STEPS = 200
MOST_CHARACTERS = 20_000_000


class Owner(NamedTuple):
    place: str  # a page's scope, or nothing for the work that an item has on every page
    items: tuple[str, ...]  # ids
    detail: str = ""  # whatever else tells it from others, such as an example's name


@dataclass(eq=False)
class Step:
    """One thing that the visitor did, as the texts that were there before it."""

    page: str = ""
    where: Texts = field(default_factory=dict)  # the settings that bring it back into sight
    before: dict[Owner, dict[str, str | None]] = field(default_factory=dict)


class Ledger:
    def __init__(self) -> None:
        self._texts: dict[Owner, Texts] = {}  # each is replaced and never changed, so readers need no lock
        self._done: deque[Step] = deque(maxlen=MOST_STEPS)
        self._undone: deque[Step] = deque(maxlen=MOST_STEPS)
        self._writing = RLock()
        self._characters = 0
        self.unexported: set[Owner] = set()

    def __getitem__(self, owner: Owner) -> Texts:
        return self._texts.get(owner, {})

    def entries(self) -> dict[Owner, Texts]:
        return dict(self._texts)

    def write(self, owner: Owner, changes: Changes, step: Step | None = None) -> None:
        """With a `step`, the change is hand work: it can be undone, and it awaits an export."""
        with self._writing:
            old = self[owner]
            changed = {key: text for key, text in changes.items() if old.get(key) != text}
            if not changed:
                return
            if step:
                self._note(step, owner, {key: old.get(key) for key in changed})
            self._put(owner, {key: text for key, text in {**old, **changed}.items() if text is not None})
            while self._characters > MOST_CHARACTERS:  # examples go first, and then the longest unused
                self._put(min(self._texts, key=lambda owner: bool(owner.items)), {})

    def copy(self, renamed: Callable[[Owner], Owner]) -> None:
        """Give the work of some owners, with its history, to those that take their place."""
        with self._writing:
            for old, texts in self.entries().items():
                if (new := renamed(old)) != old:
                    self.write(new, texts)
            for step in [*self._done, *self._undone]:
                step.before |= {renamed(owner): dict(texts) for owner, texts in step.before.items()}
            self.unexported |= set(map(renamed, self.unexported))

    def discard(self, is_gone: Callable[[Owner], bool]) -> None:
        with self._writing:
            for owner in filter(is_gone, self.entries()):
                self._put(owner, {})

    def can_turn(self, owners: Collection[Owner], *, back: bool) -> bool:
        return self._latest(self._done if back else self._undone, owners) is not None

    def turn(self, owners: Collection[Owner], *, back: bool) -> Step | None:
        """Undo, or redo, the last step that was done to any of these."""
        source, target = (self._done, self._undone) if back else (self._undone, self._done)
        with self._writing:
            if step := self._latest(source, owners):
                source.remove(step)
                now = {
                    owner: {key: self[owner].get(key) for key in texts}
                    for owner, texts in step.before.items()
                }
                target.append(Step(step.page, step.where, now))
                for owner, texts in step.before.items():
                    self.write(owner, texts)
                self.unexported |= {owner for owner in step.before if owner.items}
            return step

    def _latest(self, steps: deque[Step], owners: Collection[Owner]) -> Step | None:
        def matters(step: Step) -> bool:
            touched = (owner for owner in step.before if owner in owners)
            return any(
                self[owner].get(key) != text for owner in touched for key, text in step.before[owner].items()
            )

        with self._writing:
            return next(filter(matters, reversed(steps)), None)

    def _note(self, step: Step, owner: Owner, before: Changes) -> None:
        if step not in self._done:
            self._done.append(step)
        step.before[owner] = {**before, **step.before.get(owner, {})}
        for undone in [undone for undone in self._undone if owner in undone.before]:
            self._undone.remove(undone)
        if owner.items:
            self.unexported.add(owner)

    def _put(self, owner: Owner, texts: Texts) -> None:
        self._characters += _length(texts) - _length(self._texts.pop(owner, {}))
        if texts:
            self._texts[owner] = texts


def _length(texts: Texts) -> int:
    return sum(map(len, texts)) + sum(map(len, texts.values()))
