"""Photos, and what is fitted to them. The fits of our own photos by our own models are kept on disk."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any
from weakref import WeakValueDictionary

import numpy as np

from engine.arrays import Array
from engine.caching.arrays import cached_arrays
from engine.data.astronaut import astronaut
from engine.data.kept_sets import landmarked_set
from engine.data.synthetic_faces import stranger
from engine.image.crop import Crop
from engine.pixels import grey_if_hueless, to_rgb
from engine.progress import report, tracked
from engine.render.camera import Camera
from engine.shape.face_finding import find_faces
from engine.shape.morphable.available import MODELS
from engine.shape.morphable.bust.likeness import Bust
from engine.shape.morphable.fit import fit_face
from engine.shape.morphable.model import Face, FaceModel
from engine.shape.morphable.rendering import render_over
from engine.shape.morphable.scene import Lighting, Shot
from engine.shape.morphable.sitter import Sitter
from engine.shape.morphable.synthesis import Refinement
from engine.shape.morphable.texture import FaceTexture
from engine.shape.morphable.whole_photo import sharper_cut
from engine.stopping import Convergence
from morphoscope.scenes.working_copy import WorkingCopy
from morphoscope.workspace.sources import is_ready

_PARTS = {"face": Face, "camera": Camera, "lighting": Lighting}
BUST_CODE = """
    from engine.shape.morphable.bust.likeness import Bust
    from engine.shape.morphable.whole_photo import sharper_cut
    bust = Bust.of(model, *zip(*map(sharper_cut, originals, sitters, fit.shots)))
"""
FIT_CODE = "fit = engine.fit_face(photos, landmarks, model=model)"
_model_names: dict[FaceModel, str] = {}
_fits_in_use: "WeakValueDictionary[tuple[FaceModel, str, str], FaceFit]" = WeakValueDictionary()


def load_model(name: str) -> FaceModel:
    model = MODELS[name].load()
    _model_names[model] = name
    return model


@dataclass(frozen=True, eq=False)
class Photo:
    name: str
    load: Callable[[], Array]
    code: str  # the Python expression that gives it
    key: str = ""  # names a built-in photo, which shows one face
    original: WorkingCopy | None = None  # of a visitor's

    @cached_property
    def image(self) -> Array:
        return self.load()

    @cached_property
    def copy(self) -> WorkingCopy:
        return self.original or WorkingCopy.same_as(self.image)

    @cached_property
    def faces(self) -> list[Array]:
        return find_faces(self.image)

    def sitter(self, near: Sequence[float] | None = None) -> Sitter:
        if near or not self.key:
            return Sitter.of(self.image, near)
        kept = _kept(f"sitter-{self.key}", lambda: vars(Sitter.of(self.image)))
        return Sitter(doubtful=bool(kept.pop("doubtful")), **kept)


ASTRONAUT = Photo("astronaut", astronaut, "astronaut()", "astronaut")


def synthetic_photo(name: str, seed: int, light: tuple[int, int], view: int, size: tuple[int, int]) -> Photo:
    code, key = (
        f"stranger({seed}, {light}, {view}, size={size})",
        "_".join(map(str, ("stranger", seed, *light, view, *size))),
    )
    return Photo(name, lambda: stranger(seed, light, view, size=size), code, key)


def imm_photo(name: str, index: int) -> Photo:
    code = f'landmarked_set("imm_faces").images[{index}]'
    return Photo(name, lambda: landmarked_set("imm_faces").images[index], code, f"imm{index}")


def photo_imports(code: str) -> str:
    """What the photos' expressions in that code need."""
    homes = {
        "astronaut": "engine.data.astronaut",
        "stranger": "engine.data.synthetic_faces",
        "landmarked_set": "engine.data.kept_sets",
        "decode_image": "engine.formats.images",
    }
    return "\n".join(f"from {module} import {name}" for name, module in homes.items() if f"{name}(" in code)


@dataclass(frozen=True, eq=False)
class OutlinedPhotos:
    """The photos that share one identity."""

    sitters: Sequence[Sitter]
    landmarks: Sequence[Array]
    key: str = ""  # names built-in photos with their landmarks as found
    code: str = ""  # Python that gives `photos` and `landmarks`
    photos: Sequence[Photo] = ()  # that the sitters were cut from

    @property
    def images(self) -> list[Array]:
        return [sitter.image for sitter in self.sitters]

    def seen(self, index: int, crop: Crop) -> Array:
        """A crop of one of the `images`, from the photo's own pixels if it is enlarged."""
        image, (left, top, right, bottom) = self.images[index], self.sitters[index].window
        source = self.photos[index].image[top:bottom, left:right] if crop.scale.max() > 1.001 else image
        return to_rgb(crop.in_copy(image.shape, source.shape).of(source))


@dataclass(frozen=True, eq=False)
class FaceFit:
    model: FaceModel
    outlined: OutlinedPhotos

    @cached_property
    def refinement(self) -> Refinement:
        def fit() -> dict[str, Array]:
            return _to_arrays(fit_face(self.outlined.images, self.outlined.landmarks, model=self.model))

        return _from_arrays(self._kept("fit", fit))

    @cached_property
    def differences(self) -> Array:
        """(steps, photos) medians."""

        def measure() -> dict[str, Array]:
            history, images = self.refinement.history, self.outlined.images
            medians = [
                [compared(image, self.model, shot)[2] for image, shot in zip(images, shots, strict=True)]
                for shots in tracked("Comparing each step with the photo", history, len(history))
            ]
            return {"medians": np.array(medians)}

        return self._kept("differences", measure)["medians"]

    @cached_property
    def bust(self) -> Bust:
        report("Making the bust", 0.0)
        photos = [photo.image for photo in self.outlined.photos]
        shots, cuts = zip(
            *map(sharper_cut, photos, self.outlined.sitters, self.refinement.shots), strict=True
        )
        return Bust.of(self.model, shots, cuts)

    @property
    def texture(self) -> FaceTexture:
        assert self.bust.texture
        return self.bust.texture

    def _kept(self, what: str, build: Callable[[], dict[str, Array]]) -> dict[str, Array]:
        if self.outlined.key and self.model in _model_names:
            return _kept(f"{what}-{_model_names[self.model]}-{self.outlined.key}", build)
        return build()


def fit_of(model: FaceModel, outlined: OutlinedPhotos) -> FaceFit:
    """All who look at the same built-in photos hold one."""
    fit = FaceFit(model, outlined)
    return _fits_in_use.setdefault((model, outlined.key, outlined.code), fit) if outlined.key else fit


def compared(image: Array, model: FaceModel, shot: Shot) -> tuple[Array, Array, float]:
    """The overlay, its difference from the photo, and the median of that, which hair over the face does not sway."""
    overlay, covered = render_over(grey_if_hueless(image), model, shot)
    difference = np.abs(overlay.astype(np.int16) - image) * covered[..., None]
    return overlay, difference, float(np.median(difference[covered].mean(1))) if covered.any() else 0


def _kept(name: str, build: Callable[[], dict[str, Array]]) -> dict[str, Array]:
    """The London portraits, once installed, change the model's colours."""
    return cached_arrays("-".join(("face", name, *filter(is_ready, ["london"]))), build)


def _to_arrays(refinement: Refinement) -> dict[str, Array]:
    """Each field of a shot as (steps, photos, ...)."""
    arrays = {key: np.array(getattr(refinement, key)) for key in ("energies", "stages", "stop_reason")}
    for part, kind in _PARTS.items():
        for key in kind.__dataclass_fields__:  # type: ignore[attr-defined]
            arrays[key] = np.array(
                [[getattr(getattr(shot, part), key) for shot in shots] for shots in refinement.history]
            )
    return arrays


def _from_arrays(arrays: dict[str, Array]) -> Refinement:
    def shot(at: tuple[int, int]) -> Shot:
        def take(*keys: str) -> list[Any]:
            return [np.array(arrays[key][at]) for key in keys]

        focal, centre, size, shine = (each.tolist() for each in take("focal", "centre", "size", "shine"))
        return Shot(
            Face(*take("identity", "expression", "colour")),
            Camera(*take("position", "axes"), focal=focal, centre=tuple(centre), size=tuple(size)),  # type: ignore[misc]
            Lighting(*take("ambient", "directed", "direction"), shine=shine),  # type: ignore[misc]
        )

    steps, photos = arrays["focal"].shape
    history = tuple([shot((step, photo)) for photo in range(photos)] for step in range(steps))
    return Refinement(
        history, arrays["energies"], arrays["stages"], Convergence(arrays["stop_reason"].item())
    )
