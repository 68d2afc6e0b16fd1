"""Tracking in a video with an appearance model."""

from functools import lru_cache, partial

import numpy as np

from engine.arrays import Array
from engine.data.synthetic_portraits import talking_clip
from engine.folders import data_folder
from engine.formats.clips import read_clip
from engine.records.clip import Clip
from engine.shape.aam.model import ActiveAppearanceModel
from engine.shape.aam.track_start import track_start
from engine.shape.aam.tracking import Track, track
from morphoscope.kinds.pictures import CLIP
from morphoscope.scenes.landmarked.exports import guessed, offer_landmarks
from morphoscope.scenes.landmarked.models import MarkedPicture, TrainedModels, shape_marks
from morphoscope.scenes.portrait import SYNTHETIC_HEADS
from morphoscope.scenes.segmenting import Subject
from morphoscope.scripts import script
from morphoscope.stage.once import Once
from morphoscope.stage.panels import Chart, Colour, Picture
from morphoscope.stage.request import Gesture
from morphoscope.stage.settings import Settings
from morphoscope.stage.stage import Stage
from morphoscope.widgets.charts import curve_chart
from morphoscope.widgets.window import WindowControl
from morphoscope.workspace.intake import Own, from_value
from morphoscope.workspace.sources import Source, SourceMenu

_TALKING = Source(
    "A synthetic talker",
    Once(lambda: Subject("talker", talking_clip()[0])),
    SYNTHETIC_HEADS,
    code="from engine.data.synthetic_portraits import talking_clip\nframes = talking_clip()[0].frames",
)
_CARPHONE = Source(
    "Carphone",
    Once(lambda: Subject("carphone", read_clip(data_folder() / "carphone" / "carphone_pristine.mp4"))),
    "Measured: the Carphone test sequence.",
    is_local=True,
    code="""
    from engine.folders import data_folder
    from engine.formats.clips import read_clip
    frames = read_clip(data_folder() / "carphone" / "carphone_pristine.mp4").frames
    """,
)
_OWN_CODE = 'from engine.formats.clips import read_clip\nframes = read_clip("your-video.mp4").frames'
_REACH, _CLICK = 24, 3  # screen pixels


class TrackingTab:
    def __init__(self, settings: Settings) -> None:
        self._settings = settings
        sources = {"talker": _TALKING} | (
            {"carphone": _CARPHONE} if (data_folder() / "carphone").is_dir() else {}
        )
        own = Own(
            CLIP,
            from_value(_own_video),
            _OWN_CODE,
            partial(settings.__setitem__, "tab", "track"),
            accepts=lambda clip: len(clip.values) > 1,
        )
        self._menu = SourceMenu(settings, sources, "Your own video", own, key="video", owns=("track.*",))
        settings.desk.by_hand("track.start", resets=("track.frame",))
        self._track, self._opening = lru_cache(1)(_track), lru_cache(1)(_opening)
        self._tracked_size: float | None = None
        self._pressed: Array | None = None  # where the hand took hold of the shape
        self._shift = np.zeros(2)
        self._window = WindowControl("track.window")

    def _choose_start(self, stage: Stage) -> tuple[float, tuple[float, ...] | None]:
        """Its size, and its middle if the visitor has moved it."""

        def rewind() -> None:
            stage.playback.stop()
            self._settings.forget("track.frame")

        centre = self._settings.numbers("track.start", (-1, -1))
        size = stage.slider(
            "track.size", "Size of the start", 1, 0.3, 2.5, text="× {:.2f}".format, on_change=rewind
        )
        return size, None if centre[0] < 0 else centre

    def _drag(self, points: Array, shape: tuple[int, int], gesture: Gesture) -> None:
        """The shape follows the hand, and tracking starts from where it is let go."""
        pointer = np.array([gesture.x, gesture.y])
        if gesture.phase == "down":
            outside = np.maximum(points.min(0) - pointer, pointer - points.max(0)).max()
            self._pressed = pointer if outside < _REACH * gesture.pixel else None
        self._shift = np.zeros(2) if self._pressed is None else pointer - self._pressed
        if gesture.phase == "up":
            if np.hypot(*self._shift) > _CLICK * gesture.pixel:
                self._settings["track.start"] = np.clip(np.rint(points.mean(0) + self._shift), 0, shape[::-1])
            self._pressed, self._shift = None, np.zeros(2)

    def draw(self, stage: Stage, trained: TrainedModels) -> None:
        trained_on = stage.credit
        video = self._menu.choose(stage, "Video")
        if video is None:
            return
        if stage.credit != trained_on:
            stage.credit += f" The model's training pictures – {trained_on}"
        size, centre = self._choose_start(stage)
        self._window.choose(stage, video.clip.values, video.clip.window, video.clip.unit)
        # Tracking takes too long for a drag, so until the hand rests only the start changes size.
        sizing = stage.moving and self._tracked_size not in (None, size)
        self._tracked_size = self._tracked_size if sizing and self._tracked_size else size
        guess = self._opening(trained, video)
        tracked = self._track(trained, video, tuple(track_start(guess, self._tracked_size, centre).ravel()))
        count, rate = len(video.frames), min(video.clip.frame_rate or 20, 30)
        at = stage.player(
            "track.frame", "Video", 0, count - 1, rate, text=lambda at: f"Frame {at + 1} of {count}"
        )
        points = track_start(guess, size, centre) if sizing and at == 0 else tracked.points[at]
        stage.show(*self._pictures(trained, video, at, points, tracked.lost[at]), share=2.4)
        stage.show(_likeness_chart(tracked, at))
        stage.note(
            f"Held in {np.count_nonzero(~tracked.lost)} of {count} frames. The exports leave out the others."
        )
        _offer(stage, trained, video, tracked)
        stage.lead("track.frame")
        followed = f"""
            from engine.shape.aam.track_start import track_start
            from engine.shape.aam.tracking import track
            start = track_start(starter.guess(frames[0]), {size=}, {centre=})
            tracked = track(model, frames, start, starter.find)
            result = tracked.points[{at}]  # the landmarks in this frame
            print(f"Held in {{np.count_nonzero(~tracked.lost)}} of {{len(frames)}} frames")
        """
        model = trained.code(ActiveAppearanceModel)
        stage.script = partial(script, model, trained.starter_code, self._menu.code, followed)
        stage.hint = (
            "press play. When something hides the face, the likeness drops, and the tracker finds it again."
        )

    def _pictures(
        self, trained: TrainedModels, video: Subject, at: int, points: Array, lost: bool
    ) -> list[Picture]:
        frame, advice = video.frames[at], "Drag the shape, if the start misses" * (at == 0)
        marked = self._window.picture(
            video.clip.values[at],
            key="frame",
            title=f"Frame {at + 1}",
            marks=shape_marks(trained.scheme, points + self._shift * (at == 0), "warm" if lost else "bright"),
            caption="Lost: looking for it again" if lost else advice,
            on_gesture=None if at else partial(self._drag, points, video.shape),
        )
        drawn = frame if lost else trained.aam().explain(frame, points)[0]
        return [marked, Picture(key="synthesis", title="As the model draws it", image=drawn)]


def _likeness_chart(tracked: Track, at: int) -> Chart:
    frames = np.arange(len(tracked.lost)) + 1
    curves: dict[str, tuple[Colour, Array]] = {
        "likeness": ("method", np.column_stack([frames, tracked.likeness])),
        "lost below": ("baseline", np.column_stack([frames, np.broadcast_to(tracked.needed, frames.shape)])),
    }
    return curve_chart(
        curves, "frame", at=at + 1, key="residual", diagnostic=True, title="Likeness to the model"
    )


def _offer(stage: Stage, trained: TrainedModels, video: Subject, tracked: Track) -> None:
    held = np.flatnonzero(~tracked.lost)
    if len(held):
        pictures = [MarkedPicture(f"frame-{at + 1:05}", video.frames[at], video.shape) for at in held]
        offer_landmarks(stage, trained, pictures, lambda: list(map(guessed, tracked.points[held])))


def _own_video(clip: Clip) -> Subject:
    return Subject("own", clip)


def _opening(trained: TrainedModels, video: Subject) -> Array:
    return trained.starter.guess(video.frames[0])


def _track(trained: TrainedModels, video: Subject, start: tuple[float, ...]) -> Track:
    return track(trained.aam(), video.frames, np.reshape(start, (-1, 2)), trained.starter.find)
