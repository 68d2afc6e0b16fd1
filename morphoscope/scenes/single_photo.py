"""What the menus of one photo have in common."""

from typing import TypeVar

from morphoscope.kinds.photos import PHOTO_PIXELS
from morphoscope.stage.stage import Stage
from morphoscope.workspace.sources import SourceMenu

Data = TypeVar("Data")

ASTRONAUT = "Eileen Collins (NASA)"
ASTRONAUT_CREDIT = "The astronaut's photo: NASA, public domain."
REACH = 24  # screen pixels within which a press takes hold of a marker


def reduced_code(variable: str, pixels: int, file_name: str = "your-photo.png") -> str:
    """Python that reads the visitor's photo as the page does."""
    return f"""
        from engine.formats.images import decode_image
        from engine.formats.rasters.small_copies import reduced
        {variable} = reduced(decode_image("{file_name}", {PHOTO_PIXELS:_})[0], {pixels:_})
    """


def choose_photo(stage: Stage, menu: SourceMenu[Data]) -> Data | None:
    """Its credit follows that of the data which the page has chosen already."""
    first = stage.credit
    photo = menu.choose(stage, "Photo")
    stage.credit = first if stage.credit in first else f"{first} {stage.credit}"
    return photo
