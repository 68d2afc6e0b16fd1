"""Snakes (Kass, Witkin and Terzopoulos, 1987): run one to rest, or step it under the user's hand."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property, partial

import numpy as np
from numba.extending import register_jitable

from engine.arrays import Array
from engine.deformable.contours import as_contour, mask_of
from engine.deformable.potential import ImageEnergy, Level, Potential
from engine.deformable.region_search import region_outline
from engine.deformable.snake_model import Curve, Material, as_points
from engine.deformable.snake_motion import Chain, Coefficients, Pulls, advance, energies
from engine.deformable.snake_nodes import GRIP, measure, respaced, untangled
from engine.errors import InputError
from engine.image.gate import as_picture
from engine.jit import kernel
from engine.keywords import entry_point
from engine.parallel import parallel_map
from engine.render.backdrop import Backdrop
from engine.results import Shown
from engine.stopping import Stop

Point = Sequence[float] | Array
_Record = tuple[Array, Array, int]  # nodes, marks and level
_Start = tuple[Array, Array, Array]  # nodes, velocity and marks

_STEPS_PER_RECORD, _STEPS_PER_TIDY = 4, 12
_MOST_RECORDS, _MOST_COARSE_RECORDS = 400, 15
# Speeds in blurs per step.
_RESTING, _RESTING_ON_COARSE = 0.002, 0.01
# The middle start's blur, at most, as a share of the curve's radius.
_COARSEST_BLUR = 0.2
# The region's pull on a node one radius, and at most one blur, from its outline.
_REGION_SPRING, _STIFFEST_SPRING = 15.0, 1.0
_SAME_AREA = 0.025
_CALM, _COLLAPSED = 2, -1  # calm twice running, since a snake with mass is also slow at the turn of a swing


class StopReason(Stop):
    SETTLED = "The snake came to rest.", True
    COLLAPSED = "The snake collapsed: no edge held it. Start nearer the outline, or inflate it."
    STILL_MOVING = "The snake was still moving at the step limit. More damping would settle it."


@dataclass(frozen=True, eq=False, repr=False)
class Evolution(Shown):
    """A run, recorded every few steps from the start.

    history: the points (n, 2) of each record; n changes where the curve was resampled.
    energies: (records, 2), internal and image energy, both measured on the finest level.
    levels: (records,), the level of the potential that the snake felt.
    steps: how many time steps were taken in all.
    shape: the image's (h, w).
    held_by_region: the edges alone would not keep it where it ended.
    """

    history: tuple[Array, ...]
    energies: Array
    levels: Array
    steps: int
    stop_reason: StopReason
    closed: bool
    marks: tuple[Array, ...]
    shape: tuple[int, int]
    backdrop: Backdrop | None = None
    held_by_region: bool = False

    @property
    def points(self) -> Array:
        return self.history[-1]

    @cached_property
    def mask(self) -> Array:
        """(h, w) bool, the pixels enclosed. An open curve is closed by a straight line."""
        return mask_of([self.points], self.shape)

    @property
    def curve(self) -> Curve:
        return self.curve_at(-1)

    def curve_at(self, step: int) -> Curve:
        """The curve of one record, with its pins and corners."""
        return Curve.of_marked(self.history[step], self.marks[step], self.closed)

    def summary(self) -> dict[str, object]:
        return {name: getattr(self, name) for name in ("points", "closed", "steps", "stop_reason")}

    def picture(self) -> Array:
        return (self.backdrop or Backdrop.of(self.mask)).outlined([self.points], self.closed)


@dataclass(frozen=True, eq=False)
class SnakeState:
    """A moving snake. `velocity` (n, 2) is in pixels per step; `held` is the node that each spring grips."""

    curve: Curve
    velocity: Array | None = None
    held: tuple[int, ...] = ()


@entry_point(
    snake="points",
    alpha="tension",
    beta="rigidity",
    gamma="damping",
    w_edge="edge",
    w_line="line",
    sigma="smoothing",
    boundary_condition="closed",
)
def snake(
    image: Array,
    points: Array,
    *,
    closed: bool = True,
    pins: Sequence[int] = (),
    corners: Sequence[int] = (),
    tension: float = Material.tension,
    rigidity: float = Material.rigidity,
    mass: float = Material.mass,
    damping: float = Material.damping,
    balloon: float = Material.balloon,
    edge: float = ImageEnergy.edge,
    line: float = ImageEnergy.line,
    termination: float = ImageEnergy.termination,
    smoothing: float = ImageEnergy.smoothing,
    gradient_vector_flow: bool = ImageEnergy.gradient_vector_flow,
    region: bool = ImageEnergy.region,
    coarse_to_fine: bool = True,
) -> Evolution:
    """Pull a rough outline onto the nearby edges of an image, as an elastic curve.

    The curve obeys  mass v_tt + damping v_t - (tension v_s)_s + (rigidity v_ss)_ss = image force + balloon n.
    The settings mean the same at any number of points, image size and intensity scale. Useful ranges are in
    brackets; for comparison, a clear edge pulls with about 0.3.

    image: (h, w) grey or (h, w, 3) RGB, of any range, at least 8 pixels a side.
    points: the start, (n, 2) as (x, y) in pixels; or an (h, w) mask, whose largest object is outlined.
        scikit-image's points are (row, column), so pass those as `points[:, ::-1]`.
    closed: whether the last point joins the first.
    pins: indices of points that stay where they are; (0, -1) holds both ends of an open curve.
    corners: indices of points at which the curve may bend sharply.
    tension: shortens the curve like a rubber band. Above about 0.03, faint edges let go (0 to 0.1).
    rigidity: straightens it like a wire, which smooths over noise and rounds corners (0 to 0.02).
    mass: makes it coast past weak edges, and overshoot (0 to 5).
    damping: slows it. Raise this if it never comes to rest (0.1 to 3).
    balloon: inflates a closed curve, or deflates it if negative. 0.2 grows a small seed (-0.5 to 0.5).
    edge: the attraction to changes of brightness or colour (0 to 2).
    line: the attraction to dark lines, or to bright ones if negative (-2 to 2).
    termination: the attraction to corners and the ends of lines (0 to 2).
    smoothing: the finest blur, in per cent of the image's side or of 16 of the snake's radii, whichever is
        less, and at least a pixel. More ignores texture (0 to 3).
    gradient_vector_flow: spread the edges' pull over flat regions, which draws the curve into hollows.
    region: suit the forces and blur to the snake's surroundings, and not to the whole image. Also, where a loop
        holds one object on a ground of another colour, draw it to the outline that parts the two. That acts
        with `coarse_to_fine`, on a plain loop that only edges attract, up to a `smoothing` of 1.
    coarse_to_fine: begin on a blurred image, to feel edges from afar. Without it, only close ones are felt.

    Returns an `Evolution`, with `points` (m, 2), which are respaced, `mask` (h, w), `stop_reason`, and the
    `history` and `energies` of the run. A snake stays one curve; `t_snake` and `level_set` split and merge.

    Kass, Witkin and Terzopoulos, "Snakes: active contour models" (1987). The balloon is Cohen's (1991), and
    gradient vector flow is Xu and Prince's (1998).

    >>> import numpy as np, engine
    >>> y, x = np.indices((64, 64))
    >>> disc = np.hypot(x - 32, y - 32) < 15
    >>> found = engine.snake(disc * 1.0, [(12, 12), (52, 12), (52, 52), (12, 52)])
    >>> print(found.stop_reason)
    The snake came to rest.
    >>> round(np.hypot(*(found.points - 32).T).mean())  # the disc's radius
    15
    """
    material = Material(tension, rigidity, mass, damping, balloon)
    image = as_picture(image)
    potential = Potential(
        image, ImageEnergy(line, edge, termination, smoothing, gradient_vector_flow, region)
    )
    start = np.asarray(points)
    if start.shape[1:] != (2,):
        start = as_contour(start, potential.shape)
    curve = Curve(start, closed, tuple(pins), tuple(corners))
    run = evolve(potential, curve, material, coarse_to_fine=coarse_to_fine)
    return replace(run, backdrop=Backdrop.of(image))


def evolve(
    potential: Potential, curve: Curve, material: Material | None = None, *, coarse_to_fine: bool = True
) -> Evolution:
    """Let a snake come to rest on each level in turn, from a blur that suits its size down to the finest.

    A loop round one object of one colour goes straight to that region's outline instead.
    Without `coarse_to_fine` it feels only the finest level, and so keeps to the edges it already lies on.
    """
    material = material or Material()
    if not material.balloon:  # which may go anywhere
        potential = potential.around(curve.points)
    closed, start = bool(curve.closed), placed(potential, curve)
    if not coarse_to_fine or _is_resting(potential, start, closed, material):
        return _run(potential, start, closed, material)
    if closed and potential.energy.seeks_region and not (material.balloon or curve.pins or curve.corners):
        outline = region_outline(potential.pixels, as_points(start[0]), len(start[0]))
        if outline is not None and (run := _run_to_region(potential, start, material, outline)):
            return run
    level = _first_level(potential, start[0], closed)
    # Too little blur catches on texture and too much lets neighbours interfere, so try either side as well.
    levels = range(max(level - 1, 0), min(level + 2, len(potential.levels)))
    runs = parallel_map(partial(_records, potential, start, closed, material), reversed(levels))
    records, reason = min(
        reversed(list(runs)),
        key=lambda run: (run[1] is StopReason.COLLAPSED, _misfit(run[0], potential, closed, material)),
    )
    return _recorded(records, reason, potential, closed, material)


def _run_to_region(
    potential: Potential, start: _Start, material: Material, outline: Array
) -> Evolution | None:
    """Springs draw the snake to the region's outline, and let go if the edges there hold it by themselves."""
    finest, coefficients, marks = potential.finest, material.coefficients(), start[2]
    nodes, velocity, target = (
        start[0].copy(),
        start[1].copy(),
        _within(potential, outline @ np.array([1, 1j])),
    )
    radius = measure(target, True)[0] / (2 * math.pi)
    spring = min(_REGION_SPRING / radius, _STIFFEST_SPRING / finest.blur)
    records = [(nodes.copy(), marks, 0)]
    for _ in range(_MOST_COARSE_RECORDS):
        for _ in range(_STEPS_PER_RECORD):
            pulls = Pulls(load=spring * (target - nodes))
            speed = advance(
                (nodes, velocity, marks, True), finest, potential.far_corner, coefficients, pulls, 1
            )
        records.append((nodes.copy(), marks, 0))
        if speed * coefficients[3] < _RESTING_ON_COARSE:
            break
    if collapsed(nodes, True, finest.blur):
        return None
    held = tidied(nodes, np.zeros_like(nodes), marks, True, finest.blur)
    records[-1] = (held[0], held[2], 0)
    free = _run(potential, held, True, material, records[:-1])
    strayed = np.abs(free.curve.nodes[:: len(free.points) // 16, None] - held[0]).min(axis=1)
    area, free_area = (abs(measure(curve, True)[1]) for curve in (held[0], free.curve.nodes))
    if free.stop_reason.is_settled and abs(free_area / area - 1) < _SAME_AREA and strayed.max() < radius / 5:
        return free
    return replace(_recorded(records, StopReason.SETTLED, potential, True, material), held_by_region=True)


def _misfit(records: Sequence[_Record], potential: Potential, closed: bool, material: Material) -> float:
    """Low for a curve on strong edges that, unless it is a balloon, is about as long as it was drawn."""
    first, last = (measure(records[end][0], closed)[0] + 1e-9 for end in (0, -1))
    in_image = energies(*records[-1][:2], closed, potential.finest, *material.coefficients()[:2])[1]
    return in_image + (0.0 if material.balloon else abs(math.log(last / first)))


def _run(
    potential: Potential, start: _Start, closed: bool, material: Material, earlier: Sequence[_Record] = ()
) -> Evolution:
    """On the finest level."""
    return _recorded(*_records(potential, start, closed, material, 0, earlier), potential, closed, material)


def _records(
    potential: Potential,
    start: _Start,
    closed: bool,
    material: Material,
    first_level: int,
    earlier: Sequence[_Record] = (),
) -> tuple[list[_Record], StopReason]:
    chain, records = (
        (start[0].copy(), start[1].copy(), start[2], closed),
        [*earlier, (start[0], start[2], first_level)],
    )
    for level in range(first_level, -1, -1):
        felt, room = potential.levels[level] if level else potential.finest, _MOST_RECORDS - len(records)
        most, resting = (min(_MOST_COARSE_RECORDS, room), _RESTING_ON_COARSE) if level else (room, _RESTING)
        chain, passed, outcome = _settle(
            chain,
            felt,
            potential.far_corner,
            material.coefficients(),
            Pulls(),
            potential.finest.blur,
            resting,
            _STEPS_PER_RECORD,
            most,
        )
        records += [(nodes, marks, level) for nodes, marks in passed]
        if outcome == _COLLAPSED:
            return records, StopReason.COLLAPSED
    return records, StopReason.SETTLED if outcome == _CALM else StopReason.STILL_MOVING


@kernel
def _settle(
    chain: Chain,
    level: Level,
    far_corner: complex,
    coefficients: Coefficients,
    pulls: Pulls,
    blur: float,
    resting: float,
    steps: int,
    most: int,
) -> tuple[Chain, list[tuple[Array, Array]], int]:
    """Gives the chain, up to `most` records of nodes and marks, and `_COLLAPSED` or how many of the last were calm."""
    passed, calm = [(chain[0], chain[2]) for _ in range(0)], 0
    while len(passed) < most and calm < _CALM:
        speed = advance(chain, level, far_corner, coefficients, pulls, steps)
        nodes, velocity, marks, closed = chain
        if collapsed(nodes, closed, blur):
            return chain, passed, _COLLAPSED
        nodes, velocity, marks = tidied(nodes, velocity, marks, closed, blur)
        chain = nodes, velocity, marks, closed
        passed.append((nodes.copy(), marks))
        calm = calm + 1 if speed * coefficients[3] < resting * 0.4 else 0
    return chain, passed, calm


def _recorded(
    records: Sequence[_Record], reason: StopReason, potential: Potential, closed: bool, material: Material
) -> Evolution:
    finest, coefficients = potential.finest, material.coefficients()
    return Evolution(
        history=tuple(as_points(record[0]) for record in records),
        energies=np.array([energies(*record[:2], closed, finest, *coefficients[:2]) for record in records]),
        levels=np.array([record[2] for record in records]),
        steps=(len(records) - 1) * _STEPS_PER_RECORD,
        stop_reason=reason,
        closed=closed,
        marks=tuple(record[1] for record in records),
        shape=potential.shape,
    )


def step(
    potential: Potential,
    state: SnakeState,
    material: Material | None = None,
    *,
    springs: Sequence[tuple[int | Point, Point]] = (),
    volcano: tuple[Point, float] | None = None,
    steps: int = 12,
    level: int = 0,
) -> SnakeState:
    """Advance a snake under the user's hand.

    springs: (grip, anchor) pairs. The grip is a node index, or a position whose nearest node is taken; pass
        the last state's `held` to keep hold. Springs are stiff: the node goes to its anchor, even a pin.
    volcano: (centre, radius in pixels) of a cone that pushes the curve away.
    """
    curve, closed, blur = state.curve, bool(state.curve.closed), potential.finest.blur
    nodes, marks = curve.nodes, curve.marks
    velocity = np.zeros_like(nodes) if state.velocity is None else state.velocity @ np.array([1, 1j])
    if not all(isinstance(grip, int | np.integer) for grip, _ in springs):
        nodes, velocity, marks = respaced(nodes, velocity, marks, closed, blur)
    for spring, (grip, _) in enumerate(springs):
        held = grip if isinstance(grip, int | np.integer) else np.abs(nodes - complex(*grip)).argmin()
        marks[held] |= GRIP << spring
    nodes, velocity, marks = respaced(nodes, velocity, marks, closed, blur)
    anchors = _within(potential, np.array([complex(*anchor) for _, anchor in springs], np.complex128))
    pulls = Pulls(anchors, (complex(*volcano[0]), float(volcano[1]))) if volcano else Pulls(anchors)
    coefficients = (material or Material()).coefficients()
    for done in range(0, steps, _STEPS_PER_TIDY):
        moved, speeds = nodes.copy(), velocity.copy()
        chain, count = (moved, speeds, marks, closed), min(_STEPS_PER_TIDY, steps - done)
        advance(chain, potential.levels[level], potential.far_corner, coefficients, pulls, count)
        if collapsed(moved, closed, blur):
            break
        nodes, velocity, marks = tidied(moved, speeds, marks, closed, blur)
    # Curve drops nodes that coincide, as they can in a corner of the image; their velocities go too.
    kept = (np.abs(nodes - np.roll(nodes, 1)) > 1e-8) | (np.arange(len(nodes)) == (-1 if closed else 0))
    if not kept.all():
        marks = np.bitwise_or.reduceat(marks, np.flatnonzero(kept))
        nodes, velocity = nodes[kept], velocity[kept]
    grips = tuple(int(np.argmax(marks & (GRIP << spring))) for spring in range(len(springs)))
    return SnakeState(Curve.of_marked(as_points(nodes), marks, closed), as_points(velocity), grips)


def _within(potential: Potential, nodes: Array) -> Array:
    corner = potential.far_corner
    return np.asarray(nodes.real.clip(0, corner.real) + 1j * nodes.imag.clip(0, corner.imag))


def placed(potential: Potential, curve: Curve) -> tuple[Array, Array, Array]:
    """The start as nodes on the image, at rest, with their marks."""
    closed, blur = bool(curve.closed), potential.finest.blur
    nodes, velocity, marks = respaced(curve.nodes, np.zeros_like(curve.nodes), curve.marks, closed, blur)
    inside = _within(potential, nodes)
    if (inside != nodes).all() and (not closed or collapsed(inside, closed, blur)):
        height, width = potential.shape
        raise InputError(
            f"The start lies wholly outside the {width} x {height} image. Give points as (x, y) in pixels."
        )
    return tidied(inside, velocity, marks, closed, blur)


@register_jitable(inline="always")
def tidied(
    nodes: Array, velocity: Array, marks: Array, closed: bool, blur: float
) -> tuple[Array, Array, Array]:
    nodes, velocity, marks = untangled(nodes, velocity, marks, closed)
    return respaced(nodes, velocity, marks, closed, blur)


@register_jitable(inline="always")
def collapsed(nodes: Array, closed: bool, blur: float) -> bool:
    """Shrunk to a dot, or flattened so that it encloses nothing."""
    length, area, _, _ = measure(nodes, closed)
    return 2 * abs(area) <= 0.75 * blur * length if closed else length < blur


def _is_resting(potential: Potential, start: _Start, closed: bool, material: Material) -> bool:
    """Whether it lies on an edge already."""
    nodes, _, marks = start
    trial, coefficients = (nodes.copy(), np.zeros_like(nodes), marks, closed), material.coefficients()
    speed = advance(trial, potential.finest, potential.far_corner, coefficients, Pulls(), _STEPS_PER_RECORD)
    return bool(speed * coefficients[3] < _RESTING and potential.values(as_points(nodes)).mean() < -0.05)


def _first_level(potential: Potential, nodes: Array, closed: bool) -> int:
    """The coarsest level that leaves an object of this size its shape."""
    length, area, _, _ = measure(nodes, closed)
    radius = 2 * abs(area) / max(length, 1e-9) if closed else length / math.pi
    return sum(level.blur <= _COARSEST_BLUR * radius for level in potential.levels[1:])
