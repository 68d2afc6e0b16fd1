"""Human motion signatures (Vasilescu, ICPR 2002): D = Z x_1 P x_2 A x_3 J, over people, actions and joint angles.

D holds each cycle's difference from its action's mean, so a signature of zero is the average person.
"""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from engine.appearance.motion.timing import aligned, aligned_together, best_shift
from engine.arrays import Array
from engine.blas import one_blas_thread
from engine.errors import InputError
from engine.image.contact_sheet import contact_sheet
from engine.keywords import entry_point
from engine.multilinear.modes import mode_dot
from engine.multilinear.tucker import Tucker, tucker
from engine.records.motion.cycles import SAMPLES, Cycle
from engine.records.motion.motion_set import Cell, MotionSet
from engine.records.motion.skeleton import Motion, Skeleton
from engine.render.figures import draw_figure
from engine.results import Shown

RIDGE = 0.5  # chosen on the synthetic set's first seed and on Bandai Namco's first takes


@dataclass(frozen=True, repr=False)
class Recognition(Shown):
    person: int
    action: int
    likeness: Array  # (people,) the cosine between each one's signature and the motion's


@dataclass(frozen=True, eq=False, repr=False)
class MotionSignatures(Shown):
    """A model of how people move that keeps a person's manner, the signature, apart from the action.

    After Vasilescu (2002), "Human motion signatures: analysis, synthesis, recognition". Make one with `fit`.
    `signature` reads someone's manner from one action, `synthesise` has them do another, and `recognise`
    names the person and the action. People and actions are indices into `motions.people` and `motions.actions`.

    >>> from engine import MotionSignatures
    >>> from engine.data.gaits import synthetic_takes
    >>> from engine.records.motion.motion_set import MotionSet
    >>> takes = synthetic_takes()  # {(person, action): [motion, ...]}
    >>> cells = [(f"Person {number}", action) for number in (1, 2, 3, 4) for action in ("walk", "run")]
    >>> motions = MotionSet.of({cell: takes[cell] for cell in cells})
    >>> model = MotionSignatures.fit(motions)
    >>> walk, run = motions.actions.index("walk"), motions.actions.index("run")
    >>> unseen = motions.take(1)[3, walk]  # the last person's second walk
    >>> found = model.recognise(unseen)
    >>> found.person, motions.actions[found.action]
    (3, 'walk')
    >>> running = model.synthesise(model.signature(unseen, walk), run)
    >>> running.duration < unseen.duration
    True
    """

    motions: MotionSet
    means: Array  # (actions, SAMPLES, n)
    loops: tuple[bool, ...]  # by action
    decomposition: Tucker  # Z, and P, A and J
    people: tuple[int, ...]  # who the rows of P are
    ridge: float

    @classmethod
    @entry_point(alpha="ridge")
    def fit(
        cls, motions: MotionSet, cycles: Mapping[Cell, Cycle] | None = None, *, ridge: float = RIDGE
    ) -> "MotionSignatures":
        """Align the cycles in time, fill in missing cells, and decompose. `MotionSignatures` has an example.

        motions: takes of 3 or more people doing 2 or more actions, on skeletons with the same joints.
            `engine.formats.motion_folder.read_motions` reads them from BVH files.
        cycles: what to learn from, by (person, action); the first take of each by default.
        ridge: how far a new signature is drawn towards the average person, as a share of the mean squared
            singular value of the action's basis. At 0 it is the paper's pseudo-inverse, which follows noise.
        """
        cycles = motions.take(0) if cycles is None else cycles
        people = tuple(sorted({person for person, _ in cycles}))
        with one_blas_thread():
            tensor, present, loops = _aligned_tensor(motions, cycles, people)
            means = tensor.sum(0) / present.sum(0)[:, None, None]
            tensor = ((tensor - means) * present[..., None, None]).reshape(*present.shape, -1)
            if len(people) < 2 or np.abs(tensor).max() < 1e-6:
                raise InputError("No two people do an action differently here. Add takes of other people.")
            _fill_missing(tensor, present, ridge)
            ranks = (len(people) - 1, len(means), min((len(people) - 1) * len(means), tensor.shape[2]))
            return cls(motions, means, loops, tucker(tensor, ranks), people, ridge)

    @property
    def signatures(self) -> Array:
        """P: a row for each of `people`."""
        return self.decomposition.factors[0]

    def aligned(self, motion: Motion | Cycle, action: int) -> Cycle:
        """The motion's cycle, in time with the model's cycles of that action."""
        return aligned(replace(self._cycle(motion), loops=self.loops[action]), self.means[action])

    def signature(self, motion: Motion | Cycle, action: int) -> Array:
        """The (people - 1,) signature p of whoever does `action` here: d = B_a^T p, solved with a ridge."""
        return self._solve(self._coordinates(self.aligned(motion, action), action), action)

    def synthesise(self, signature: Array, action: int | Array, skeleton: Skeleton | None = None) -> Cycle:
        """One cycle, d = Z x_1 p x_2 a x_3 J plus the mean. Its `motion(repeats)` gives the frames.

        signature: from `signature`, or a row of `signatures`. Zeros are the average person.
        action: one of the set's, or a weight for each of them, which blends them.
        skeleton: the bones to move, as in a `Cycle`; those of the set's first take by default.
        """
        weights = np.eye(len(self.means))[action] if np.ndim(action) == 0 else np.asarray(action)
        difference = self.decomposition.factors[2] @ (weights @ (signature @ self._bases))
        values = np.tensordot(weights, self.means, 1) + difference.reshape(SAMPLES, -1)
        skeleton = skeleton or next(iter(self.motions.takes.values()))[0].skeleton
        return Cycle(skeleton, values, self.loops[int(weights.argmax())])

    def blend(self, people: Array, actions: Array, strength: float = 1.0) -> Cycle:
        """A mover of mixed signature and build, doing a mix of the actions. Each set of weights sums to 1.

        strength: multiplies the signature. Above 1 it gives a caricature, and below 0 the opposite.
        """
        takes = self.motions.takes
        builds = [takes[min(cell for cell in takes if cell[0] == who)][0].skeleton for who in self.people]
        bones = [np.array([build.offsets, build.tips]) / build.size for build in builds]
        offsets, tips = np.tensordot(people, bones, 1) * builds[0].size
        return self.synthesise(
            strength * people @ self.signatures, actions, replace(builds[0], offsets=offsets, tips=tips)
        )

    def recognise(self, motion: Motion | Cycle) -> Recognition:
        """The action whose basis explains the motion best, then the person with the nearest signature."""
        cycle = self._cycle(motion)
        signatures, residuals = [], []
        for action in range(len(self.means)):
            timed = self.aligned(cycle, action)
            signatures.append(self._solve(self._coordinates(timed, action), action))
            residuals.append(np.linalg.norm(timed.values - self.synthesise(signatures[-1], action).values))
        action = int(np.argmin(residuals))
        # The ridge shrinks some directions more than others, so the known signatures go through it too.
        known = self._solve(self.signatures @ self._bases[action], action)
        lengths = np.linalg.norm(known, axis=1) * np.linalg.norm(signatures[action])
        likeness = known @ signatures[action] / np.maximum(lengths, 1e-12)
        return Recognition(self.people[int(likeness.argmax())], action, likeness)

    def summary(self) -> dict[str, object]:
        return {"people": len(self.people), "actions": self.motions.actions, "ridge": self.ridge}

    def picture(self) -> Array:
        """The first person in each of the first actions."""
        cycles = [self.synthesise(self.signatures[0], action) for action in range(min(len(self.means), 5))]
        view, colour, size = (-55, 11, 1), (226, 220, 208), (200, 128)
        return contact_sheet(
            [[draw_figure(cycle.on_the_spot([0.25]), np.zeros(3), 0, view, colour, size) for cycle in cycles]]
        )

    @cached_property
    def _bases(self) -> Array:
        """B = Z x_2 A, as (actions, signature, columns of J)."""
        return mode_dot(self.decomposition.core, self.decomposition.factors[1], 1).transpose(1, 0, 2)

    def _cycle(self, motion: Motion | Cycle) -> Cycle:
        return motion if isinstance(motion, Cycle) else self.motions.cycle_of(motion)

    def _coordinates(self, timed: Cycle, action: int) -> Array:
        return (timed.values - self.means[action]).ravel() @ self.decomposition.factors[2]

    def _solve(self, coordinates: Array, action: int) -> Array:
        basis = self._bases[action]
        return _ridge_solve(basis @ basis.T, basis @ coordinates.T, self.ridge).T


def _ridge_solve(gram: Array, products: Array, ridge: float) -> Array:
    return np.linalg.solve(gram + (ridge * np.trace(gram) / len(gram) + 1e-12) * np.eye(len(gram)), products)


def _aligned_tensor(
    motions: MotionSet, cycles: Mapping[Cell, Cycle], people: tuple[int, ...]
) -> tuple[Array, Array, tuple[bool, ...]]:
    """(people, actions, SAMPLES, n) with zeros in missing cells, which cells are present, and which actions loop."""
    present = np.array(
        [[(person, action) in cycles for action in range(len(motions.actions))] for person in people]
    )
    tensor = np.zeros((*present.shape, *next(iter(cycles.values())).values.shape))
    loops: list[bool] = []
    for action, name in enumerate(motions.actions):
        column = [cycles[person, action] for person in people if (person, action) in cycles]
        if not column:
            raise InputError(f"Nobody is left to learn {name} from. Add a take of it by someone else.")
        loops.append(2 * sum(cycle.loops for cycle in column) > len(column))
        # A take cut to a single cycle shows no repeat, and may still start anywhere in it.
        values = aligned_together([replace(cycle, loops=loops[-1]) for cycle in column])
        # In step with the first gait, so that the two can be blended.
        if loops[-1] and loops.index(True) < action:
            shift = best_shift(values.sum(0), tensor[:, loops.index(True)].sum(0))
            values = np.roll(values, -round(shift), axis=1)
        tensor[present[:, action], action] = values
    return tensor, present, tuple(loops)


def _fill_missing(tensor: Array, present: Array, ridge: float) -> None:
    """Synthesise each missing cell from the people who have it, weighted by the actions that its person does have."""
    grams = tensor.transpose(1, 0, 2) @ tensor.transpose(1, 2, 0)
    for person, action in np.argwhere(~present):
        gram, others = grams[present[person]].sum(0), present[:, action]
        mix = _ridge_solve(gram[others][:, others], gram[others, person], ridge)
        tensor[person, action] = mix @ tensor[others, action]
