"""A set of motions, and the models and scores that its visitors share."""

from collections.abc import Iterable, Sequence
from dataclasses import replace
from functools import lru_cache, partial

from engine.appearance.motion import experiments
from engine.appearance.motion.experiments import Trial
from engine.appearance.motion.signatures import MotionSignatures
from engine.records.motion.motion_set import MotionSet
from morphoscope.stage.once import Once
from morphoscope.stage.stage import Stage

_OPENING = {"person": "Person 5", "style": "elderly"}  # the ones whose manner is plainest to the eye


class MotionModels:
    def __init__(self, motions: MotionSet, *, own: bool = False) -> None:
        self.motions, self.cycles, self._own = motions, motions.take(0), own
        self.whole = Once(partial(MotionSignatures.fit, motions))
        self.second_takes = Once(partial(experiments.recognise_second_takes, motions))
        self.unseen_actions = Once(partial(experiments.recognise_unseen_actions, motions))
        self._without = lru_cache(4)(partial(experiments.without_person, motions))
        self.trial = lru_cache(64)(self._trial)

    def actions_of(self, person: int) -> list[int]:
        return sorted(action for who, action in self.cycles if who == person)

    def choose_person(self, stage: Stage, label: str, among: Iterable[int]) -> int:
        return self._choose(stage, "person", label, self.motions.people, among, _OPENING[self.motions.factor])

    def choose_action(self, stage: Stage, key: str, label: str, among: Iterable[int], default: str) -> int:
        return self._choose(stage, key, label, self.motions.actions, among, default)

    def _choose(
        self, stage: Stage, key: str, label: str, names: Sequence[str], among: Iterable[int], default: str
    ) -> int:
        """Links hold numbers in place of a visitor's own names for things."""
        indices = {str(at + 1) if self._own else names[at].removeprefix("Person "): at for at in among}
        usual = next((option for option, at in indices.items() if names[at] == default), None)
        return indices[
            stage.choice(key, label, {option: title(names[at]) for option, at in indices.items()}, usual)
        ]

    def _trial(self, person: int, known: int, target: int, ridge: float) -> Trial:
        model = replace(self._without(person), ridge=ridge)
        truth = self.cycles.get((person, target))
        return experiments.synthesis_trial(model, self.cycles[person, known], known, target, truth)


def title(name: str) -> str:
    return name[:1].upper() + name[1:]
