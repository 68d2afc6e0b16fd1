"""Recognition across pose and light, by comparing fitted coefficients."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import lru_cache

import numpy as np

from engine.data.landmark_sets import imm_faces_set
from engine.data.synthetic_faces import stranger
from engine.errors import InputError
from engine.shape.morphable.model import FaceModel
from engine.shape.morphable.recognition import likeness
from ui.once import Once
from ui.scenes.morphable_faces.fitting import Fitted
from ui.scenes.morphable_faces.photos import Photos, Sitting
from ui.scenes.morphable_faces.sitter import Photo, Sitter
from ui.scenes.portrait import SYNTHETIC_HEADS
from ui.sources import Source, SourceMenu
from ui.stage.panels import Picture
from ui.stage.settings import Settings
from ui.stage.stage import Stage


@dataclass(frozen=True)
class _Lineup:
    known: Sequence[Photo]
    probes: Sequence[Photo]  # named after the person, where that is known


def _synthetic() -> _Lineup:
    seeds = range(1, 9, 2)
    known = [Photo(f"Head {number}", stranger(seed, (0, 15))) for number, seed in enumerate(seeds, 1)]
    return _Lineup(
        known,
        [Photo(photo.name, stranger(seed, (-45, 20), 22)) for photo, seed in zip(known, seeds, strict=True)],
    )


def _imm() -> _Lineup:
    faces = imm_faces_set()

    def photos(shot: int) -> list[Photo]:
        return [Photo(f"Person {person + 1}", faces.images[6 * person + shot]) for person in (0, 5, 10, 15)]

    return _Lineup(photos(0), [*photos(2), *photos(4)])


_SOURCES = {
    "heads": Source("Synthetic heads", Once(_synthetic), SYNTHETIC_HEADS),
    "imm_faces": Source("IMM faces", Once(_imm), download="imm_faces"),
}


class Recognising:
    def __init__(self, settings: Settings, photos: Photos) -> None:
        self._photos = photos
        self._menu = SourceMenu(
            settings, _SOURCES, "photos", "Your own photos", "lineup", lambda: settings.forget("probe")
        )
        self._fitted = lru_cache(24)(_fitted)

    def draw(self, stage: Stage, model: FaceModel) -> None:
        self._menu.own, model_credit = (
            _Lineup(self._photos.own, self._photos.own) if self._photos.own else None,
            stage.credit,
        )
        lineup = self._menu.choose(stage, "People")
        if lineup is None:
            return
        stage.credit += f" The model – {model_credit}"
        probe = lineup.probes[
            stage.level("probe", "Photo to recognise", [photo.name for photo in lineup.probes])
        ]
        known = [photo for photo in lineup.known if photo is not probe]
        if not known:
            raise InputError("Upload several photos: each can then be compared with the others.")
        sought, *others = (self._fitted(model, photo) for photo in (probe, *known))
        scores = np.array([likeness(sought.shots[0].face, other.shots[0].face) for other in others])
        best = known[int(scores.argmax())]
        verdict = "" if lineup is self._menu.own else ", rightly" if best.name == probe.name else ", wrongly"
        stage.show(
            Picture(
                key="probe",
                title="Who is this?",
                image=sought.sitting.sitters[0].image,
                caption=f"Taken for {best.name}{verdict}",
            )
        )
        stage.show(
            *(
                Picture(
                    key=f"known-{index}",
                    title="★ " * (photo is best) + photo.name,
                    image=other.sitting.sitters[0].image,
                    caption=f"Likeness {score:+.2f}",
                )
                for index, (photo, other, score) in enumerate(zip(known, others, scores, strict=True))
            )
        )
        stage.note(
            "Each photo is fitted alone. Likeness is the cosine between identity and colour coefficients."
        )
        stage.hint = "choose another photo. Pose and light have their own parameters, so they drop out of the comparison."


def _fitted(model: FaceModel, photo: Photo) -> Fitted:
    if not photo.faces:
        raise InputError(f"No face was found in {photo.name}. Use a clearer photo.")
    sitter = Sitter.of(photo)
    return Fitted(model, Sitting([sitter], [sitter.landmarks]))
