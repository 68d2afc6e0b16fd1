"""What the menus of one photo have in common."""

from typing import TypeVar

from engine.arrays import Array
from engine.formats.images import reduced_shape, resize
from morphoscope.kinds.photos import PHOTO_PIXELS
from morphoscope.stage.stage import Stage
from morphoscope.workspace.sources import SourceMenu

Data = TypeVar("Data")

ASTRONAUT = "Eileen Collins (NASA)"
ASTRONAUT_CREDIT = "The astronaut's photo: NASA, public domain."
REACH = 24  # screen pixels within which a press takes hold of a marker


def reduced(image: Array, pixels: int) -> Array:
    return resize(image, reduced_shape(image.shape, pixels))


def reduced_code(variable: str, pixels: int) -> str:
    """Python that reads the visitor's photo as the page does."""
    return (
        "from engine.formats.images import decode_image, reduced_shape, resize\n"
        f'{variable}, _ = decode_image("your-photo.png", {PHOTO_PIXELS:_})\n'
        f"{variable} = resize({variable}, reduced_shape({variable}.shape, {pixels:_}))"
    )


def choose_photo(stage: Stage, menu: SourceMenu[Data]) -> Data | None:
    """Its credit follows that of the data which the page has chosen already."""
    first = stage.credit
    photo = menu.choose(stage, "Photo")
    stage.credit = first if stage.credit in first else f"{first} {stage.credit}"
    return photo
