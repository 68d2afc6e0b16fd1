"""One backward Euler step of mass x'' + damping x' + dE/dx = force, for any body."""

from collections.abc import Sequence

import numpy as np

from engine.arrays import Array
from engine.deformable.elastic.cloth import Cloth
from engine.deformable.elastic.conditions import Conditions
from engine.deformable.elastic.minimise import minimise
from engine.deformable.elastic.obstacles import contact_energy, pushed_out
from engine.deformable.elastic.self_contact import SelfContact
from engine.deformable.elastic.wind import blown
from engine.deformable.elastic.world import State, World, kinetic_energy
from engine.errors import InputError

TIME_STEP = 1 / 60
_ITERATIONS = 8
_REACH = 0.06  # metres that a hand gains on its vertex in one step
# Springs, as multiples of the inertia, mass / step², of a mean vertex or (the grab) of the whole body.
_CONTACT, _SELF_CONTACT, _GRAB = 60.0, 15.0, 0.5

Grabs = Sequence[tuple[int, Array | Sequence[float]]]


def step(world: World, state: State, conditions: Conditions, grabs: Grabs = ()) -> State:
    """The state 1/60 s later. Each grab draws a vertex towards a point with a stiff spring."""
    body, start = world.body, state.positions
    free = np.ones_like(start)
    free[world.pins] = 0
    velocities = free * blown(body, state, conditions.wind, TIME_STEP) / (1 + conditions.damping * TIME_STEP)
    coasted = start + TIME_STEP * velocities
    predicted = coasted - free * [0, conditions.gravity * TIME_STEP**2, 0]
    potential = _Potential(world, state, conditions, grabs, predicted)
    inertia = np.repeat(body.masses / TIME_STEP**2, 3).reshape(-1, 3)

    def objective(positions: Array) -> tuple[float, Array]:
        """Backward Euler's equation says that the gradient of this vanishes."""
        energy, gradient = potential(positions)
        lag = positions - coasted
        force = inertia * lag
        gradient += force
        return energy + float(np.einsum("ij,ij->", force, lag)) / 2, gradient

    matrix = body.stiffness(start, conditions)
    diagonal = inertia[:, 0] + potential.stiffness
    diagonal[world.pins] = 1e12
    matrix[:, 0] += np.repeat(diagonal, len(matrix) // len(start))
    guesses = [(guess, *objective(guess)) for guess in (start, predicted)]
    positions, value = minimise(
        objective, min(guesses, key=lambda guess: guess[1]), matrix, free, _ITERATIONS
    )

    # The objective at the start is the energy at the start. A solve cut short must not add to it.
    moved = (positions - start) / TIME_STEP
    allowed = guesses[0][1] - value + kinetic_energy(body, moved - velocities)
    kinetic = kinetic_energy(body, moved)
    if kinetic > allowed:
        moved *= np.sqrt(allowed / kinetic)
    positions = np.where(free, pushed_out(positions, world.nearest, 0.4 * world.clearance), start)
    return State.measured(
        body, conditions, positions, moved, potential.holds(positions), state.time + TIME_STEP
    )


class _Potential:
    """The energy of strain, gravity, contact and grabs during one step."""

    def __init__(
        self, world: World, state: State, conditions: Conditions, grabs: Grabs, predicted: Array
    ) -> None:
        body, start = world.body, state.positions
        self._body, self._conditions, self._holds = body, conditions, state.holds
        self._weights = conditions.gravity * body.masses
        inertia = np.full(len(start), body.masses.mean() / TIME_STEP**2)
        self._springs = _CONTACT * inertia
        self._normals, distances = world.nearest(start)
        depths = world.clearance - distances
        self._levels = np.einsum("ikj,ij->ik", self._normals, start) + depths
        self._grips = conditions.friction * np.maximum(depths[:, 0], 0)
        touching = np.einsum("ikj,ij->ik", self._normals, predicted) < self._levels
        self.stiffness = self._springs * (touching[:, 0] | touching[:, 1] | (depths[:, 0] > 0))
        self._self_contact = None
        if conditions.self_collision and isinstance(body, Cloth):
            self._self_contact = SelfContact(body, start, predicted, _SELF_CONTACT * inertia)
            self.stiffness += self._self_contact.stiffness
        self._grab_spring = _GRAB * inertia.sum()
        self._hands = [(vertex, _within_reach(start, vertex, anchor)) for vertex, anchor in grabs]
        for vertex, _ in self._hands:
            self.stiffness[vertex] += self._grab_spring

    def __call__(self, positions: Array) -> tuple[float, Array]:
        energy, gradient = self._body.energy(positions, self._conditions)
        energy += float(np.einsum("i,i->", self._weights, positions[:, 1]))
        gradient[:, 1] += self._weights
        energy += contact_energy(
            positions, self._normals, self._levels, self._holds, self._grips, self._springs, gradient
        )
        if self._self_contact:
            energy += self._self_contact.energy(positions, gradient)
        for vertex, hand in self._hands:
            offset = positions[vertex] - hand
            energy += self._grab_spring * float(offset @ offset) / 2
            gradient[vertex] += self._grab_spring * offset
        return energy, gradient

    def holds(self, positions: Array) -> Array:
        """Friction's holds, dragged along behind the vertices that slipped."""
        slips = positions - self._holds
        lengths = np.sqrt(np.einsum("ij,ij->i", slips, slips) + 1e-30)
        return positions - slips * np.minimum(1, self._grips / lengths)[:, None]


def _within_reach(positions: Array, vertex: int, anchor: Array | Sequence[float]) -> Array:
    if not 0 <= vertex < len(positions) or np.shape(anchor) != (3,) or not np.isfinite(anchor).all():
        raise InputError(
            f"A grab needs a vertex from 0 to {len(positions) - 1} and three finite coordinates."
        )
    offset = np.asarray(anchor) - positions[vertex]
    return positions[vertex] + offset * _REACH / max(_REACH, float(np.linalg.norm(offset)))
