"""Hand work that is too large or too private for a link, such as the landmarks of a whole set."""

from collections.abc import Callable, Iterator, MutableMapping

from morphoscope.workspace.ledger import Ledger, Owner, Step


class Work(MutableMapping[str, str]):
    """One item's texts, the same on every page. A scene file may have written them, so check what you read."""

    def __init__(self, ledger: Ledger, identity: str, step: Callable[[], Step | None]) -> None:
        self._ledger, self._owner, self._step = ledger, Owner("", (identity,)), step

    def __getitem__(self, key: str) -> str:
        return self._ledger[self._owner][key]

    def __setitem__(self, key: str, text: str) -> None:
        self._ledger.write(self._owner, {key: text}, self._step())

    def __delitem__(self, key: str) -> None:
        if key not in self:
            raise KeyError(key)
        self._ledger.write(self._owner, {key: None}, self._step())

    def __iter__(self) -> Iterator[str]:
        return iter(self._ledger[self._owner])

    def __len__(self) -> int:
        return len(self._ledger[self._owner])

    def frozen(self, prefix: str = "") -> tuple[tuple[str, str], ...]:
        """For the key of a cache."""
        return tuple(sorted(pair for pair in self._ledger[self._owner].items() if pair[0].startswith(prefix)))
