"""How results and models show themselves at a prompt and in a notebook."""

from dataclasses import fields, is_dataclass
from io import BytesIO

import numpy as np
from PIL import Image

from engine.arrays import Array
from engine.pixels import to_bytes

_LONGEST_PART = 90  # characters
_PICTURE_SIDES = (256, 640)  # pixels; a smaller picture is enlarged, and a larger one reduced


class Shown:
    """A short repr, and a picture in Jupyter. A dataclass that inherits it needs `repr=False`."""

    def summary(self) -> dict[str, object]:
        """What the repr lists; by default, a dataclass's public fields."""
        names: list[str] = [part.name for part in fields(self) if part.repr] if is_dataclass(self) else []
        return {name: getattr(self, name) for name in names if not name.startswith("_")}

    def picture(self) -> Array | None:
        """A grey or RGB image of it, if there is one to make."""
        return None

    def __repr__(self) -> str:
        parts = ", ".join(f"{name}={_brief(value)}" for name, value in self.summary().items())
        return f"{type(self).__name__}({parts})"

    def _repr_png_(self) -> bytes | None:
        if (picture := self.picture()) is None:
            return None
        image = Image.fromarray(to_bytes(picture))
        zoom = np.clip(max(image.size), *_PICTURE_SIDES) / max(image.size)
        width, height = (max(round(side * zoom), 1) for side in image.size)
        image.resize((width, height)).save(file := BytesIO(), "PNG")
        return file.getvalue()


def _brief(value: object) -> str:
    if isinstance(value, np.ndarray) and value.ndim:
        return f"<{' × '.join(map(str, value.shape))} {value.dtype}>"
    if isinstance(value, float | np.floating):
        return f"{value:.4g}"
    if isinstance(value, str):
        return repr(str(value))
    if isinstance(value, list | tuple):
        inner = ", ".join(map(_brief, value[:_LONGEST_PART]))
        return f"({inner})" if len(inner) <= _LONGEST_PART else f"<{len(value):,} items>"
    return text if len(text := repr(value)) <= _LONGEST_PART else f"<{type(value).__name__}>"
