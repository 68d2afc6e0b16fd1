"""The fit converging on a photo, and the fitted head turned, relit and given a new expression."""

from dataclasses import dataclass, replace
from functools import cached_property, lru_cache, partial

import numpy as np

from engine.arrays import Array
from engine.data.schemes import IBUG68
from engine.shape.morphable.editing import edit_photo, render_head
from engine.shape.morphable.landmark_fit import fit_landmarks
from engine.shape.morphable.model import FaceModel
from engine.shape.morphable.pose import turned
from engine.shape.morphable.rendering import STUDIO, render_over
from engine.shape.morphable.scene import Shot
from engine.shape.morphable.synthesis import Refinement, refine
from engine.shape.morphable.texture import FaceTexture, photo_texture
from ui.charts import curve_chart
from ui.disc import describe_direction, disc_direction
from ui.scenes.landmarked.library import shape_marks
from ui.scenes.morphable_faces.heads import choose_expression, head_view, offer_head
from ui.scenes.morphable_faces.photos import STEP, Photos, Sitting
from ui.scenes.sketch import window_round, within
from ui.solid import SIDE
from ui.stage.panels import Picture
from ui.stage.request import Gesture
from ui.stage.settings import Settings
from ui.stage.stage import Stage

_MOST_TURN = 30  # degrees
_DEGREES_A_PIXEL = 0.2


@dataclass(frozen=True, eq=False)
class Fitted:
    model: FaceModel
    sitting: Sitting

    @cached_property
    def refinement(self) -> Refinement:
        images, landmarks = self._images, list(self.sitting.landmarks)
        return refine(self.model, images, landmarks, _from_landmarks(self.model, self.sitting, landmarks))

    @property
    def shots(self) -> list[Shot]:
        return list(self.refinement.history[-1])

    @cached_property
    def texture(self) -> FaceTexture:
        return photo_texture(self.model, self.shots, self._images)

    @property
    def _images(self) -> list[Array]:
        return [sitter.image for sitter in self.sitting.sitters]

    def offer(self, stage: Stage, shot: Shot) -> None:
        shots = [sitter.in_photo(each) for sitter, each in zip(self.sitting.sitters, self.shots, strict=True)]
        offer_head(stage, self.model, shot.face, lambda: self.texture, shots)


def _from_landmarks(model: FaceModel, sitting: Sitting, landmarks: list[Array]) -> list[Shot]:
    return fit_landmarks(
        model,
        [(sitter.image.shape, points) for sitter, points in zip(sitting.sitters, landmarks, strict=True)],
    )


def _compared(image: Array, model: FaceModel, shot: Shot) -> tuple[Array, Array, float]:
    """The overlay, its difference from the photo, and the median of that, which hair over the face does not sway."""
    overlay, covered = render_over(image, model, shot)
    difference = np.abs(overlay.astype(np.int16) - image) * covered[..., None]
    return overlay, difference, float(np.median(difference[covered].mean(1))) if covered.any() else 0


def _errors(fitted: Fitted, shown: int) -> list[float]:
    image = fitted.sitting.sitters[shown].image
    return [_compared(image, fitted.model, shots[shown])[2] for shots in fitted.refinement.history]


class Fitting:
    def __init__(self, settings: Settings, photos: Photos) -> None:
        self._settings, self._photos = settings, photos
        self._fitted = lru_cache(3)(Fitted)
        self._errors = lru_cache(2)(_errors)
        self._view = head_view(settings, "edit.camera")
        self._held: tuple[int, Array] | None = None  # a landmark under the hand, and all as they now lie
        self._last = np.zeros(2)

    def draw_fit(self, stage: Stage, model: FaceModel) -> None:
        if not (chosen := self._photos.choose(stage)):
            return
        sitting, shown = chosen
        fitted, image, landmarks = (
            self._fitted(model, sitting),
            sitting.sitters[shown].image,
            list(sitting.landmarks),
        )
        corrections, refinement = self._photos.corrections, fitted.refinement
        stage.buttons(
            "",
            {
                "Undo": corrections.undo if corrections.can_undo else None,
                "Find them again": partial(corrections.replace, []),
            },
        )
        last = len(refinement.history) - 1
        step = stage.player(STEP, "Analysis by synthesis", last, last, 12, text=f"{{}} of {last}".format)
        shot, caption = (
            refinement.history[step][shown],
            f"Stopped: {refinement.stop_reason}" if step == last else "",
        )
        if self._held:
            landmarks[shown] = self._held[1]
            shot = _from_landmarks(model, sitting, landmarks)[shown]
        overlay, difference, error = _compared(image, model, shot)
        picture = partial(Picture, window=window_round(sitting.sitters[shown].landmarks, image.shape))
        drag = partial(self._drag, stage, sitting.landmarks[shown], image.shape)
        stage.show(
            picture(
                key="photo",
                title="Photo and landmarks",
                image=image,
                marks=shape_marks(IBUG68, landmarks[shown], width=0.7, dots=5),
                on_gesture=drag,
            ),
            picture(
                key="overlay",
                title="The model over it",
                image=overlay,
                caption="From the landmarks alone" if self._held or not step else caption,
            ),
            picture(
                key="residual",
                title="The difference, × 3",
                image=np.minimum(3 * difference, 255).astype(np.uint8),
                caption=f"Median {error:.1f} of 255",
            ),
            share=2.4,
        )
        charts = (
            ("difference", "Median difference", self._errors(fitted, shown)),
            ("energy", "Energy, which jumps at each finer stage", refinement.energies),
        )
        stage.show(
            *(
                curve_chart(
                    {key: ("method", np.column_stack([np.arange(last + 1), values]))},
                    "step",
                    at=step,
                    key=key,
                    title=title,
                )
                for key, title, values in charts
            )
        )
        fitted.offer(stage, refinement.history[step][shown])
        stage.hint = (
            "press play to watch shape, colour and light converge. Drag a landmark, and the fit follows."
        )

    def _drag(self, stage: Stage, landmarks: Array, shape: tuple[int, ...], gesture: Gesture) -> None:
        point = within(gesture, shape)
        if gesture.phase == "down":
            stage.playback.stop()
            distances = np.hypot(*(landmarks - point).T)
            self._held = (
                (int(distances.argmin()), landmarks.copy()) if distances.min() < 30 * gesture.pixel else None
            )
        elif self._held:
            index, points = self._held
            points[index] = point
            if gesture.phase == "up":
                self._held = None
                self._photos.correct(points)
                self._settings[STEP] = 0
                stage.playback.start()

    def draw_edit(self, stage: Stage, model: FaceModel) -> None:
        if not (chosen := self._photos.choose(stage)):
            return
        fitted, settings = self._fitted(model, chosen[0]), self._settings
        shot, image, texture = fitted.shots[chosen[1]], chosen[0].sitters[chosen[1]].image, fitted.texture
        lighting = shot.lighting or STUDIO
        found = lighting.direction[:2].round(2)
        point = stage.disc("fit.light", "Light", found, found[None], describe_direction)
        if (moved := float(np.hypot(*(point - found)))) > 0.01:
            # A new lamp gets some of the ambient light's strength: a flatly lit photo has little else to move.
            taken = lighting.ambient * min(moved, 0.5)
            lighting = replace(
                lighting,
                direction=disc_direction(point),
                ambient=lighting.ambient - taken,
                directed=lighting.directed + 1.3 * taken,
            )
        face = replace(
            shot.face, expression=choose_expression(stage, model, "fit.expression", shot.face.expression)
        )
        turn = settings.numbers("fit.turn", (0, 0), -_MOST_TURN, _MOST_TURN)
        stage.buttons("", {"As in the photo": self._reset})

        def drag(gesture: Gesture) -> None:
            now = np.array([gesture.x, -gesture.y]) * _DEGREES_A_PIXEL / gesture.pixel
            if gesture.phase != "down":
                angles = settings.numbers("fit.turn", turn, -_MOST_TURN, _MOST_TURN) + now - self._last
                settings["fit.turn"] = np.clip(angles, -_MOST_TURN, _MOST_TURN).round(1)
            self._last = now

        edited = Shot(face, turned(shot.camera, *turn), lighting)
        caption = f"Turned {turn[0]:+.0f}° across and {turn[1]:+.0f}° up" * any(turn)
        # The 3D head is drawn by our rasteriser, since Plotly knows neither textures nor the fitted light.
        head = render_head(model, face, texture, self._view.camera(SIDE - 64), lighting)
        stage.show(
            Picture(
                key="edited",
                title="Back in the photo",
                image=edit_photo(image, model, shot, texture, edited),
                caption=caption,
                on_gesture=drag,
            ),
            Picture(
                key="head", title="In 3D", image=head, on_gesture=self._view.turn, on_zoom=self._view.magnify
            ),
        )
        fitted.offer(stage, edited)
        stage.hint = "drag the photo to turn the head in it, move the light, and change the expression."

    def _reset(self) -> None:
        self._settings.forget_under("fit.expression")
        self._settings.forget("fit.light", "fit.turn")
