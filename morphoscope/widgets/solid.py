"""A 3D view: a picture that is drawn for the screen, in one look at rest and in motion, and turned by dragging."""

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field, replace
from functools import partial
from typing import Any

import numpy as np

from engine.arrays import Array
from engine.image.crop import Crop
from engine.render.camera import Camera, direction
from engine.render.mesh import Mesh
from morphoscope.stage.controls import Action
from morphoscope.stage.panels import Dots, Handler, Lines, Picture
from morphoscope.stage.request import Gesture
from morphoscope.stage.settings import Settings
from morphoscope.stage.sight import PREFIX
from morphoscope.stage.stage import Stage, Turning
from morphoscope.widgets.orbit import dragged_angles
from morphoscope.widgets.renderings import Renderings, Shot

SIDE = 512  # of the square in whose pixels marks and gestures are, whatever the screen
_FIELD_OF_VIEW = np.pi / 4  # a link holds the camera as Plotly does
_TO_PLOTLY = np.array([[1.0, 0, 0], [0, 0, -1], [0, 1, 0]])  # its turntable has z up, and our world y
_LEAST_SIDE = 448  # of meshes in motion: where a solver makes the frames slow, fewer pixels would gain little
_REACH = 22  # screen pixels
_MESH_GAP = 0.15  # radii; no point of a surface is taken to lie farther from a vertex
_SKIN = 0.03  # radii; a mark so little under the surface still shows


def reset_of(settings: Settings, key: str, opening: Sequence[float] | Array) -> Action | None:
    """For a panel's Reset button, while the camera with that key is not where it opened."""
    is_turned = not np.allclose(settings.numbers(key, opening), opening, atol=2e-3)
    return partial(settings.forget, key) if is_turned else None


@dataclass(frozen=True)
class Grip:
    """A vertex in the hand, which moves it across the picture at the depth it was taken at."""

    vertex: int
    depth: float
    camera: Camera
    within: Crop

    def anchor(self, gesture: Gesture) -> Array:
        at = np.clip((gesture.x, gesture.y), self.within.corner, self.within.corner + self.within.extent)
        across = (at - self.camera.centre) / self.camera.focal
        return self.camera.position + self.depth * np.append(across, 1) @ self.camera.axes


@dataclass
class Solid:
    """A view of the ball of `radius` about `centre`, with y up. Its camera is the setting named `key`."""

    settings: Settings
    key: str = "camera"
    centre: Array = field(default_factory=lambda: np.zeros(3))
    radius: float = 1.0
    angles: tuple[float, float] = (20, 10)  # the opening azimuth and elevation
    size: float = 1.0  # the opening magnification
    _last: tuple[float, float] = (0.0, 0.0)
    _seen: Crop = field(default_factory=lambda: Crop.whole((SIDE, SIDE)))
    _depth: Array | None = None  # of the meshes, over what is seen
    _renderings: dict[str, Renderings] = field(default_factory=dict)  # by panel

    @property
    def _opening(self) -> Array:
        eye = _TO_PLOTLY @ direction(*self.angles) * 0.27 / np.tan(_FIELD_OF_VIEW / 2)
        return np.array([*(eye.round(3) / self.size).round(3), 0, 0, 0, 0, 0, 1])

    @property
    def _numbers(self) -> Array:
        """The eye, the target and up, in units of twice the ball's diameter."""
        return np.reshape(self.settings.numbers(self.key, self._opening, -50, 50), (3, 3))

    def camera(self, side: int = SIDE) -> Camera:
        """Before the visitor's zoom. It projects to the pixels of marks and gestures."""
        eye, target = self._numbers[:2] @ _TO_PLOTLY * 4 * self.radius
        offset = eye - target + (0, 0, 1e-4 * self.radius)
        extent = 2 * float(np.linalg.norm(offset)) * np.tan(_FIELD_OF_VIEW / 2)
        return Camera.looking_at(self.centre + target, offset, extent, (side, side))

    @property
    def keys(self) -> tuple[str, str]:
        """The settings that Reset puts back: the camera and the zoom."""
        return self.key, PREFIX + self.key

    @property
    def _angles(self) -> tuple[float, float]:
        eye, target, _ = self._numbers
        x, y, z = (eye - target) @ _TO_PLOTLY
        return math.degrees(math.atan2(x, z)), math.degrees(math.atan2(y, math.hypot(x, z)))

    def _turn_to(self, angles: tuple[float, float]) -> None:
        eye, target, _ = self._numbers
        eye = np.clip(target + _TO_PLOTLY @ direction(*angles) * np.linalg.norm(eye - target), -50, 50)
        self.settings[self.key] = np.concatenate([eye, target, (0, 0, 1)]).round(4)

    def turn(self, gesture: Gesture) -> None:
        if gesture.phase != "down":
            self._turn_to(dragged_angles(self._angles, self._last, gesture))
        self._last = (gesture.x, gesture.y)

    def grip(self, vertices: Array, gesture: Gesture) -> Grip | None:
        """The vertex nearest to the surface under the pointer, or else one near the pointer on the camera's side."""
        camera = self.camera()
        x, y, depth = camera.project(vertices).T
        offsets = np.hypot(x - gesture.x, y - gesture.y)
        under = self._depths_at(np.array([(gesture.x, gesture.y)]), self._depth)[0]
        gaps = np.hypot(offsets * depth / camera.focal, depth - under)
        if len(on := np.flatnonzero(gaps < _MESH_GAP * self.radius)):
            vertex = int(on[gaps[on].argmin()])
        elif len(near := np.flatnonzero((offsets < _REACH * gesture.pixel) & (depth > 0))):
            front = near[depth[near] < depth[near].min() + _MESH_GAP * self.radius]
            vertex = int(front[offsets[front].argmin()])
        else:
            return None
        return Grip(vertex, float(depth[vertex]), camera, self._seen)

    def panel(
        self,
        stage: Stage,
        meshes: Sequence[Mesh] = (),
        *,
        render: Callable[[Camera], Array] | None = None,
        subject: object = None,
        marks: Sequence[Lines | Dots] = (),
        handles: Sequence[Lines | Dots] = (),
        on_gesture: Handler | None = None,
        key: str = "",
        **panel: Any,
    ) -> Picture:
        """Call it after the player.

        render: draws in place of the meshes, given the camera of what is in sight, at the size that is wanted.
        subject: what `render` shows. While it and the view stay equal, the last picture is kept.
        marks, handles: with (n, 3) points. The meshes hide marks that lie behind them, but not handles.
        on_gesture: a tool that takes the pointer, in the pixels of `camera()`, and may pass it on to `turn`.
        key: for each of several panels that turn and zoom together.
        """
        key, moving = key or self.key, stage.moving or stage.animating
        stage.turnings[key] = Turning(self.key, self._angles, self._turn_to)
        sight = stage.sight(key, (SIDE, SIDE), fills=True, name=self.key)
        least = 0 if render else min(_LEAST_SIDE, *stage.screen.sizes.get(key, (SIDE,)))
        if moving and min(sight.crop.size) < least:
            sight = replace(sight, crop=sight.crop.resized(least / min(sight.crop.size)))
        camera, self._seen = self.camera(), sight.crop
        shot, kept = Shot(camera, sight.crop, moving), self._renderings.setdefault(key, Renderings())
        if render:
            image, self._depth = kept.of(subject, shot, lambda cropped: (render(cropped), None))
        else:
            image, self._depth = kept.of_meshes(meshes, shot)
        return Picture(
            key=key,
            image=image,
            sight=sight,
            marks=[
                *(self._flat(mark, camera, self._depth) for mark in marks),
                *(self._flat(mark, camera, None) for mark in handles),
            ],
            on_gesture=on_gesture or self.turn,
            on_reset=reset_of(self.settings, self.key, self._opening),
            **panel,
        )

    def _flat(self, mark: Lines | Dots, camera: Camera, depth: Array | None) -> Lines | Dots:
        """A point behind the camera or behind `depth` becomes NaN."""
        points = camera.project(mark.points)
        shows = (points[:, 2] > 0) & (
            points[:, 2] < self._depths_at(points[:, :2], depth) + _SKIN * self.radius
        )
        return replace(mark, points=np.where(shows[:, None], points[:, :2], np.nan))

    def _depths_at(self, points: Array, depth: Array | None) -> Array:
        """Infinite where nothing is drawn."""
        found = np.full(len(points), np.inf)
        if depth is not None:
            at = np.rint(replace(self._seen, size=depth.shape[:2]).placed(points))
            inside = ((at >= 0) & (at < depth.shape[::-1])).all(axis=1)
            columns, rows = at[inside].astype(int).T
            found[inside] = depth[rows, columns]
        return found
