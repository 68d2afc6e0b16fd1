"""Elastic bodies: the speed of a step, and how well contact holds."""

import time

import numpy as np
from scipy.spatial import cKDTree

from benchmarks.timing import print_table
from engine.deformable.elastic import scenes
from engine.deformable.elastic.motion import step


def run(world, conditions, steps):
    states = [world.start]
    for _ in range(steps):
        states.append(step(world, states[-1], conditions))
    return states


def crossings(cloth, positions):
    """How many of the cloth's edges pass through one of its triangles."""
    sides = np.stack([cloth.triangles, np.roll(cloth.triangles, 1, 1)], -1).reshape(-1, 2)
    edges = np.unique(np.sort(sides), axis=0)
    middles, centroids = (cKDTree(positions[cells].mean(1)) for cells in (edges, cloth.triangles))
    near = middles.sparse_distance_matrix(centroids, 2 * cloth.spacing, output_type="ndarray")
    near = near[(edges[near["i"], :, None] != cloth.triangles[near["j"], None]).all((1, 2))]
    start, end = positions[edges[near["i"]].T]
    a, b, c = positions[cloth.triangles[near["j"]].T]

    def above(p, q, r, point):
        return np.sum(np.cross(q - p, r - p) * (point - p), 1) > 1e-15

    inside = sum(above(start, p, q, end).astype(int) for p, q in ((a, b), (b, c), (c, a))) % 3 == 0
    through = inside & (above(a, b, c, start) != above(a, b, c, end))
    return len(np.unique(near["i"][through]))


def row(label, world):
    step(world, world.start, world.conditions)
    began = time.perf_counter()
    states = run(world, world.conditions, 180)
    rate = 180 / (time.perf_counter() - began)
    rise = np.diff([state.energy for state in states]).max() / world.start.energy
    crossed = "-"
    if world.body.kind == "cloth":
        counts = [crossings(world.body, state.positions) for state in states[::20]]
        crossed = f"{max(counts)}, {counts[-1]}"
    return (
        label,
        len(world.body.rest),
        f"{rate:.0f}",
        "driven" if world.conditions.wind else f"{rise:.0e}",
        crossed,
    )


def main():
    worlds = {name: scenes.scene(name) for name in scenes.SCENES}
    worlds |= {"flag, 64 x 64": scenes.flag(64, 64), "sheet, 64 x 64": scenes.sheet(64)}
    print_table(
        ["scene (3 s)", "vertices", "steps/s", "largest relative energy gain", "crossed edges: most, last"],
        (row(label, world) for label, world in worlds.items()),
    )


if __name__ == "__main__":
    main()
