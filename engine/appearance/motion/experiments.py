"""Synthesis and recognition, scored on motions that the model has not seen."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from engine.appearance.motion.signatures import MotionSignatures, Recognition
from engine.arrays import Array
from engine.progress import tracked
from engine.records.motion.cycles import SAMPLES, Cycle
from engine.records.motion.motion_set import Cell, MotionSet
from engine.records.motion.skeleton import degrees_between

_FOLDS = 5


@dataclass(frozen=True, eq=False)
class Trial:
    """One action synthesised from another. The truth is aligned to the mean, which favours the baseline."""

    seen: Cycle
    synthesis: Cycle
    mean: Cycle
    truth: Cycle | None

    @cached_property
    def errors(self) -> tuple[Array, Array]:
        """Of the synthesis and the mean: each (SAMPLES, joints) in degrees, then in the skeleton's size."""
        assert self.truth is not None
        hips = self.truth.skeleton.hips
        truth, *guesses = (
            cycle.on_the_spot(np.arange(SAMPLES) / SAMPLES)
            for cycle in (self.truth, self.synthesis, self.mean)
        )
        angles = [degrees_between(guess.rotations, truth.rotations)[:, hips:] for guess in guesses]
        places = truth.in_world()[0]
        distances = [np.linalg.norm(guess.in_world()[0] - places, axis=2)[:, hips:] for guess in guesses]
        return np.array(angles), np.array(distances) / truth.skeleton.size

    @property
    def degrees(self) -> Array:
        """(2,) the root mean square joint angle between the truth and the synthesis, and the mean."""
        return np.sqrt((self.errors[0] ** 2).mean((1, 2)))


def without_person(motions: MotionSet, person: int, take: int = 0) -> MotionSignatures:
    """A model that has seen nothing of `person`, not even to align its cycles."""
    return MotionSignatures.fit(
        motions, {cell: cycle for cell, cycle in motions.take(take).items() if cell[0] != person}
    )


def synthesis_trial(
    model: MotionSignatures, seen: Cycle, known: int, target: int, truth: Cycle | None
) -> Trial:
    signature = model.signature(seen, known)
    skeleton = (truth or seen).skeleton
    synthesis, mean = (model.synthesise(each, target, skeleton) for each in (signature, 0 * signature))
    return Trial(model.aligned(seen, known), synthesis, mean, model.aligned(truth, target) if truth else None)


def trials_of(
    model: MotionSignatures, person: int, cycles: Mapping[Cell, Cycle]
) -> Iterator[tuple[int, int, Trial]]:
    """Every known action and other target action of a person whom the model has not seen."""
    done = sorted(action for who, action in cycles if who == person)
    for known in done:
        for target in done:
            if target != known:
                yield (
                    known,
                    target,
                    synthesis_trial(model, cycles[person, known], known, target, cycles[person, target]),
                )


def recognise_second_takes(motions: MotionSet) -> dict[Cell, Recognition]:
    """A model of the first takes is shown the second."""
    model, probes = MotionSignatures.fit(motions), motions.take(1)
    return {cell: model.recognise(probes[cell]) for cell in tracked("Recognising", probes, len(probes))}


def recognise_unseen_actions(motions: MotionSet) -> dict[Cell, Recognition]:
    """Each person is to be known by an action that the model never saw them do. Diagonals are hidden in turn.

    A cell is passed over if its person or its action would be left with no other.
    """
    cycles = motions.take(0)
    results: dict[Cell, Recognition] = {}
    folds = min(_FOLDS, len(motions.people))
    for fold in tracked("Recognising", range(folds), folds):
        rest, hidden = dict(cycles), []
        for cell in cycles:
            alike = [sum(other[axis] == cell[axis] for other in rest) for axis in (0, 1)]
            if sum(cell) % folds == fold and alike[0] > 1 and alike[1] > 2:
                hidden.append(cell)
                del rest[cell]
        model = MotionSignatures.fit(motions, rest)
        results |= {cell: model.recognise(cycles[cell]) for cell in hidden}
    return results


def shares_right(results: Mapping[Cell, Recognition]) -> tuple[float, float]:
    """Of people, and of actions."""
    person, action = np.mean(
        [np.equal(cell, (found.person, found.action)) for cell, found in results.items()], 0
    )
    return float(person), float(action)
