"""The fit converging on a photo, whose landmarks can be dragged."""

from collections.abc import Callable
from dataclasses import replace
from functools import lru_cache, partial
from typing import Any

import numpy as np

from engine.arrays import Array
from engine.image.crop import Crop
from engine.image.framing import window_round
from engine.records.schemes import IBUG68
from engine.shape.morphable.finding import DOUBT
from engine.shape.morphable.landmark_fit import fit_landmarks
from engine.shape.morphable.model import FaceModel
from engine.shape.morphable.sitter import Sitter
from engine.shape.morphable.synthesis import Refinement
from morphoscope.scenes.landmarked.grip import Grip, on_image
from morphoscope.scenes.landmarked.models import shape_marks
from morphoscope.scenes.morphable_faces.fitted import FIT_CODE, FaceFit, OutlinedPhotos, compared
from morphoscope.scenes.morphable_faces.heads import offer_fit
from morphoscope.scenes.morphable_faces.photos import STEP, PhotoMenu
from morphoscope.scripts import saving_picture, script
from morphoscope.stage.panels import Chart, Picture
from morphoscope.stage.request import Gesture
from morphoscope.stage.settings import Settings
from morphoscope.stage.sight import Sight
from morphoscope.stage.stage import Stage
from morphoscope.widgets.charts import curve_chart

_STAGES = ("Light and colour", "Coarse shape", "Finer shape", "Finest shape")


class FitTab:
    def __init__(
        self, settings: Settings, photos: PhotoMenu, fit: Callable[[FaceModel, OutlinedPhotos], FaceFit]
    ) -> None:
        self._settings, self._photos, self._fit = settings, photos, fit
        self._grip, self._seen = Grip(), lru_cache(2)(OutlinedPhotos.seen)
        self._in_hand: Array | None = None  # the landmarks as they lie while one is dragged

    def draw(self, stage: Stage, model: FaceModel, model_code: str) -> None:
        if not (chosen := self._photos.choose(stage)):
            return
        outlined, shown = chosen
        fitted = self._fit(model, outlined)
        history = fitted.refinement.history
        stage.buttons("", {"Reset landmarks": self._photos.reset})
        step = stage.run(STEP, "Fit", len(history) - 1, 12)
        self._show(stage, fitted, shown, step)
        stage.show(_difference_chart(fitted.differences[:, shown], step))
        offer_fit(stage, fitted, history[step][shown])
        stage.lead(STEP)
        left, top, right, bottom = _window(outlined.sitters[shown])
        code = f"""
            from engine.pixels import grey_if_hueless
            from engine.shape.morphable.rendering import render_over
            {FIT_CODE}
            shot = fit.history[{step}][{shown}]  # face, camera and light, by step and photo
            picture, covered = render_over(grey_if_hueless(photos[{shown}]), model, shot)
            result = picture[{top}:{bottom}, {left}:{right}]
        """
        stage.script = partial(script, model_code, outlined.code, code, saving_picture("fit.png"))
        stage.hint = (
            "press play to watch shape, colour and light converge. Drag a landmark, and the fit follows."
        )

    def _show(self, stage: Stage, fitted: FaceFit, shown: int, step: int) -> None:
        outlined, refinement = fitted.outlined, fitted.refinement
        landmarks, shot = list(outlined.landmarks), refinement.history[step][shown]
        sitter = outlined.sitters[shown]
        drag = partial(self._drag, stage, landmarks[shown], sitter)
        if self._in_hand is not None:
            landmarks[shown], shapes = self._in_hand, [each.shape for each in outlined.images]
            shot = fit_landmarks(fitted.model, [*zip(shapes, landmarks, strict=True)])[shown]
        window = _window(sitter)
        sights = {key: _sight_of_part(stage, key, window) for key in ("photo", "overlay", "residual")}
        crop = sights["overlay"].crop
        seen = self._seen(outlined, shown, crop)
        overlay, difference, error = compared(
            seen, fitted.model, replace(shot, camera=shot.camera.cropped(crop))
        )
        error = fitted.differences[step, shown] if self._in_hand is None else error
        marks = shape_marks(IBUG68, landmarks[shown], width=0.7, dots=5)
        state = _state(refinement, step if self._in_hand is None else 0)
        tripled = np.minimum(3 * difference, 255).astype(np.uint8)

        def picture(key: str, **panel: Any) -> Picture:
            return Picture(key=key, window=window, sight=sights[key], **panel)

        doubt = DOUBT if sitter.doubtful and np.array_equal(landmarks[shown], sitter.landmarks) else ""
        stage.show(
            picture(
                key="photo",
                title="Photo",
                image=self._seen(outlined, shown, sights["photo"].crop),
                caption=doubt,
                marks=marks,
                on_gesture=drag,
            ),
            picture(key="overlay", title="Model", image=overlay, caption=state),
            picture(
                key="residual", title="Difference × 3", image=tripled, caption=f"Median {error:.1f} of 255"
            ),
            share=3,
        )

    def _drag(self, stage: Stage, landmarks: Array, sitter: Sitter, gesture: Gesture) -> None:
        self._in_hand, point = None, self._grip.follow(gesture, landmarks)
        if point is None:
            return
        stage.playback.stop()
        points = landmarks.copy()
        points[self._grip.index] = on_image(point, sitter.image.shape)
        if gesture.phase == "up":
            self._photos.correct(points, sitter)
            self._settings[STEP] = 0
            stage.playback.start()
        else:
            self._in_hand = points


def _window(sitter: Sitter) -> tuple[int, int, int, int]:
    return window_round(sitter.landmarks, sitter.image.shape)


def _sight_of_part(stage: Stage, key: str, window: tuple[int, int, int, int]) -> Sight:
    """Of a window on the fitted photo, in whose pixels the landmarks stay."""
    left, top, right, bottom = window
    sight = stage.sight(key, (bottom - top, right - left), name="fit")

    def moved(crop: Crop) -> Crop:
        return Crop(crop.left + left, crop.top + top, crop.right + left, crop.bottom + top, crop.size)

    return replace(sight, home=moved(sight.home), crop=moved(sight.crop))


def _state(refinement: Refinement, step: int) -> str:
    if step == 0:
        return "From the landmarks alone"
    is_last = step == len(refinement.history) - 1
    return f"Stopped: {refinement.stop_reason}" if is_last else _STAGES[refinement.stages[step]]


def _difference_chart(medians: Array, step: int) -> Chart:
    curve, title = np.array([*enumerate(medians)]), "Median difference, by step"
    return curve_chart(
        {"difference": ("method", curve)}, "step", at=step, key="difference", title=title, diagnostic=True
    )
