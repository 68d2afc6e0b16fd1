"""Lucas and Kanade's (1981) method at one scale: in one window with its working shown, and at every pixel.

Each pixel of a window asks that `I_x dx + I_y dy + I_t = 0`. Least squares gives the normal equations
`sum(g g^T) step = -sum(g I_t)`, with g the gradient; the window is moved by the step, and the rest is asked again.
Images are (h, w) float32 in [0, 1].
"""

from dataclasses import dataclass
from typing import Literal

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view
from scipy import ndimage

from engine.alignment.flow_fields import gradients, pull_back
from engine.arrays import Array
from engine.stopping import Stop

Structure = Literal["flat", "edge", "corner"]

REACH = 10  # pixels; a window that runs further is taken to be lost
_FLAT_SLOPE = 0.008  # root mean square, per pixel
_EDGE_RATIO = 0.08  # of the eigenvalues
_DAMPING = 1e-6  # per pixel of the window; keeps the step finite where the matrix is singular
_SETTLED = 0.005  # pixels


class StopReason(Stop):
    SETTLED = "settled", True
    STEP_LIMIT = "not settled at the step limit"
    OUT_OF_REACH = f"the next step leads over {REACH} px from the start"


@dataclass(frozen=True)
class WindowTrack:
    template: Array  # (side, side): the window in the first image
    slopes: Array  # (side^2, 2): its gradients
    shifts: Array  # (k, 2): the start, and the estimate after each step
    views: Array  # (k, side, side): the second image at each of those
    stop_reason: StopReason

    @property
    def matrix(self) -> Array:
        return self.slopes.T @ self.slopes

    def right_side(self, step: int) -> Array:
        return -self.slopes.T @ (self.views[step] - self.template).ravel()

    @property
    def structure(self) -> Structure:
        weak, strong = np.linalg.eigvalsh(self.matrix) / len(self.slopes)
        return "flat" if strong < _FLAT_SLOPE**2 else "edge" if weak < _EDGE_RATIO * strong else "corner"

    def ellipse(self, noise: float) -> Array:
        """(65, 2) shifts that would change the window by `noise`, root mean square: the covariance's outline."""
        values, axes = np.linalg.eigh(self.matrix / len(self.slopes))
        angles = np.linspace(0, 2 * np.pi, 65)
        return (
            np.column_stack([np.cos(angles), np.sin(angles)]) * noise / np.sqrt(values + _DAMPING)
        ) @ axes.T


def track_window(
    first: Array, second: Array, centre: Array, radius: int, start: Array | None = None, steps: int = 30
) -> WindowTrack:
    """Follow the square of side 2 `radius` + 1 about the (x, y) `centre`, from the shift `start` or from none."""
    bordered = _window(first, centre, radius + 1)
    template = bordered[1:-1, 1:-1]
    slopes = np.column_stack([part[1:-1, 1:-1].ravel() for part in gradients(bordered)]).astype(np.float64)
    solver = np.linalg.inv(slopes.T @ slopes + _DAMPING * len(slopes) * np.eye(2)) @ slopes.T
    shifts = [np.zeros(2) if start is None else np.asarray(start, np.float64)]
    views = [_window(second, centre + shifts[0], radius)]
    reason = StopReason.STEP_LIMIT
    for _ in range(steps):
        step = -solver @ (views[-1] - template).ravel()
        if np.abs(shifts[-1] + step - shifts[0]).max() > REACH:
            reason = StopReason.OUT_OF_REACH
            break
        shifts.append(shifts[-1] + step)
        views.append(_window(second, centre + shifts[-1], radius))
        if np.hypot(*step) < _SETTLED:
            reason = StopReason.SETTLED
            break
    return WindowTrack(template, slopes, np.array(shifts), np.array(views), reason)


def mismatch_map(template: Array, second: Array, centre: Array) -> Array:
    """The root mean square difference at each whole shift within `REACH` of `centre`: what the steps descend."""
    around = _window(second, centre, len(template) // 2 + REACH)
    differences = sliding_window_view(around, template.shape) - template
    return np.sqrt(np.einsum("yxij,yxij->yx", differences, differences) / template.size)


def typical_places(image: Array, radius: int, allowed: Array) -> dict[Structure, Array]:
    """The (x, y) of the flattest window, the purest edge and the strongest corner, among `allowed` pixels."""
    xx, xy, yy = _mean_products(*gradients(image), radius)
    xx_centre, _, yy_centre = _mean_products(*gradients(image), 1)  # the edge should cross the middle
    middle, gap = (xx + yy) / 2, np.hypot((xx - yy) / 2, xy)
    weak, strong = middle - gap, middle + gap
    inside = np.zeros(image.shape, bool)
    inside[2 * radius : -2 * radius, 2 * radius : -2 * radius] = True
    merits: dict[Structure, Array] = {
        "flat": -strong,
        "edge": strong / (weak + _FLAT_SLOPE**2) * (xx_centre + yy_centre > strong),
        "corner": weak,
    }
    return {
        name: np.array(
            np.unravel_index(np.where(inside & allowed, merit, -np.inf).argmax(), image.shape)[::-1]
        )
        for name, merit in merits.items()
    }


def single_scale_flow(first: Array, second: Array, radius: int = 7, steps: int = 10) -> Array:
    """(h, w, 2): the same equations in a window about every pixel, with no pyramid."""
    along_x, along_y = gradients(first)
    xx, xy, yy = _mean_products(along_x, along_y, radius)
    xx, yy = xx + _DAMPING, yy + _DAMPING
    flow = np.zeros((*first.shape, 2), np.float32)
    for _ in range(steps):
        # Each pixel is linearised about its own flow, so the window solves for the whole flow and not a step.
        target = along_x * flow[..., 0] + along_y * flow[..., 1] - (pull_back(second, flow) - first)
        right_x, right_y = (
            ndimage.uniform_filter(slope * target, 2 * radius + 1) for slope in (along_x, along_y)
        )
        flow = (
            np.dstack([yy * right_x - xy * right_y, xx * right_y - xy * right_x])
            / (xx * yy - xy * xy)[..., None]
        )
    return flow


def _mean_products(along_x: Array, along_y: Array, radius: int) -> list[Array]:
    return [
        ndimage.uniform_filter(product, 2 * radius + 1)
        for product in (along_x**2, along_x * along_y, along_y**2)
    ]


def _window(image: Array, centre: Array, radius: int) -> Array:
    return pull_back(image, np.full((2 * radius + 1, 2 * radius + 1, 2), np.subtract(centre, radius)))
