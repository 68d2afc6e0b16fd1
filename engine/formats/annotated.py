"""A folder, zip or loose files of images with their landmarks."""

import re
from collections import Counter, defaultdict
from collections.abc import Sequence
from pathlib import PurePosixPath
from typing import NamedTuple

import numpy as np

from engine.arrays import Array
from engine.errors import InputError
from engine.formats.containers.collection import CLUTTER, Entry, Sources, list_files
from engine.formats.images import IMAGE_SUFFIXES, decode_image, visible
from engine.formats.tabular.landmark_tables import Specimen
from engine.formats.tabular.landmarks import read_specimens
from engine.formats.tabular.points import read_points
from engine.parallel import parallel_map
from engine.pixels import to_bytes
from engine.progress import tracked
from engine.records.annotated import AnnotatedSet, Scheme, rescaled
from engine.records.schemes import scheme_for
from engine.wording import counted, listed, natural_key

WORKING_PIXELS = 800 * 600
MAX_SET_PIXELS = 400_000_000
MAX_IMAGES = 5_000
MIN_LANDMARKS, MAX_LANDMARKS = 3, 1_000
_LANDMARK_SUFFIXES = (".pts", ".asf", ".tem", ".ljson", ".tps")
_TABLE_SUFFIXES = (".csv", ".tsv", ".txt")
_PERSON = re.compile(r"(\d\d)-\d[mf]|(\d{3})_\d\d")  # the names of the IMM and London sets


class Picture(NamedTuple):
    name: str
    image: Array  # uint8, at the working size
    original_size: tuple[int, int]  # the file's upright height and width


class _Marks(NamedTuple):
    file: str
    specimen: Specimen


def read_annotated(
    sources: Sources, pixels: int = WORKING_PIXELS
) -> tuple[AnnotatedSet | None, list[tuple[str, Array]]]:
    """The images that have landmarks, if any, and the others as (name, image); see `read_pictures`."""
    annotated, others = read_pictures(sources, pixels)
    return annotated, [(picture.name, picture.image) for picture in others]


def read_pictures(
    sources: Sources, pixels: int = WORKING_PIXELS
) -> tuple[AnnotatedSet | None, list[Picture]]:
    """As `read_annotated`, with the original size of each image that has no landmarks.

    Landmarks are taken to lie on the upright image. Both are reduced to at most `pixels` pixels an image.
    Those that an export marks as guessed are passed over, since a model must not learn from its own guesses.
    """
    entries = sorted(list_files(sources), key=lambda entry: natural_key(entry.name))
    entries = [entry for entry in entries if not CLUTTER.search(entry.name)]
    photos = [entry for entry in entries if entry.name.lower().endswith(IMAGE_SUFFIXES)]
    if not photos:
        raise InputError("No images were found. Choose the images together with their landmark files.")
    if len(photos) > MAX_IMAGES:
        raise InputError(f"There are {len(photos):,} images; the limit is {MAX_IMAGES:,}. Choose fewer.")
    notes: list[str] = []
    marks = _match(entries, photos, notes)
    _check_counts(marks, photos)
    pixels = min(pixels, MAX_SET_PIXELS // len(photos))

    def load(photo: Entry) -> Picture:
        image, size = decode_image(photo.load(), pixels)
        return Picture(photo.name, to_bytes(visible(image)), size)

    pictures = list(tracked("Reading the images", parallel_map(load, photos), len(photos)))
    others = [picture for index, picture in enumerate(pictures) if index not in marks]
    if not marks:
        return None, others
    if others:
        notes.append(
            f"No landmarks for {counted(len(others), 'image')}: {listed([one.name for one in others])}."
        )
    order = sorted(marks)
    return _assemble([pictures[index] for index in order], [marks[index] for index in order], notes), others


def _match(entries: list[Entry], photos: list[Entry], notes: list[str]) -> dict[int, _Marks]:
    """The landmarks of each photo that has some, by its place in `photos`."""
    by_stem = defaultdict(list)
    for index, photo in enumerate(photos):
        by_stem[PurePosixPath(photo.name).stem.casefold()].append(index)
    marks: dict[int, _Marks] = {}
    strays, repeats, passed, guesses = [], [], [], []
    files = [entry for suffix in _LANDMARK_SUFFIXES + _TABLE_SUFFIXES for entry in entries
             if entry.name.lower().endswith(suffix)]  # fmt: skip
    for entry in tracked("Reading the landmarks", files, len(files)):
        path = PurePosixPath(entry.name)
        own_stem = Specimen(path.stem, np.empty(0)).stem.casefold()  # "ann.jpg.pts" is Ann's too
        if path.name.lower() == "shapes.txt" and own_stem not in by_stem:
            specimens = _imm_hands(entry, photos)
        elif path.suffix.lower() == ".txt" and own_stem not in by_stem:
            continue
        else:
            specimens = read_specimens(entry.load()) if _holds_landmarks(entry, own_stem in by_stem) else []
        if not specimens:
            passed.append(entry.name)
        for specimen in specimens:
            if specimen.guessed:
                guesses.append(specimen.image or entry.name)
                continue
            named = by_stem.get(specimen.stem.casefold(), [])
            candidates = named or (by_stem.get(own_stem, []) if len(specimens) == 1 else [])
            if not candidates:
                strays.append(specimen.image or entry.name)
                continue
            index = _nearest(candidates, photos, path, specimen.image)
            if index in marks:
                repeats.append(entry.name)
            marks.setdefault(index, _Marks(entry.name, specimen))
    if strays and not marks:
        raise InputError(
            f"No image was found for {listed(strays)}. Give each image the name of its landmarks."
        )
    for names, reason in (
        (strays, "landmarks that have no image"),
        (repeats, "further landmarks for an image that has some"),
        (guesses, "landmarks marked as guessed"),
        (passed, "tables without landmarks"),
    ):
        if names:
            notes.append(f"Passed over {reason}: {listed(names)}.")
    return marks


def _holds_landmarks(entry: Entry, named_as_image: bool) -> bool:
    """A table of other things, such as the sitters' ages, has no heading for x and y."""
    if named_as_image or entry.name.lower().endswith(_LANDMARK_SUFFIXES):
        return True
    start = entry.read()[:20_000]
    headed = all(re.search(rb"(?<![a-z])%b(?![a-z])" % axis, start, re.IGNORECASE) for axis in (b"x", b"y"))
    return headed or bool(re.search(rb"\.[a-z]{3,4}\"?([,;\t ]+[-\d.]+){6}", start, re.IGNORECASE))


def _nearest(candidates: list[int], photos: list[Entry], file: PurePosixPath, named: str) -> int:
    """Among photos of one stem, that which shares the most folders with the landmarks."""
    wanted = {*file.parent.parts, file.stem, *re.split(r"[/\\]", named)} - {""}
    paths = [photos[index].name.split("/") for index in candidates]
    scores = [(len(wanted.intersection(parts)), -len(parts)) for parts in paths]
    highest = max(scores)
    best = [index for index, score in zip(candidates, scores, strict=True) if score == highest]
    if len(best) > 1:
        raise InputError(
            f"The landmarks in {file} could belong to {listed([photos[index].name for index in best])}. "
            "Give each image a name of its own, or zip the folders."
        )
    return best[0]


def _imm_hands(entry: Entry, photos: list[Entry]) -> list[Specimen]:
    """A column an image: its x values, then its y values, over the height of 600 pixels."""
    columns = read_points(entry.load()).T
    if len(columns) != len(photos) or columns.shape[1] % 2:
        raise InputError(
            f"{entry.name} has {len(columns)} columns of {columns.shape[1]} values for {len(photos)} images. "
            "It needs a column an image, with the x values above the y values."
        )
    pairs = zip(photos, columns, strict=True)
    return [Specimen(photo.name, 600 * column.reshape(2, -1).T) for photo, column in pairs]


def _check_counts(marks: dict[int, _Marks], photos: list[Entry]) -> None:
    counts = Counter(len(mark.specimen.points) for mark in marks.values())
    usual = max(counts, key=lambda count: (counts[count], count), default=0)
    for index, (file, specimen) in marks.items():
        placed = int(np.isfinite(specimen.points).all(axis=1).sum())
        found = f"{file} has {counted(placed, 'point')} for {photos[index].name}"
        if placed != usual or len(specimen.points) != usual:
            raise InputError(
                f"{found}, where the set has {usual}. Mark every landmark, or leave this one out."
            )
        if not MIN_LANDMARKS <= placed <= MAX_LANDMARKS:
            raise InputError(f"{found}. Use from {MIN_LANDMARKS} to {MAX_LANDMARKS:,} landmarks.")


def _assemble(pictures: list[Picture], marks: list[_Marks], notes: list[str]) -> AnnotatedSet:
    names, images, sizes = zip(*pictures, strict=True)
    shapes = np.stack([_on_picture(*pair) for pair in zip(marks, pictures, strict=True)])
    scheme = scheme_for(shapes)
    notes += _mend_swaps(shapes, scheme, [_label(*pair) for pair in zip(marks, names, strict=True)])
    if reduced := sum(picture.image.shape[:2] != picture.original_size for picture in pictures):
        notes.append(f"Reduced {counted(reduced, 'large image')}, with the landmarks, to the working size.")
    subjects = np.unique(_people(names), return_inverse=True)[1]
    return AnnotatedSet(images, shapes, names, subjects, scheme, tuple(notes), np.array(sizes))


def _label(mark: _Marks, name: str) -> str:
    return f"{mark.file} ({name})" if mark.specimen.image else mark.file


def _on_picture(mark: _Marks, picture: Picture) -> Array:
    height, width = picture.original_size
    points = mark.specimen.in_pixels(picture.original_size)
    inside = ((points >= -1) & (points <= (width, height))).all(axis=1)
    if inside.mean() < 0.5 or not 2 <= np.ptp(points, axis=0).max() <= 10 * max(height, width):
        raise InputError(
            f"The points in {mark.file} do not lie across {picture.name}, which is {width} × {height} when "
            "upright. Give them in the pixels of that image."
        )
    return rescaled(points, picture.original_size, picture.image.shape)


def _mend_swaps(shapes: Array, scheme: Scheme, files: Sequence[str]) -> list[str]:
    """Find the shapes that are mirror images of the rest, and renumber them in place if the scheme says how."""
    centred = shapes - shapes.mean(axis=1, keepdims=True)
    if scheme.is_face:
        left, right, mouth = (
            centred[:, list(part)].mean(axis=1) for part in (scheme.left_eye, scheme.right_eye, scheme.mouth)
        )
        swapped = np.linalg.det(np.stack([right - left, mouth - left], axis=1)) < 0
    else:
        # With points as complex numbers, these are the best correlations under rotation and under reflection.
        points = centred @ (1, 1j)
        points /= np.linalg.norm(points, axis=1, keepdims=True)
        others = points[:: max(1, len(points) // 50)].T
        turned, reflected = np.abs(points @ others.conj()), np.abs(points @ others)
        swapped = (1 - reflected < (1 - turned) / 2).mean(axis=1) >= 0.5
    if not swapped.any():
        return []
    where = f"Left and right are swapped in {listed([files[index] for index in np.flatnonzero(swapped).tolist()])}"
    if not scheme.mirror:
        return [f"{where}, compared with the others. Renumber those landmarks, or mirror the image."]
    shapes[swapped] = shapes[swapped][:, list(scheme.mirror)]
    return [f"{where}. The landmarks were renumbered."]


def _people(names: Sequence[str]) -> list[str]:
    """Who is in each image: told by the public sets' names, or by one of several folders, or else unknown."""
    paths = [PurePosixPath(name) for name in names]
    matches = [match for path in paths if (match := _PERSON.fullmatch(path.stem))]
    if len(matches) == len(paths):
        return [match[1] or match[2] for match in matches]
    folders = [str(path.parent) for path in paths]
    return folders if len(set(folders)) > 2 else list(names)
