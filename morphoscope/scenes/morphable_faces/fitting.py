"""The fit converging on a photo, and the fitted head turned, relit and given a new expression."""

from collections.abc import Callable
from dataclasses import replace
from functools import lru_cache, partial

import numpy as np

from engine.arrays import Array
from engine.image.framing import window_round
from engine.records.schemes import IBUG68
from engine.shape.morphable.editing import edit_photo, render_head
from engine.shape.morphable.landmark_fit import fit_landmarks
from engine.shape.morphable.model import FaceModel
from engine.shape.morphable.pose import turned
from engine.shape.morphable.relighting import relit
from engine.shape.morphable.rendering import STUDIO
from engine.shape.morphable.scene import Shot
from morphoscope.scenes.landmarked.grip import Grip, on_image
from morphoscope.scenes.landmarked.library import shape_marks
from morphoscope.scenes.morphable_faces.fitted import Fitted, compared
from morphoscope.scenes.morphable_faces.heads import choose_expression, head_view, offer_head
from morphoscope.scenes.morphable_faces.photos import STEP, Photos
from morphoscope.scripts import literal, script
from morphoscope.stage.panels import Picture
from morphoscope.stage.request import Gesture
from morphoscope.stage.settings import Settings
from morphoscope.stage.stage import Stage
from morphoscope.widgets.charts import curve_chart
from morphoscope.widgets.disc import describe_direction, disc_direction
from morphoscope.widgets.solid import SIDE

_MOST_TURN = 30  # degrees
_DEGREES_A_PIXEL = 0.2
_STAGES = ("Light and colour", "Coarse shape", "Finer shape", "Finest shape")
_FIT = "fit = engine.fit_face(photos, landmarks, model=model)"


class Fitting:
    def __init__(self, settings: Settings, photos: Photos) -> None:
        self._settings, self._photos = settings, photos
        self._fitted = lru_cache(3)(Fitted)
        self._view = head_view(settings, "edit.camera")
        self._grip = Grip()
        self._in_hand: Array | None = None  # the landmarks as they lie while one is dragged
        self._last = np.zeros(2)
        self._pictures: dict[str, tuple[object, Array]] = {}

    def draw_fit(self, stage: Stage, model: FaceModel, model_code: str) -> None:
        if not (chosen := self._photos.choose(stage)):
            return
        sitting, shown = chosen
        fitted, image, landmarks = (
            self._fitted(model, sitting),
            sitting.sitters[shown].image,
            list(sitting.landmarks),
        )
        refinement = fitted.refinement
        stage.buttons("", {"Reset landmarks": self._photos.reset})
        last = len(refinement.history) - 1
        step = stage.player(STEP, "Fit", last, last, 12, text=f"Step {{}} of {last}".format)
        shot, caption = (
            refinement.history[step][shown],
            _STAGES[refinement.stages[step]],
        )
        caption = f"Stopped: {refinement.stop_reason}" if step == last else caption
        if self._in_hand is not None:
            landmarks[shown] = self._in_hand
            shot = fit_landmarks(
                model, [*zip((each.shape for each in sitting.images), landmarks, strict=True)]
            )[shown]
        overlay, difference, error = compared(image, model, shot)
        picture = partial(Picture, window=window_round(sitting.sitters[shown].landmarks, image.shape))
        drag = partial(self._drag, stage, sitting.landmarks[shown], image.shape)
        stage.show(
            picture(
                key="photo",
                title="Photo",
                image=image,
                marks=shape_marks(IBUG68, landmarks[shown], width=0.7, dots=5),
                on_gesture=drag,
            ),
            picture(
                key="overlay",
                title="Model",
                image=overlay,
                caption="From the landmarks alone" if self._in_hand is not None or not step else caption,
            ),
            picture(
                key="residual",
                title="Difference × 3",
                image=np.minimum(3 * difference, 255).astype(np.uint8),
                caption=f"Median {error:.1f} of 255",
            ),
            share=3,
        )
        medians = np.column_stack([np.arange(last + 1), fitted.differences[:, shown]])
        chart = curve_chart(
            {"difference": ("method", medians)},
            "step",
            at=step,
            key="difference",
            title="Median difference, by step",
        )
        stage.show(chart)
        _offer(stage, fitted, refinement.history[step][shown])
        stage.lead(STEP)
        stage.script = lambda: script(
            model_code,
            sitting.code,
            f"""
            from PIL import Image
            from engine.shape.morphable.rendering import render_over
            {_FIT}
            shot = fit.history[{step}][{shown}]  # face, camera and light, by step and photo
            result, covered = render_over(photos[{shown}], model, shot)
            Image.fromarray(result).save("fit.png")
            """,
        )
        stage.hint = (
            "press play to watch shape, colour and light converge. Drag a landmark, and the fit follows."
        )

    def _drag(self, stage: Stage, landmarks: Array, shape: tuple[int, ...], gesture: Gesture) -> None:
        self._in_hand, point = None, self._grip.follow(gesture, landmarks)
        if point is None:
            return
        stage.playback.stop()
        points = landmarks.copy()
        points[self._grip.index] = on_image(point, shape)
        if gesture.phase == "up":
            self._photos.correct(points)
            self._settings[STEP] = 0
            stage.playback.start()
        else:
            self._in_hand = points

    def draw_edit(self, stage: Stage, model: FaceModel, model_code: str) -> None:
        if not (chosen := self._photos.choose(stage)):
            return
        sitting, shown = chosen
        fitted, settings = self._fitted(model, sitting), self._settings
        shot, image, texture = fitted.refinement.shots[shown], sitting.images[shown], fitted.texture
        lighting = shot.lighting or STUDIO
        found = lighting.direction[:2].round(2)
        point = stage.disc("fit.light", "Light", found, found[None], describe_direction)
        if moved := np.hypot(*(point - found)) > 0.01:
            lighting = relit(lighting, disc_direction(point))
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
        camera, look = self._view.camera(SIDE - 64), (fitted, shown, *face.expression, *point)
        head = self._picture(
            "head",
            (look, *camera.position, *camera.axes[2]),
            lambda: render_head(model, face, texture, camera, lighting),
        )
        in_photo = self._picture(
            "edited", (look, turn), lambda: edit_photo(image, model, shot, texture, edited)
        )
        stage.show(
            Picture(
                key="edited",
                title="Back in the photo",
                image=in_photo,
                caption=caption,
                on_gesture=drag,
            ),
            Picture(
                key="head", title="In 3D", image=head, on_gesture=self._view.turn, on_zoom=self._view.magnify
            ),
        )
        _offer(stage, fitted, edited)
        stage.lead(*[key for key in stage.on_change if key.startswith("fit.expression")][:1], "fit.light")
        stage.script = lambda: script(
            model_code,
            sitting.code,
            f"""
            from dataclasses import replace
            from PIL import Image
            from engine.shape.morphable.editing import edit_photo
            from engine.shape.morphable.pose import turned
            {"from engine.shape.morphable.relighting import relit" if moved else ""}
            from engine.shape.morphable.scene import Shot
            from engine.shape.morphable.texture import photo_texture
            {_FIT}
            shot, texture = fit.shots[{shown}], photo_texture(model, fit.shots, photos)
            face = replace(shot.face, expression={literal(face.expression)})
            lighting = {f"relit(shot.lighting, {literal(lighting.direction)})" if moved else "shot.lighting"}
            edited = Shot(face, turned(shot.camera, {turn[0]}, {turn[1]}), lighting)  # degrees across and up
            result = edit_photo(photos[{shown}], model, shot, texture, edited)
            Image.fromarray(result).save("edited.png")
            """,
        )
        stage.hint = "drag the photo to turn the head in it, move the light, and change the expression."

    def _picture(self, key: str, state: object, draw: Callable[[], Array]) -> Array:
        """Turning one head does not draw the other again."""
        if key not in self._pictures or self._pictures[key][0] != state:
            self._pictures[key] = state, draw()
        return self._pictures[key][1]

    def _reset(self) -> None:
        self._settings.forget_under("fit.expression")
        self._settings.forget("fit.light", "fit.turn")


def _offer(stage: Stage, fitted: Fitted, shot: Shot) -> None:
    pairs = zip(fitted.sitting.sitters, fitted.refinement.shots, strict=True)
    shots = [sitter.in_photo(each) for sitter, each in pairs]
    offer_head(stage, fitted.model, shot.face, lambda: fitted.texture, shots)
