"""Pairs of images whose true flow is known."""

from dataclasses import dataclass

import numpy as np
from scipy import ndimage
from skimage import data

from engine.alignment.flow_fields import pull_back
from engine.arrays import Array
from engine.folders import data_folder
from engine.formats.flow_files import read_flo
from engine.formats.images import read_image, resize
from engine.image.filters import gaussian
from engine.pixels import to_float

MIDDLEBURY = ("RubberWhale", "Dimetrodon", "Hydrangea")
_HEIGHT, _WIDTH = 320, 480


@dataclass(frozen=True, eq=False)
class FlowPair:
    first: Array  # (h, w) or (h, w, 3)
    second: Array
    truth: Array | None = None  # (h, w, 2), NaN where unknown


def motorcycle() -> FlowPair:
    """scikit-image's stereo pair at half size, 250 x 370; the flow is minus the disparity, up to 30 pixels."""
    left, right, disparity = (part[:, :740] for part in data.stereo_motorcycle())
    halved = np.where(np.isfinite(disparity), disparity, np.nan).reshape(250, 2, 370, 2).mean(axis=(1, 3)) / 2
    truth = np.stack([-halved, 0 * halved], axis=-1).astype(np.float32)
    return FlowPair(resize(to_float(left), (250, 370)), resize(to_float(right), (250, 370)), truth)


def installed_middlebury() -> list[str]:
    """Those of `MIDDLEBURY` that are in the data folder."""
    truths = data_folder() / "middlebury" / "other-gt-flow"
    return [name for name in MIDDLEBURY if (truths / name / "flow10.flo").is_file()]


def middlebury(name: str) -> FlowPair:
    folder = data_folder() / "middlebury"
    first, second = (read_image(folder / "other-data" / name / f"frame{frame}.png") for frame in (10, 11))
    return FlowPair(first, second, read_flo(folder / "other-gt-flow" / name / "flow10.flo"))


def layered_scene(seed: int = 0) -> FlowPair:
    """Balloons and a kite over hills, 320 x 480. Each layer shifts, turns and grows in its own way."""
    random = np.random.default_rng(seed)
    y, x = np.indices((_HEIGHT, _WIDTH))
    place = x + 1j * y
    first, second = np.zeros((2, _HEIGHT, _WIDTH, 3), np.float32)
    truth = np.zeros((_HEIGHT, _WIDTH, 2), np.float32)
    for colour, inside, centre, shift, factor in _layers(place, random):
        layer = np.dstack([colour, np.clip(inside + 0.5, 0, 1)]).astype(np.float32)
        forward = (place - centre) * (factor - 1) + shift
        backward = (place - centre - shift) / factor + centre - place
        moved = pull_back(layer, np.dstack([backward.real, backward.imag]))
        for frame, paint in ((first, layer), (second, moved)):
            frame += paint[..., 3:] * (paint[..., :3] - frame)
        truth[inside > 0] = np.dstack([forward.real, forward.imag])[inside > 0]
    noise = random.normal(0, 0.003, (2, *first.shape)).astype(np.float32)
    return FlowPair(np.clip(first + noise[0], 0, 1), np.clip(second + noise[1], 0, 1), truth)


def _layers(
    place: Array, random: np.random.Generator
) -> list[tuple[Array, Array, complex, complex, complex]]:
    """Back to front: colour, depth inside the outline, centre, shift, and turn and growth as one factor."""
    x, y = place.real, place.imag

    def grain(*widths: float) -> Array:
        octaves = [gaussian(random.normal(size=(_HEIGHT, _WIDTH)), width) * width**1.5 for width in widths]
        total = np.sum(octaves, axis=0)
        return (total / total.std())[..., None]

    def mix(one: tuple[float, ...], other: tuple[float, ...], share: Array) -> Array:
        return np.add(one, np.clip(share, 0, 1) * np.subtract(other, one))

    sky = mix((0.25, 0.5, 0.85), (0.95, 0.85, 0.75), y[..., None] / 280)
    sky += np.clip(0.15 + 0.2 * grain(1.5, 4, 10, 22), 0, 1) * (1 - sky)
    far = mix((0.25, 0.33, 0.5), (0.5, 0.56, 0.68), 0.5 + 0.2 * grain(1, 3, 7))
    near = mix((0.1, 0.27, 0.14), (0.5, 0.62, 0.25), 0.5 + 0.25 * grain(0.8, 2, 5))
    layers = [
        (sky, np.ones_like(x), 0j, 1.5 + 0j, 1 + 0j),
        (far, y - 215 - 18 * np.sin(x / 47) - 7 * np.sin(x / 19 + 1), 0j, -3 + 0j, 1 + 0j),
        (near, y - 272 - 14 * np.sin(x / 80 + 2), 0j, -8 + 0j, 1 + 0j),
    ]
    for centre, radius, shift, factor, cloth in (
        (130 + 115j, 66, 5 - 11j, 1.03 + 0j, ((0.82, 0.14, 0.16), (1, 0.85, 0.4))),
        (275 + 160j, 38, 12 + 6j, 1 + 0j, ((0.05, 0.33, 0.45), (0.95, 0.95, 0.9))),
    ):
        across, down = (x - centre.real) / radius, (y - centre.imag) / radius
        half_width = np.sqrt(np.clip(1 - np.where(down > 0, down / 1.35, down) ** 2, 1e-4, 1))
        half_width *= 1 - 0.3 * np.clip(down, 0, 1.3) ** 2
        longitude = np.arcsin(np.clip(across / half_width, -1, 1))
        gores = 0.5 + 3 * np.sin(7 * longitude) * np.sin(6 * down)
        shade = (0.62 + 0.36 * np.cos(longitude + 0.5))[..., None] * (1 + 0.02 * grain(1))
        basket = (np.abs(across) < 0.15) & (np.abs(down - 1.42) < 0.13)
        envelope = (np.abs(across) < half_width) & (np.abs(down - 0.15) < 1.15)
        colour = (
            np.where(down[..., None] > 1.29, (0.4, 0.25, 0.12), mix(cloth[0], cloth[1], gores[..., None]))
            * shade
        )
        inside = 2 * ndimage.gaussian_filter((envelope | basket).astype(float), 0.8) - 1
        layers.append((colour, inside, centre, shift, factor))
    kite = (place - (392 + 85j)) * np.exp(0.3j)
    panels = 0.5 + np.clip(kite.real, -1, 1) * np.clip(kite.imag, -1, 1) / 2
    sail = mix((0.45, 0.15, 0.55), (1, 0.55, 0.15), panels[..., None]) * (1 + 0.04 * grain(1, 2))
    layers.append(
        (sail, (52 - 1.3 * np.abs(kite.real) - np.abs(kite.imag)) / 1.6, 392 + 85j, -2 + 4j, np.exp(0.14j))
    )
    return layers
