"""Motor skills: twitch the length, bend and thickness muscles, and keep what the sensors like."""

import numpy as np

from engine.arrays import Array
from engine.deformable.organism.body import REST_NODES, REST_RADII, TO_RIBS
from engine.deformable.organism.senses import PIXELS_PER_MM
from engine.image.sampling import bilinear
from engine.jit import inline, kernel

_REST_LINKS = np.diff(REST_NODES)
_BEND_GIVE = np.array([0.4, 0.4, 0.3, 0.2, 0.2, 0.2, 0.25, 0.3, 0.35, 0.4])  # radians
_THICKNESS_GIVE = np.array([0.3, 0.3, 0.25, 0.25, 0.22, 0.2, 0.2, 0.22, 0.25, 0.3, 0.25, 0.25])  # log ratio
_STIFFNESS = 0.004
_EDGE_REACH = 0.9  # mm
_FILL_WEIGHT = 0.1


def flex(
    white: Array, nodes: Array, radii: Array, part: tuple[int, int], tries: int, reach: float
) -> tuple[Array, Array, float]:
    """The nodes, radii and fitness after `tries` twitches of about `reach` mm among the nodes of `part`."""
    random = np.random.default_rng(tries)
    joints, kinds = random.integers(*part, tries), random.integers(0, 6, tries)
    sizes = reach * np.linspace(1, 0.3, tries) * (random.normal(size=tries) + 1j * random.normal(size=tries))
    nodes, radii = nodes.copy(), radii.copy()
    return nodes, radii, float(_climb(white, nodes, radii, joints, kinds, sizes))


@inline
def _sense(white: Array, place: complex) -> float:
    return bilinear(white, place.real * PIXELS_PER_MM, place.imag * PIXELS_PER_MM)


@inline
def _length(link: complex) -> float:
    length: float = np.sqrt(link.real**2 + link.imag**2) + 1e-9
    return length


@inline
def _strain(nodes: Array, radii: Array) -> float:
    """Squared departures from the rest shape, each in units of its muscle's give."""
    strain, previous, previous_bulge = 0.0, 1 + 0j, 0.0
    for node in range(len(nodes)):
        bulge = np.log(radii[node] / REST_RADII[node])
        strain += 0.5 * (bulge / _THICKNESS_GIVE[node]) ** 2
        if node:
            strain += 0.5 * ((bulge - previous_bulge) / _THICKNESS_GIVE[node]) ** 2
            change = (nodes[node] - nodes[node - 1]) / _REST_LINKS[node - 1]
            strain += (np.log(_length(change)) / 0.25) ** 2
            change *= 1 / _length(change)
            if node > 1:
                strain += (_length(change - previous) / _BEND_GIVE[node - 2]) ** 2
            previous = change
        previous_bulge = bulge
    return strain


@inline
def _rib(white: Array, centre: complex, radius: float, outwards: complex) -> float:
    """Reward an edge at the rib's tip, and white matter all along it."""
    inside = _sense(white, centre + outwards * max(radius - _EDGE_REACH, 0.0))
    outside = _sense(white, centre + outwards * (radius + _EDGE_REACH))
    filled = (inside + _sense(white, centre + outwards * (0.35 * radius))) / 2
    return inside - outside + _FILL_WEIGHT * radius * (4 * filled - 3)


@inline
def _fitness(white: Array, nodes: Array, radii: Array, axis: Array, reach: Array) -> float:
    last = len(axis) - 1
    for rib in range(last + 1):
        centre, radius = 0j, 0.0
        for node in range(max(rib // 3 - 2, 0), min(rib // 3 + 4, len(nodes))):
            centre += TO_RIBS[rib, node] * (nodes[node] - nodes[rib // 3])
            radius += TO_RIBS[rib, node] * radii[node]
        axis[rib], reach[rib] = centre + nodes[rib // 3], radius
    total, along = 0.0, 1 + 0j
    for rib in range(last + 1):
        before, after = max(rib - 1, 0), min(rib + 1, last)
        length = _length(axis[after] - axis[before])
        along = (axis[after] - axis[before]) * (1 / length)
        # Where the body tapers, the discs touch the skin ahead of their centres.
        taper = min(max((reach[before] - reach[after]) / length, -0.8), 0.8)
        lean = complex(taper, np.sqrt(1 - taper**2))
        total += _rib(white, axis[rib], reach[rib], along * lean)
        total += _rib(white, axis[rib], reach[rib], along * np.conj(lean))
    for turn in (0.5 - 0.866j, 0.866 - 0.5j, 1 + 0j, 0.866 + 0.5j, 0.5 + 0.866j):
        total += _rib(white, axis[last], reach[last], along * turn)
    return total / (2 * last + 7) - _STIFFNESS * _strain(nodes, radii)


@kernel
def _climb(white: Array, nodes: Array, radii: Array, joints: Array, kinds: Array, sizes: Array) -> float:
    axis, reach = np.zeros(len(TO_RIBS), np.complex128), np.zeros(len(TO_RIBS))
    moved, swollen, best = nodes.copy(), radii.copy(), -np.inf
    for twitch in range(len(joints)):
        joint, kind, size = joints[twitch], kinds[twitch], sizes[twitch] if twitch else 0j
        for node in range(len(nodes)):
            moved[node], swollen[node] = nodes[node], radii[node]
            beyond = node <= joint if joint < len(nodes) // 2 else node >= joint
            if kind == 0 and beyond:  # bend and stretch about the joint
                moved[node] += (nodes[node] - nodes[joint]) * size * 0.1
            elif kind == 1 and beyond:  # one link carries all that lies beyond it
                moved[node] += size
            elif kind == 2:
                moved[node] += size * max(1 - abs(node - joint) / 2.5, 0.0)
            elif kind == 3 and node == joint:
                moved[node] += size
            elif kind >= 4 and node == joint:  # thicken, about the axis or to one side
                swollen[node] = max(radii[node] + 0.4 * size.real, 0.6)
                moved[node] += (kind - 4) * 0.4 * size * size.real / _length(size)
        fitness = _fitness(white, moved, swollen, axis, reach)
        if fitness > best:
            best = fitness
            for node in range(len(nodes)):
                nodes[node], radii[node] = moved[node], swollen[node]
    return best
