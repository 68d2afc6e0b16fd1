"""What the organism can sense: the head, arches inside it, and how like white matter a place is."""

from dataclasses import dataclass

import numpy as np
from PIL import Image
from scipy import ndimage

from engine.arrays import Array
from engine.deformable.organism.body import REST_NODES, REST_RADII, TO_RIBS, upwards
from engine.errors import InputError
from engine.geometry.procrustes import as_pairs
from engine.jit import kernel

HEAD_LENGTH = 190.0  # mm
PIXELS_PER_MM = 1.5
_VIEW = (200, 170)  # mm, from the crown downwards
_SURVEY_SIDE = 256
_SMALLEST_HEAD = 40  # pixels
_NO_HEAD = "No head was found. Give an upright mid-sagittal T1 slice that shows the whole head or brain."


@dataclass(frozen=True, eq=False)
class StandardHead:
    """The head at a standard size and place, mirrored if `facing` is -1."""

    picture: Array
    crown: complex  # in the image's pixels
    scale: float  # the image's pixels per millimetre
    facing: int = 1

    def mirrored(self) -> "StandardHead":
        return StandardHead(np.ascontiguousarray(self.picture[:, ::-1]), self.crown, self.scale, -self.facing)

    @property
    def _middle(self) -> float:
        return float(self.picture.shape[1] - 1) / 2 / PIXELS_PER_MM

    def to_image(self, places: Array) -> Array:
        centred = as_pairs(places - self._middle) * (self.facing, 1)
        return np.asarray(centred * self.scale + (self.crown.real, self.crown.imag))

    def from_image(self, x: float, y: float) -> complex:
        return complex((x - self.crown.real) * self.facing, y - self.crown.imag) / self.scale + self._middle


def sample(picture: Array, places: Array) -> Array:
    where = [places.imag * PIXELS_PER_MM, places.real * PIXELS_PER_MM]
    return np.asarray(ndimage.map_coordinates(picture, where, order=1, mode="nearest"))


def find_head(grey: Array) -> tuple[StandardHead, Array]:
    """The view, and (k, 2) pixels along the top of the head."""
    shrink = max(1, round(max(grey.shape) / _SURVEY_SIDE))
    survey = ndimage.gaussian_filter(np.asarray(Image.fromarray(grey).reduce(shrink)), 1.0)
    air = float(np.percentile(survey, 10))
    bright = survey[survey > survey.mean()]
    if not bright.size or (tissue := float(np.median(bright))) <= air:
        raise InputError(_NO_HEAD)
    solid = ndimage.binary_opening(survey > air + 0.35 * (tissue - air))
    labels, _ = ndimage.label(ndimage.binary_dilation(solid, iterations=3))  # across the dark skull
    head = solid & (labels == np.bincount(labels[solid], minlength=1).argmax())
    rows, columns = np.nonzero(head)
    if not rows.size or min(np.ptp(rows), np.ptp(columns)) * shrink < _SMALLEST_HEAD or head.mean() > 0.97:
        raise InputError(_NO_HEAD)
    vault = columns[rows < rows.min() + 0.5 * np.ptp(columns)]  # above the nose and the shoulders
    left, right, centre = vault.min(), vault.max(), (shrink - 1) / 2
    if (right - left) * shrink < _SMALLEST_HEAD:
        raise InputError(_NO_HEAD)
    crown = complex((left + right) / 2 * shrink + centre, rows.min() * shrink + centre)
    scale = float(right - left) * shrink / HEAD_LENGTH
    step = scale / PIXELS_PER_MM
    width, height = (round(side * PIXELS_PER_MM) for side in _VIEW)
    corner = (crown.imag, crown.real - step * (width - 1) / 2)
    smooth = ndimage.gaussian_filter((grey - air) / (tissue - air), 0.35 * scale)
    picture = ndimage.affine_transform(smooth, [step, step], corner, (height, width), np.float64, order=1)
    across = np.linspace(left, right, 25).astype(int)
    across = across[head[:, across].any(axis=0)]
    scalp = np.column_stack([across, head[:, across].argmax(axis=0)]) * shrink + centre
    return StandardHead(picture, crown, scale), scalp


def find_arches(view: StandardHead, near: complex | None, count: int) -> list[Array]:
    """The nodes of the `count` distinct poses of the rest shape that look most like a bright band."""
    blurred = ndimage.gaussian_filter(ndimage.grey_opening(view.picture, 3), PIXELS_PER_MM * 0.8)
    brightness = np.log(np.maximum(blurred, 0.15))
    tops = (np.arange(70, 131, 2.0) + 1j * np.arange(36, 100, 2.0)[:, None]).ravel()
    reach = (TO_RIBS @ REST_RADII + 3)[5::2]
    found = []
    for size in (0.85, 0.95, 1.06, 1.18, 1.3):
        for height in (0.75, 1.05):
            for tilt in np.radians([-24, -16, -8, 0, 8, 16, 24]):
                nodes = size * np.exp(1j * tilt) * (REST_NODES.real + 1j * height * REST_NODES.imag)
                axis = TO_RIBS @ nodes
                tried = tops if near is None else near - axis
                ribs = upwards(axis)[5::2] * reach * PIXELS_PER_MM
                scores = _band_contrast(brightness, tried * PIXELS_PER_MM, axis[5::2] * PIXELS_PER_MM, ribs)
                found.append((scores.max(), nodes + tried[scores.argmax()]))
    arches: list[Array] = []
    for _, nodes in sorted(found, key=lambda pose: -pose[0]):
        if len(arches) < count and all(np.abs(nodes - other).mean() > 4 for other in arches):
            arches.append(nodes)
    return arches


@kernel
def _band_contrast(picture: Array, tops: Array, axis: Array, ribs: Array) -> Array:
    scores = np.zeros(len(tops))
    seen = np.zeros(3)
    for top in range(len(tops)):
        previous = 0.0
        for rib in range(len(axis)):
            for side in range(3):
                place = tops[top] + axis[rib] + (side - 1) * ribs[rib]
                row = min(max(int(place.imag + 0.5), 0), picture.shape[0] - 1)
                seen[side] = picture[row, min(max(int(place.real + 0.5), 0), picture.shape[1] - 1)]
            scores[top] += min(seen[1] - seen[0], 0.4) + min(seen[1] - seen[2], 0.4) + min(seen[1], 0.6)
            if rib:
                scores[top] -= abs(seen[1] - previous)
            previous = seen[1]
    return scores


def whiteness(view: StandardHead, nodes: Array) -> Array:
    """A picture that is 1 where the tissue is like that on the axis, and 0 for cortex, fluid and arteries."""
    axis = (TO_RIBS @ nodes)[4:]
    seen = ndimage.median_filter(sample(view.picture, axis), 5, mode="mirror")
    # The coil's shading is a slope from front to back; the upper values of each half are surely inside.
    halves = np.array_split(np.arange(len(axis)), 2)
    ends = [axis.real[half].mean() for half in halves]
    front, back = (max(float(np.percentile(seen[half], 60)), 0.1) for half in halves)
    along = (np.arange(view.picture.shape[1]) / PIXELS_PER_MM - ends[0]) / max(ends[1] - ends[0], 1)
    relative = view.picture / (front * (back / front) ** np.clip(along, -0.3, 1.3))
    around = axis + upwards(axis) * np.arange(7, 16, 2)[:, None]
    cortex = min(float(np.percentile(sample(relative, around), 55)), 0.88)
    contrast = (relative - cortex) / (1 - cortex)
    return np.asarray(np.interp(contrast, [-1, 0.15, 0.9, 1.3, 2.0], [-0.25, 0, 1, 1, 0]))


def brainstem_cue(view: StandardHead, nodes: Array) -> float:
    """From -1 to 1: positive if there is more tissue below the back half, where the brainstem should be."""
    patch = np.arange(8, 45, 3) + 1j * np.arange(35, 62, 3)[:, None]
    middle = complex((nodes[2].real + nodes[-2].real) / 2, nodes[6].imag)
    behind, ahead = (
        np.clip(sample(view.picture, middle + side), 0, 1.3).mean() for side in (patch, -patch.conj())
    )
    return float((behind - ahead) / (behind + ahead + 1e-6))
