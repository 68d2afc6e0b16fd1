"""Pictures, videos, masks and flows. The notes of their readers quote no name."""

from engine.arrays import Array
from engine.bare.archive import require
from engine.bare.form import Form
from engine.bare.layout import NOTES, TRUTHS, Axis, Many, Maybe, Number, Record, Row, Values, checked
from engine.formats.flow_files import MAX_FLO_BYTES
from engine.formats.images import MAX_PIXELS
from engine.records.clip import MAX_CLIP_PIXELS, MAX_FRAMES, Clip

HEIGHT, WIDTH = Axis("rows", 1, MAX_PIXELS), Axis("columns", 1, MAX_PIXELS)
UNIT_RANGE = (-1e-3, 1 + 1e-3)  # scaling and resampling round a little past the ends
MEASURE = Number(float, 1e-9, 1e9)
SIZE = Row(Number(int, 1, MAX_PIXELS), Number(int, 1, MAX_PIXELS))


def pixels(*leading: Axis, most: int) -> Values:
    """Grey or RGB pictures, uint8 or float32 in [0, 1], with at most so many pixels in all."""
    shape = (*leading, HEIGHT, WIDTH)
    return Values(("uint8", "float32"), shape, UNIT_RANGE, colour=True, most=(most, "pixels"))


def _check_clip(clip: Clip) -> None:
    require(clip.frames.shape[2] != 3, "grey frames 3 wide would pass for one colour picture")


PICTURE: Form[Array] = Form("picture", pixels(most=MAX_PIXELS))
PICTURES: Form[list[Array]] = Form(
    "pictures", Many(pixels(most=MAX_CLIP_PIXELS), Axis("pictures", 1, MAX_FRAMES), list)
)
MASK: Form[Array] = Form("mask", Values(TRUTHS, (HEIGHT, WIDTH), most=(MAX_PIXELS, "pixels")))
FLOW: Form[Array] = Form(
    "flow",
    Values(("float32",), (HEIGHT, WIDTH, 2), (-1e9, 1e9), holes=True, most=(MAX_FLO_BYTES // 8, "pixels")),
)
_CLIP = Record(
    Clip,
    frames=pixels(Axis("frames", 1, MAX_FRAMES), most=MAX_CLIP_PIXELS),
    spacing=Maybe(Row(MEASURE, MEASURE)),
    frame_rate=Maybe(MEASURE),
    notes=NOTES,
)
CLIP: Form[Clip] = Form("clip", checked(_CLIP, _check_clip))
