"""The schedule: cameras for the rigid template, then the mean, then one mode after another."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import partial

import numpy as np

from engine.arrays import Array
from engine.blas import one_blas_thread
from engine.errors import InputError
from engine.geometry.procrustes import radius
from engine.geometry.subdivision import LoopSurface
from engine.keywords import entry_point
from engine.parallel import parallel_map
from engine.progress import tracked
from engine.records.outline_project import Project
from engine.shape.outlines.cameras import first_camera
from engine.shape.outlines.energy import ImageTerms
from engine.shape.outlines.generator import continuity_energy, find_generator
from engine.shape.outlines.joint import State, energy, improve, with_new_mode
from engine.shape.outlines.model import OutlineModel
from engine.shape.outlines.prior import Prior
from engine.shape.outlines.target import Target

DEFAULT_MODES, MAX_MODES = 6, 10
_RIGID_ROUNDS, _MEAN_ROUNDS, _MODE_ROUNDS = 4, 2, 4
_SHARPNESS = (0.3, 1.5)  # of the search for the contour generators, in the first round and the last


@dataclass(frozen=True, eq=False)
class _Step:
    state: State
    generators: Sequence[Array]
    energy: float


@entry_point(n_components="modes", components="modes", rank="modes")
def fit_outlines(
    project: Project, modes: int = DEFAULT_MODES, *, stiffness: float = 1.0, inextensibility: float = 1.0
) -> OutlineModel:
    """Learn a 3D shape and its modes of variation from outlines of different individuals, one image of each.

    After Cashman and Fitzgibbon (2013), "What shape are dolphins?". Each round finds afresh the curve on a
    subdivision surface behind every outline, then takes one least-squares step in the shapes and cameras.

    project: a rough closed template of about 100 vertices, and the outlines. Click four or five of its
        vertices in each, or head and tail may be exchanged. `engine.formats.outline_projects` reads one.
    modes: 0 to 10. More follow the outlines better, and take longer. At most one fewer than the outlines
        are used.
    stiffness: scales the thin-plate energy. Lower fits closer, and lets the unseen sides grow lumpy.
    inextensibility: scales the resistance to stretching the template. Lower it if the template's proportions
        are poor; 0 leaves the paper's terms alone.

    Returns an `OutlineModel`. `vertices(image)` is that individual's surface, with `project.surface.triangles`;
    `principal_modes()` gives the mean and the modes, and `overlaps()` each silhouette's intersection over union.

    >>> import numpy as np, trimesh
    >>> from engine import fit_outlines
    >>> from engine.records.outline_project import Outline, Project
    >>> ball, turn = trimesh.creation.icosahedron(), np.linspace(0, 2 * np.pi, 60, endpoint=False)
    >>> ovals = [Outline("egg", np.c_[width * np.cos(turn), 40 * np.sin(turn)]) for width in (45, 60)]
    >>> model = fit_outlines(Project(ball.vertices, ball.faces, tuple(ovals)), modes=1, inextensibility=0)
    >>> (model.overlaps() > 0.95).tolist(), bool(model.overlap(1, model.rigid_step) > 0.95)
    ([True, True], False)
    """
    if not 0 <= modes <= MAX_MODES:
        raise InputError(f"{modes} modes were asked for. Ask for 0 to {MAX_MODES}.")
    if not 0 < stiffness < np.inf:
        raise InputError(f"The stiffness is {stiffness}. Give a positive number, such as 1.")
    if not 0 <= inextensibility < np.inf:
        raise InputError(f"The inextensibility is {inextensibility}. Give 0 or a positive number, such as 1.")
    surface = project.surface
    points = surface.position @ project.template
    centre = points.mean(0)
    size = radius(points)
    template = (project.template - centre) / size
    targets, start = _start(project, template)
    prior = Prior.of(template, project.triangles, surface.bending, stiffness * len(targets), inextensibility)
    rounds = [_RIGID_ROUNDS, _MEAN_ROUNDS] + [_MODE_ROUNDS] * min(modes, len(targets) - 1)
    stages = np.concatenate([[-1], np.repeat(np.arange(len(rounds)) - 1, rounds)])
    with one_blas_thread():
        descent = _descend(surface, targets, prior, start, stages)
        steps = list(tracked("Fitting the surface to the outlines", descent, len(stages)))
    return _in_given_units(project, targets, steps, stages, centre, size)


def _start(project: Project, template: Array) -> tuple[list[Target], State]:
    """Outlines are brought to the template's scale, so that a view from the front counts no more than another."""
    points = project.surface.position[: len(template)] @ template
    targets, rotations, shifts = [], [], []
    for outline in project.outlines:
        target = Target.of(outline)
        rotation, scale, shift = first_camera(points, target, outline.rotation)
        targets.append(target.reduced(scale))
        rotations.append(rotation)
        shifts.append(shift / scale)
    ones = np.ones(len(targets))
    return targets, State(template[None], ones[:, None], np.array(rotations), ones, np.array(shifts))


def _descend(
    surface: LoopSurface, targets: Sequence[Target], prior: Prior, state: State, stages: Array
) -> Iterator[_Step]:
    at_rest = surface.position @ prior.template

    def match(image: int, sharpness: float) -> tuple[Array, ImageTerms]:
        generator = find_generator(surface, at_rest, state.posed(image), targets[image], sharpness)
        return generator, ImageTerms.of(surface, targets[image], generator, state.posed(image))

    terms: Sequence[ImageTerms] = ()
    for stage, sharpness in zip(stages, np.geomspace(*_SHARPNESS, len(stages)), strict=True):
        if stage == len(state.basis):
            state = with_new_mode(state, terms, prior)
        if terms:
            state = improve(state, terms, prior, rigid=stage < 0)
        generators, terms = zip(
            *parallel_map(partial(match, sharpness=sharpness), range(len(targets))), strict=True
        )
        continuity = sum(continuity_energy(at_rest[generator]) for generator in generators)
        yield _Step(state, generators, (energy(state, terms, prior) + continuity) / len(targets))


def _in_given_units(
    project: Project,
    targets: Sequence[Target],
    steps: Sequence[_Step],
    stages: Array,
    centre: Array,
    size: float,
) -> OutlineModel:
    states, units = [step.state for step in steps], np.array([target.unit for target in targets])
    basis = np.zeros((len(steps), *states[-1].basis.shape))
    weights = np.zeros((len(steps), *states[-1].weights.shape))
    for at, state in enumerate(states):
        basis[at, : len(state.basis)], weights[at, :, : len(state.basis)] = size * state.basis, state.weights
    basis[:, 0] += centre
    rotations = np.array([state.rotations for state in states])
    scales = np.array([state.scales for state in states]) * units / size
    shifts = np.array([state.shifts for state in states]) * units[:, None] + [each.centre for each in targets]
    shifts -= scales[..., None] * (rotations @ centre)[..., :2]
    generators, energies = (
        np.array([step.generators for step in steps]),
        np.array([step.energy for step in steps]),
    )
    return OutlineModel(project, basis, weights, rotations, scales, shifts, generators, energies, stages)
