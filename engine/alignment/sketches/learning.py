"""EM for an active appearance model without landmarks (Kokkinos and Yuille 2007).

The criterion is the sum over pictures k and pixels x of [I_k(S(x; s_k)) - T(x)]^2, where I_k are edge and ridge
maps and S(x; s_k) = x + pose_k(x) + sum_i s_ik S_i(x). The E step fits each s_k; the M step updates T and the S_i.
"""

from dataclasses import dataclass
from itertools import product

import numpy as np
from scipy.cluster.hierarchy import cut_tree, linkage
from scipy.linalg import cholesky, solve_triangular

from engine.alignment.flow_fields import pull_back
from engine.alignment.sketches.fields import POSE, SHAPE, SIZE, fields_on, roughness
from engine.alignment.sketches.maps import band
from engine.arrays import Array
from engine.multilinear.pca import pca
from engine.progress import tracked

# Each iteration's blur in cells, and the share of the modes that it may use: coarse to fine, and pose first.
SCHEDULE = (
    *[(2.5, 0.0)] * 4,
    *[(1.8, 0.0)] * 2,
    *[(1.8, share) for share in (0.15, 0.3, 0.45, 0.6)],
    *[(1.2, share) for share in (0.75, 0.9, 1, 1, 1)],
    *[(0.7, 1.0)] * 5,
)
_SEARCHES = (1, 2, 4)  # the iterations that try every pose, and let a picture change its view
_FIT_STEPS = 3
_SMOOTHNESS = 0.01
_STRAIN = 0.3
_POSE_PRIOR = 0.1
_SHIFTS = np.linspace(-0.3, 0.3, 9)
_SIZES = (0.55, 0.65, 0.76, 0.88, 1.0, 1.13, 1.27)
_ASPECTS = (0.9, 1.0, 1.11)


@dataclass(frozen=True, eq=False)
class History:
    """Step 0 is the plain mean; one step follows for each iteration."""

    weights: Array  # (steps, n, SIZE): each picture's deformation, as `fields` reads it
    labels: Array  # (steps, n): each picture's view
    energies: Array  # (steps,): the criterion at the finest blur, as a share of the maps' own energy


def learn(maps: Array, views: int, modes: int) -> History:
    """Align (n, h, w, channels) sketches to `views` templates, each with at most `modes` modes."""
    bands = {blur: _comparable(maps, blur) for blur in dict(SCHEDULE)}
    finest = bands[SCHEDULE[-1][0]]
    labels = _first_labels(bands[SCHEDULE[0][0]], views)
    weights = np.zeros((len(maps), SIZE))
    steps = [(weights.copy(), labels, _energy(finest, weights, labels))]
    for iteration, (blur, share) in enumerate(tracked("Learning the templates", SCHEDULE, len(SCHEDULE))):
        if iteration in _SEARCHES:
            labels, weights = _best_poses(bands[blur], weights, labels)
        for view in range(views):
            members = labels == view
            weights[members] = _iterate(bands[blur][members], weights[members], int(np.ceil(share * modes)))
        steps.append((weights.copy(), labels, _energy(finest, weights, labels)))
    return History(*map(np.array, zip(*steps, strict=True)))


def aligned(pictures: Array, weights: Array) -> Array:
    """I_k(S(x; s_k)): (n, h, w, ...) pictures or maps, each in its template's frame."""
    flows = fields_on(pictures.shape[1:3]).flow(weights)
    return np.array([pull_back(picture, flow) for picture, flow in zip(pictures, flows, strict=True)])


def _iterate(maps: Array, weights: Array, modes: int) -> Array:
    """One M step and one E step for the pictures of one view."""
    fields = fields_on(maps.shape[1:3])
    # Two guards against collapse: the mean deformation is nil, and squeezing a feature has a price.
    weights = weights - weights.mean(axis=0)
    warped = aligned(maps, weights)
    template = warped.mean(axis=0)
    slopes = np.array(np.gradient(template, axis=(1, 0)))
    curvature = fields.curvature(slopes)
    penalty = _SMOOTHNESS * np.diag(roughness()) + _STRAIN * fields.strain(slopes)
    penalty[POSE], penalty[:, POSE] = 0, 0
    penalty[POSE, POSE] = _POSE_PRIOR
    stiffness = curvature + penalty

    def pulls(warped: Array, weights: Array) -> Array:
        """Linearised about `weights`, the criterion of a field w is w . stiffness . w - 2 w . pull."""
        forces = np.einsum("ayxc,nyxc->nayx", slopes, template - warped)
        return weights @ curvature + fields.gather(forces)

    pull = pulls(warped, weights)
    basis = _best_basis(stiffness, pull, modes)
    fit = basis @ np.linalg.solve(basis.T @ stiffness @ basis, basis.T)
    for _ in range(_FIT_STEPS - 1):
        weights = pull @ fit
        pull = pulls(aligned(maps, weights), weights)
    return np.asarray(pull @ fit)


def _best_basis(stiffness: Array, pulls: Array, modes: int) -> Array:
    """(SIZE, 4 + modes): the pose, and the S_i that lower the linearised criterion most.

    Whitened by the Cholesky factor, with the pose first so that it drops out, that is a PCA of the pulls.
    """
    order, first = np.concatenate([POSE, SHAPE]), len(POSE)
    factor = cholesky(stiffness[np.ix_(order, order)], lower=True)
    whitened = solve_triangular(factor, (pulls - pulls.mean(axis=0)).T[order], lower=True)[first:]
    leading = pca(whitened, min(modes, len(pulls) - 1), exact=True).mixtures
    basis = np.zeros((SIZE, first + leading.shape[1]))
    basis[POSE, np.arange(first)] = 1
    basis[SHAPE, first:] = solve_triangular(factor[first:, first:].T, leading)
    return basis


def _best_poses(maps: Array, weights: Array, labels: Array) -> tuple[Array, Array]:
    """The view and the pose, on a grid, under which each picture correlates best with a template."""
    poses = np.array(
        [
            (x, y, size * aspect - 1, size / aspect - 1)
            for x, y, size, aspect in product(_SHIFTS, _SHIFTS, _SIZES, _ASPECTS)
        ]
    )
    backwards = np.zeros((len(poses), SIZE))
    backwards[:, POSE] = -poses / np.tile(1 + poses[:, 2:], 2)
    small = maps[:, 1::3, 1::3]
    warped, flows = aligned(maps, weights)[:, 1::3, 1::3], fields_on(small.shape[1:3]).flow(backwards)
    scores = []
    for view in range(labels.max() + 1):
        template = _faded(warped[labels == view].mean(axis=0))
        posed = _unit(np.array([pull_back(template, flow) for flow in flows]))
        scores.append(small.reshape(len(maps), -1) @ posed.reshape(len(poses), -1).T)
    chosen, pose = np.divmod(np.hstack(scores).argmax(axis=1), len(poses))
    if len(set(chosen)) < len(scores):  # no view may be left empty
        return labels, weights
    weights = np.zeros_like(weights)
    weights[:, POSE] = poses[pose]
    return chosen, weights


def _first_labels(maps: Array, views: int) -> Array:
    """Ward's clusters of the sketches, once they are posed under a single template."""
    if views == 1:
        return np.zeros(len(maps), np.int64)
    weights = np.zeros((len(maps), SIZE))
    for _ in range(3):
        weights = _iterate(maps, weights, 0)
    tree = linkage(aligned(maps, weights).reshape(len(maps), -1), "ward")
    return np.asarray(cut_tree(tree, views)[:, 0])


def _energy(maps: Array, weights: Array, labels: Array) -> float:
    warped = aligned(maps, weights)
    spread = sum(warped[labels == view].var(axis=0).sum() * (labels == view).sum() for view in set(labels))
    return float(spread / ((warped**2).sum() or 1))


def _comparable(maps: Array, blur: float) -> Array:
    return _unit(np.array([_faded(band(each, blur)) for each in maps]))


def _faded(maps: Array) -> Array:
    """Zero at the border, so that nothing is seen beyond it."""
    down, across = (np.minimum(8 * (1 - np.abs(np.linspace(-1, 1, side))), 1) for side in maps.shape[:2])
    return np.asarray(maps * (down[:, None] * across)[..., None], np.float32)


def _unit(stack: Array) -> Array:
    norms = np.linalg.norm(stack.reshape(len(stack), -1), axis=1)
    return np.asarray(stack / np.maximum(norms, 1e-9)[:, None, None, None])
