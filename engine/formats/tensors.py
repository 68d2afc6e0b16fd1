"""Arrays of images as photo sets."""

import math
from dataclasses import replace

import numpy as np

from engine.arrays import Array
from engine.errors import InputError
from engine.formats.containers.array_files import read_arrays
from engine.formats.containers.files import Source, name_of
from engine.formats.images import reduced_shape, resize, to_unit_range
from engine.formats.labels.arranging import MAX_FACTORS, missing_notes, reduction_notes, working_pixels
from engine.formats.labels.layouts import FACTOR_ROLES, Layout, check_layout, guess_image_shape, guess_layout
from engine.parallel import parallel_map
from engine.progress import tracked
from engine.records.photo_set import Factor, PhotoSet
from engine.wording import counted, listed


def read_tensor(source: Source) -> PhotoSet:
    """The largest array of a .npy, .npz or .mat file, in the layout that its shape suggests."""
    (key, array), *others = read_arrays(source).items()
    layout = guess_layout(array.shape, matlab=name_of(source).lower().endswith(".mat"))
    photos = tensor_to_photo_set(array, layout)
    notes = (
        [f"Took {key}, the largest array, and not {listed([key for key, _ in others])}."] if others else []
    )
    return replace(photos, notes=(*notes, *photos.notes))


def tensor_to_photo_set(array: Array, layout: Layout) -> PhotoSet:
    """Values may have any range. NaN marks a missing pixel or photo, and so does a wholly black photo."""
    check_layout(layout, array.shape)
    axes = ", ".join(f"{role} ({size:,})" for role, size in zip(layout.roles, array.shape, strict=True))
    notes = [f"Read the axes as {axes}."]
    factors, array = _factors_first(array, layout.roles)
    grid = array.shape[: len(factors)]
    pixels = working_pixels(math.prod(grid))

    stack = _in_unit_range(array, notes).reshape(-1, *array.shape[len(factors) :])
    present = _fill_gaps(stack, notes)
    if "pixels" in layout.roles:
        stack = _unflattened(stack, layout, notes)
    if stack.shape[-1] == 1:
        stack = stack[..., 0]
    shape = reduced_shape(stack.shape[1:], pixels)
    if shape != stack.shape[1:3]:
        notes += reduction_notes(stack.shape[1:3], shape)
        reduced = parallel_map(lambda image: resize(image, shape), stack)
        stack = np.stack(list(tracked("Reducing the images", reduced, len(stack))))
    notes += missing_notes(present.reshape(grid), factors)
    return PhotoSet(stack.reshape(grid + stack.shape[1:]), present.reshape(grid), factors, notes=tuple(notes))


def _factors_first(array: Array, roles: tuple[str, ...]) -> tuple[tuple[Factor, ...], Array]:
    """A view with the factors that vary first, people leading, and the image's axes after them."""
    order = sorted(
        (axis for axis, role in enumerate(roles) if role in FACTOR_ROLES), key=lambda a: roles[a] != "person"
    )
    varying = [axis for axis in order if array.shape[axis] > 1] or order[:1]
    if len(varying) > MAX_FACTORS:
        raise InputError(
            f"The array has {len(varying)} factors; the limit is {MAX_FACTORS}. Merge some axes."
        )
    working_pixels(math.prod(array.shape[axis] for axis in varying))
    factors = tuple(
        Factor(
            f"factor {place}" if roles[axis] == "other" else roles[axis],
            tuple(str(level + 1) for level in range(array.shape[axis])),
        )
        for place, axis in enumerate(varying, 1)
    )
    image_axes = [roles.index(role) for role in ("pixels", "height", "width", "colour") if role in roles]
    single = [axis for axis in order if axis not in varying]
    return factors, array.transpose(single + varying + image_axes)[(0,) * len(single)]


def _in_unit_range(array: Array, notes: list[str]) -> Array:
    """A contiguous copy, so that the caller's array stays as it is."""
    if array.dtype == np.uint8 and array.max() > 1:
        return array.copy()
    known = np.isfinite(array)
    low, high = array.min(where=known, initial=0), array.max(where=known, initial=0)
    if low < 0 or high > 1:
        notes.append(f"Scaled the values so that {low:.6g} is black and {high:.6g} is white.")
    scaled = to_unit_range(array)
    return scaled.copy() if scaled is array else np.ascontiguousarray(scaled)


def _fill_gaps(stack: Array, notes: list[str]) -> Array:
    """Which images are present. In place, absent ones turn zero and lone gaps take the pixel's mean."""
    flat = stack.reshape(len(stack), -1)
    known = np.isfinite(flat)
    counts = known.sum(axis=1)
    np.copyto(flat, 0, where=~known)
    present = (2 * counts > counts.max()) & flat.any(axis=1)
    if not present.any():
        raise InputError("Every image in the array is black or NaN. Check which array was saved.")
    flat[~present] = 0
    known[~present] = False
    gaps = ~known & present[:, None]
    if gaps.any():
        np.copyto(flat, flat.sum(axis=0) / np.maximum(known.sum(axis=0), 1), where=gaps, casting="same_kind")
        notes.append(
            f"Filled {counted(int(gaps.sum()), 'missing value')} with the same pixel's mean in other photos."
        )
    return present


def _unflattened(stack: Array, layout: Layout, notes: list[str]) -> Array:
    height, width = layout.image_shape or guess_image_shape(stack.shape[1])
    spare = height * width - stack.shape[1]
    notes.append(
        f"Unfolded {stack.shape[1]:,} pixels to {width} × {height}, by {'columns' if layout.column_major else 'rows'}"
        + (f", adding {spare} black ones." if spare else ".")
    )
    if spare:
        stack = np.pad(stack, [(0, 0), (0, spare)] + [(0, 0)] * (stack.ndim - 2))
    if layout.column_major:
        return np.ascontiguousarray(stack.reshape(len(stack), width, height, -1).swapaxes(1, 2))
    return stack.reshape(len(stack), height, width, -1)
