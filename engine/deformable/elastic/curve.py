"""An elastic curve: E = ∫ stretch (s - s0)² + bend (curvature - curvature0)² + twist (torsion - torsion0)² du."""

import numpy as np

from engine.arrays import Array
from engine.deformable.elastic.body import banded, shared_out
from engine.deformable.elastic.conditions import Conditions
from engine.geometry.vectors import add_to, blend, cross, dot, minus, row
from engine.jit import kernel


class Curve:
    """A polyline of (n, 3) evenly spaced points, curved everywhere at rest so that its torsion is defined.

    `mass` is in kg, `stretch` in N, `bend` and `twist` in N m², and the wire's `radius` in metres.
    """

    kind = "curve"

    def __init__(
        self, rest: Array, mass: float, stretch: float, bend: float, twist: float, radius: float
    ) -> None:
        self.rest, self.radius = rest, radius
        self.masses = np.full(len(rest), mass / len(rest))
        self._rest_form = _form(rest)[0]
        self._spacing = self._rest_form[:, 0].mean()
        self._weights = np.array([stretch, bend, twist]) / self._spacing
        # Term i spans vertices i to i + 3. Slots past the end have no slope, so any index will do there.
        self._spans = np.minimum(np.arange(len(rest) - 1)[:, None] + np.arange(4), len(rest) - 1)
        self._coordinates = (3 * self._spans[:, :, None] + np.arange(3)).reshape(-1, 12)

    def energy(self, positions: Array, conditions: Conditions) -> tuple[float, Array]:
        change, slopes = self._change(positions)
        stress = self._scaled(conditions) * change
        pulls = 2 * np.einsum("ik,ikc->ic", stress, slopes)
        gradient = np.bincount(self._coordinates.ravel(), pulls.ravel())
        return float(np.vdot(stress, change)), gradient.reshape(-1, 3)

    def stiffness(self, positions: Array, conditions: Conditions) -> Array:
        """The Gauss-Newton matrix."""
        slopes = self._change(positions)[1]
        blocks = 2 * (slopes.transpose(0, 2, 1) * self._scaled(conditions)) @ slopes
        return banded(self._coordinates, blocks, positions.size)

    def strain(self, positions: Array) -> Array:
        """At the wire's surface, where bending and twisting strain it most."""
        strains = np.linalg.norm(self._change(positions)[0] * [1, self.radius, self.radius], axis=1)
        totals, counts = (
            shared_out(self._spans, amounts, len(positions)) for amounts in (strains, np.ones_like(strains))
        )
        return totals / counts / self._spacing

    def _scaled(self, conditions: Conditions) -> Array:
        return self._weights * 10.0 ** np.array([conditions.stretch, conditions.bend, conditions.twist])

    def _change(self, positions: Array) -> tuple[Array, Array]:
        form, slopes = _form(positions)
        change = form - self._rest_form
        change[:, 2] = (change[:, 2] + np.pi) % (2 * np.pi) - np.pi
        return change, slopes.reshape(-1, 3, 12)


@kernel
def _form(points: Array) -> tuple[Array, Array]:
    """Per edge: its length, the tangent's turn to the next edge, and the binormal's turn after that.

    The two turns are curvature and torsion times length. Also their slopes by the four vertices involved.
    """
    edges = len(points) - 1
    form, slopes = np.zeros((edges, 3)), np.zeros((edges, 3, 4, 3))
    for i in range(edges):
        a = minus(row(points, i + 1), row(points, i))
        length_a = np.sqrt(dot(a, a) + 1e-20)
        form[i, 0] = length_a
        add_to(slopes[i, 0], 0, -1 / length_a, a)
        add_to(slopes[i, 0], 1, 1 / length_a, a)
        if i + 1 == edges:
            continue
        b = minus(row(points, i + 2), row(points, i + 1))
        square_b = dot(b, b) + 1e-20
        binormal = cross(a, b)
        square = dot(binormal, binormal) + 1e-20
        area = np.sqrt(square)
        form[i, 1] = np.arctan2(area, dot(a, b))
        inward_a, inward_b = cross(binormal, a), cross(binormal, b)
        add_to(slopes[i, 1], 0, 1 / (area * length_a**2), inward_a)
        add_to(slopes[i, 1], 1, -1 / area, blend(1 / length_a**2, inward_a, 1 / square_b, inward_b))
        add_to(slopes[i, 1], 2, 1 / (area * square_b), inward_b)
        if i + 2 == edges:
            continue
        c = minus(row(points, i + 3), row(points, i + 2))
        following = cross(b, c)
        length_b = np.sqrt(square_b)
        form[i, 2] = np.arctan2(length_b * dot(a, following), dot(binormal, following))
        first, last = -length_b / square, length_b / (dot(following, following) + 1e-20)
        along_a, along_c = dot(a, b) / square_b, dot(c, b) / square_b
        add_to(slopes[i, 2], 0, first, binormal)
        add_to(slopes[i, 2], 1, 1.0, blend(-(1 + along_a) * first, binormal, along_c * last, following))
        add_to(slopes[i, 2], 2, 1.0, blend(along_a * first, binormal, -(1 + along_c) * last, following))
        add_to(slopes[i, 2], 3, last, following)
    return form, slopes
