"""One face in one photo, cut out at a working size."""

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from engine.alignment.warps import invert, transform_points
from engine.arrays import Array
from engine.formats.images import resize
from engine.pixels import to_bytes
from engine.shape.face_finding import find_faces
from engine.shape.morphable.finding import find_landmarks
from engine.shape.morphable.scene import Shot
from ui.scenes.sketch import window_round

_SIDE = 352


@dataclass(frozen=True, eq=False)
class Photo:
    name: str
    image: Array

    @cached_property
    def faces(self) -> list[Array]:
        return find_faces(self.image)


@dataclass(frozen=True, eq=False)
class Sitter:
    photo: Photo
    image: Array
    landmarks: Array  # as found, in `image`
    from_photo: Array  # (2, 3)

    @classmethod
    def of(cls, photo: Photo, near: tuple[float, ...] | None = None) -> "Sitter":
        points = find_landmarks(photo.image, near)
        above = points.mean(0) - (0, np.ptp(points[:, 1]))  # the forehead and hair belong in the picture
        left, top, right, bottom = window_round(np.vstack([points, above]), photo.image.shape, 0.68)
        size = np.array([right - left, bottom - top])
        scaled = np.maximum(np.rint(size * _SIDE / size.max()), 8).astype(int)
        zoom = scaled / size
        matrix = np.column_stack([np.diag(zoom), (0.5 - np.array([left, top])) * zoom - 0.5])
        image = to_bytes(resize(photo.image[top:bottom, left:right], tuple(scaled[::-1])))
        return cls(
            photo,
            image if image.ndim == 3 else np.dstack([image] * 3),
            transform_points(matrix, points),
            matrix,
        )

    def in_photo(self, shot: Shot) -> Shot:
        """The same shot, with its camera in the pixels of the whole photo."""
        back, (height, width) = invert(self.from_photo), self.photo.image.shape[:2]
        x, y = transform_points(back, np.array([shot.camera.centre]))[0].tolist()
        camera = replace(
            shot.camera, focal=float(shot.camera.focal * back[0, 0]), centre=(x, y), size=(height, width)
        )
        return replace(shot, camera=camera)
