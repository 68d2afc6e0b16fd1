"""A body among obstacles, and its state at one moment."""

from dataclasses import dataclass, field
from functools import cached_property

import numpy as np

from engine.arrays import Array
from engine.deformable.elastic.body import Body
from engine.deformable.elastic.conditions import Conditions
from engine.deformable.elastic.looks import skin, strain_colours
from engine.deformable.elastic.mesh_obstacle import MeshObstacle
from engine.deformable.elastic.obstacles import nearest_planes
from engine.render.mesh import Mesh


@dataclass(frozen=True, eq=False)
class State:
    """Energies are in joules; the gravitational one is zero on the floor."""

    positions: Array  # (n, 3)
    velocities: Array  # (n, 3)
    holds: Array  # (n, 3) where friction has hold of each vertex
    time: float
    strain: float
    kinetic: float
    gravitational: float

    @property
    def energy(self) -> float:
        return self.strain + self.kinetic + self.gravitational

    @classmethod
    def measured(
        cls,
        body: Body,
        conditions: Conditions,
        positions: Array,
        velocities: Array,
        holds: Array,
        time: float,
    ) -> "State":
        strain = body.energy(positions, conditions)[0]
        gravitational = conditions.gravity * float(np.sum(body.masses * positions[:, 1]))
        return cls(
            positions, velocities, holds, time, strain, kinetic_energy(body, velocities), gravitational
        )


def kinetic_energy(body: Body, velocities: Array) -> float:
    return float(np.sum(body.masses * np.einsum("ij,ij->i", velocities, velocities))) / 2


@dataclass(frozen=True, eq=False)
class World:
    """Metres, with y up and the floor at y = 0. The body starts still, in its rest shape."""

    body: Body
    colours: Array  # (n, 3) linear RGB
    conditions: Conditions
    centre: Array  # of a ball that holds the action
    radius: float
    opening_step: int
    props: list[Mesh]
    pins: Array = field(default_factory=lambda: np.zeros(0, int))  # vertices that never move
    obstacles: Array = field(default_factory=lambda: np.zeros((0, 7)))  # capsules: two ends and a radius
    clearance: float = 0.016  # contact begins this far from an obstacle
    strain_scale: float = 0.1  # the strain that gets the last of `looks.STRAIN_COLOURS`
    mesh_obstacle: MeshObstacle | None = None

    @cached_property
    def start(self) -> State:
        rest = self.body.rest
        return State.measured(self.body, self.conditions, rest, np.zeros_like(rest), rest, 0.0)

    def nearest(self, points: Array) -> tuple[Array, Array]:
        """As `nearest_planes`, among all the obstacles."""
        normals, distances = nearest_planes(points, self.obstacles)
        if self.mesh_obstacle is None:
            return normals, distances
        normal, distance = self.mesh_obstacle.nearest(points)
        normals, distances = np.hstack([normals, normal[:, None]]), np.column_stack([distances, distance])
        chosen = np.arange(len(points))[:, None], distances.argsort(1)[:, :2]
        return np.ascontiguousarray(normals[chosen]), np.ascontiguousarray(distances[chosen])

    def mesh(self, positions: Array, by_strain: bool = False) -> Mesh:
        """The body's surface. Its triangles are the same in every state."""
        colours = (
            strain_colours(self.body.strain(positions) / self.strain_scale) if by_strain else self.colours
        )
        return skin(self.body, positions, colours)
