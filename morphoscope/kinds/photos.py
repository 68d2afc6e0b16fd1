"""Single photographs, which several pages share."""

from engine import bare
from engine.formats.images import decode_image
from morphoscope.workspace.items import Grouping, Kind, ending

PHOTO_PIXELS = 4_000_000
IMAGE_ENDINGS = (
    ".png",
    ".jpg",
    ".jpeg",
    ".tif",
    ".tiff",
    ".bmp",
    ".webp",
    ".gif",
    ".pgm",
    ".ppm",
    ".heic",
    ".avif",
)

PHOTO = Kind(
    "photo",
    "Photo",
    "A photo may be JPEG, PNG, TIFF or WebP.",
    lambda files: decode_image(files[0], PHOTO_PIXELS)[0],
    bare.PICTURE,
    Grouping.EACH,
    lambda files: all(ending(*IMAGE_ENDINGS)([file]) for file in files),
)
