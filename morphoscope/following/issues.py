"""A speaker's frame as listeners get it: encoded once, for phones, and sent to each less the images that they have."""

import io
import zlib
from collections.abc import Mapping
from dataclasses import dataclass, field, replace

from PIL import Image

from morphoscope.following.hall import sentence
from morphoscope.glossary import TERMS
from morphoscope.stage.frame import Frame
from morphoscope.stage.onlooking import for_onlookers
from morphoscope.stage.sight import Sight
from morphoscope.stage.wire import FrameEncoder, Sent, packed

MOST_BYTES = 4_000_000
_TOO_LARGE = "This view is too large to send to every listener. Please look at the speaker's screen."
_READ_OUTS = {"slider": "slider", "player": "slider", "disc": "disc"}
_MOVING, _RESTING = (640, 70), (1280, 88)  # the longest side, and the JPEG quality
_WIDEST = 1.6
_SMALL = 200**2  # pixels; such a picture is enlarged on screen, and JPEG's blocks with it


@dataclass(frozen=True, eq=False)
class Issue:
    header: bytes  # a packed frame with no images, deflated
    images: Mapping[str, bytes]  # by panel
    _messages: dict[object, bytes] = field(default_factory=dict)

    def after(self, last: "Issue | None") -> bytes:
        """The message for a listener who has that issue."""
        lacking = tuple(
            key for key, image in self.images.items() if not last or last.images.get(key) != image
        )
        if (kind := (lacking, last is None)) not in self._messages:
            images = {key: self.images[key] for key in lacking}
            terms = None if last else TERMS
            self._messages[kind] = packed({"header": self.header, "images": images, "terms": terms})
        return self._messages[kind]


class Issuer:
    def __init__(self) -> None:
        self._encoder = FrameEncoder(_for_phones)
        self._last = Issue(b"", {})

    def issue(self, frame: Frame) -> Issue:
        """The last one again, if listeners would see no difference."""
        read_outs = [
            control | {"kind": _READ_OUTS[control["kind"]], "place": "under"}
            for control in frame.stage.leads
            if control["kind"] in _READ_OUTS
        ]
        stage = for_onlookers(frame.stage, read_outs)
        stage = replace(
            stage, presenting=True, sights={key: _narrowed(each) for key, each in stage.sights.items()}
        )
        header = self._encoder.describe(Frame(stage, originals=frame.originals), lossless=not stage.moving)
        images = {}
        for panel in (panel for row in header["rows"] for panel in row["panels"] if "image" in panel):
            images[panel["key"]] = panel.pop("image") or self._last.images[panel["key"]]
        made = Issue(zlib.compress(packed(header | {"terms": None}), 1), images)
        if len(made.header) + sum(map(len, images.values())) > MOST_BYTES:
            return self.issue(sentence(_TOO_LARGE))
        if (made.header, made.images) != (self._last.header, self._last.images):
            self._last = made
        return self._last


def _narrowed(sight: Sight) -> Sight:
    """A 3D view as wide as a projector's would be tiny on a phone. Wider screens still show all of it."""
    home, (height, width) = sight.home, sight.home.size
    if not sight.fills or width <= _WIDEST * height:
        return sight
    spare = (home.right - home.left) * (1 - _WIDEST * height / width) / 2
    size = height, round(_WIDEST * height)
    return replace(sight, home=replace(home, left=home.left + spare, right=home.right - spare, size=size))


def _for_phones(sent: Sent) -> bytes:
    image, buffer = Image.fromarray(sent.pixels), io.BytesIO()
    side, quality = _RESTING if sent.lossless else _MOVING
    is_small = image.width * image.height <= _SMALL
    image.thumbnail((side, side), Image.Resampling.BILINEAR, reducing_gap=1)
    if is_small and sent.lossless:
        image.save(buffer, "PNG", compress_level=3)
    else:
        image.save(buffer, "JPEG", quality=_RESTING[1] if is_small else quality)
    return buffer.getvalue()
