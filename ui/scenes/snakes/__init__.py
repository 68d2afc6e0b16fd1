"""The snakes scene: a picture to outline, its uncertainty, or a video to track through."""

from collections.abc import Sequence

from engine.formats.files import NamedFile
from ui.scenes.segmenting import OwnMask, Subject, contour_slots, read_mask_of
from ui.scenes.snakes.examples import PICTURES, VIDEOS
from ui.scenes.snakes.hand import Hand
from ui.scenes.snakes.still import Still
from ui.scenes.snakes.video import Video
from ui.sources import SourceMenu
from ui.stage.settings import Settings
from ui.stage.slots import Slot
from ui.stage.stage import Stage
from ui.workspace.workspace import OWN

_TABS = {"snakes": "Snakes", "tracking": "Tracking", "uncertainty": "Uncertainty"}


class SnakesScene:
    def __init__(self, settings: Settings) -> None:
        self._settings, self._hand = settings, Hand()
        self._still, self._video = Still(settings, self._hand), Video(settings, self._hand)
        self._pictures = SourceMenu(
            settings, PICTURES, "picture", "Your own picture", "data", self._still.forget
        )
        self._videos = SourceMenu(settings, VIDEOS, "picture", "Your own video", "video", self._video.forget)
        self._reference = OwnMask()
        self._subject: Subject | None = None

    def slots(self) -> dict[str, Slot]:
        return contour_slots(self)

    def draw(self, stage: Stage) -> None:
        tab = stage.tabs(_TABS)
        subject = (
            self._videos.choose(stage, "Video")
            if tab == "tracking"
            else self._pictures.choose(stage, "Picture")
        )
        if subject is not self._subject:
            self._hand.let_go()
        self._subject = subject
        if subject is None:
            return
        reference = self._reference.of(subject, subject.truth)
        if tab == "tracking":
            self._video.draw(stage, subject, reference)
        else:
            self._still.draw(stage, subject, reference, sampling=tab == "uncertainty")
        for note in subject.clip.notes:
            stage.note(note)

    def receive_picture(self, files: Sequence[NamedFile]) -> None:
        subject = Subject.read(files)
        is_video = len(subject.frames) > 1
        taker, other = (self._videos, self._pictures) if is_video else (self._pictures, self._videos)
        if other.own is not None:  # the two share a slot, so a stored scene holds only the later
            other.own = None
            if self._settings.holds(other.key, OWN):
                other.switch_to(next(iter(other.sources)))
        if taker.receive(subject):
            self._settings["tab"] = "tracking" if is_video else "snakes"

    def receive_start(self, file: NamedFile) -> None:
        mask = read_mask_of(self._subject, file)
        (self._video if self._settings.holds("tab", "tracking") else self._still).start_from(mask)

    def receive_reference(self, file: NamedFile) -> None:
        self._reference.receive(file, self._subject)
