"""Loop's subdivision surface (1987), as sparse matrices that act on the control vertices."""

from dataclasses import dataclass

import numpy as np
from scipy import sparse

from engine.arrays import Array
from engine.geometry.triangles import normalised

LEVELS = 3


@dataclass(frozen=True, eq=False)
class LoopSurface:
    """The exact limit surface at the vertices of the mesh subdivided `LEVELS` times.

    Sample i is the limit of control vertex i, and the samples of each level precede those of the next.
    """

    position: sparse.csr_array  # (samples, controls)
    tangents: tuple[sparse.csr_array, sparse.csr_array]  # likewise; their cross product points outwards
    triangles: Array  # (m, 3) between the samples
    neighbours: Array  # (samples, k): each sample, then its ring, padded with itself
    coarse_triangles: Array  # one level up
    bending: Array  # (controls, controls): the thin-plate energy of a displacement d is trace(d' bending d)

    @classmethod
    def of(cls, triangles: Array) -> "LoopSurface":
        """From the (m, 3) triangles of a closed manifold, anticlockwise seen from outside."""
        refinement = sparse.eye_array(triangles.max() + 1, format="csr")
        coarse = fine = triangles.astype(np.int64)
        for _ in range(LEVELS):
            coarse, (step, fine) = fine, subdivide(fine)
            refinement = step @ refinement
        rings, valences = _rings(fine)
        centres, places = np.nonzero(np.arange(rings.shape[1]) < valences[:, None])
        angles = 2 * np.pi * places / valences[centres]

        def over_ring(weights: Array) -> sparse.csr_array:
            return sparse.csr_array((weights, (centres, rings[centres, places]))) @ refinement

        laplacian = over_ring(1 / valences[centres]) - refinement
        pull = _ring_weight(valences)
        position = refinement + sparse.diags_array(pull / (pull + 3 / 8)) @ laplacian
        # The squared Laplacian, integrated over a surface of unit area that the samples share evenly.
        bending = len(rings) * (laplacian.T @ laplacian).toarray()
        tangents = over_ring(np.cos(angles)), over_ring(np.sin(angles))
        neighbours = np.column_stack([np.arange(len(rings)), rings])
        return cls(sparse.csr_array(position), tangents, fine, neighbours, coarse, bending)

    @property
    def coarse_count(self) -> int:
        """The samples of the level above the finest, by Euler's formula for a subdivided mesh."""
        return len(self.neighbours) - 3 * len(self.coarse_triangles) // 2

    def normals(self, controls: Array) -> Array:
        """(samples, 3) unit vectors."""
        return normalised(np.cross(*(tangent @ controls for tangent in self.tangents)))


def subdivide(triangles: Array) -> tuple[sparse.csr_array, Array]:
    """One step: the matrix from old vertices to new, and the new triangles."""
    count = triangles.max() + 1
    start, end, opposite = (np.roll(triangles, -turn, axis=1).ravel() for turn in range(3))
    _, edge = np.unique(np.minimum(start, end) * count + np.maximum(start, end), return_inverse=True)
    valences, old = np.bincount(start), np.arange(count)
    pull = _ring_weight(valences)
    # Each edge is met from both its ends, and each meeting adds one end and one far corner.
    weights = [1 - pull, (pull / valences)[start], np.full(len(edge), 3 / 8), np.full(len(edge), 1 / 8)]
    rows, columns = [old, start, count + edge, count + edge], [old, end, start, opposite]
    step = sparse.csr_array((np.concatenate(weights), (np.concatenate(rows), np.concatenate(columns))))
    middles = count + edge.reshape(-1, 3)
    corners = np.stack([triangles, middles, np.roll(middles, 1, axis=1)], -1).reshape(-1, 3)
    return step, np.concatenate([corners, middles])


def _ring_weight(valences: Array) -> Array:
    """The share of a vertex's new place that comes from its neighbours."""
    return 5 / 8 - (3 / 8 + np.cos(2 * np.pi / valences) / 4) ** 2


def _rings(triangles: Array) -> tuple[Array, Array]:
    """Each vertex's neighbours in anticlockwise order, padded with itself, and their number."""
    centre, this, following = (np.roll(triangles, -turn, axis=1).ravel() for turn in range(3))
    valences = np.bincount(centre)
    vertices = np.arange(len(valences))
    after = sparse.csr_array((following, (centre, this)))
    ring = [this[np.unique(centre, return_index=True)[1]]]
    while len(ring) < valences.max():
        ring.append(after[vertices, ring[-1]])
    return np.where(np.arange(len(ring)) < valences[:, None], np.transpose(ring), vertices[:, None]), valences
