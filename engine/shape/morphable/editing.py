"""A fitted head drawn anew: alone, or back in its photo (Blanz and Vetter 1999, section 6)."""

import numpy as np

from engine.arrays import Array
from engine.image.gate import as_photo
from engine.image.ramps import ramp
from engine.image.sampling import Span, blend, span
from engine.jit import inline, kernel
from engine.parallel import split_range
from engine.pixels import to_bytes, to_rgb
from engine.render.camera import Camera
from engine.render.raster import Visibility, rasterise
from engine.render.studio import GROUND
from engine.shape.morphable.building.remembered import remembered
from engine.shape.morphable.model import Face, FaceModel
from engine.shape.morphable.rendering import STUDIO
from engine.shape.morphable.scene import Lighting, Shot
from engine.shape.morphable.texture import DISPLAY, LINEAR, FaceTexture
from engine.shape.morphable.texturing.corners import behind_lips
from engine.shape.morphable.texturing.fill import spread
from engine.shape.morphable.texturing.unwrap import rasterise_flat
from engine.shape.morphable.texturing.view import HeadView, depth_map, unoccluded, view_head

_CELLS = 56  # along the photo's longer side, for the motion of hair and background
_MOVED, _RELIT = 10.0, 4.0  # centimetres around the face that move with it, and that share its light
# Columns of what is interpolated across the edited head.
_SHIFT, _GAIN, _TRUST, _OLD_DEPTH, _REPAINT, _COLUMNS = 0, 2, 5, 6, 7, 8


def render_head(
    model: FaceModel, face: Face, texture: FaceTexture | None, camera: Camera, lighting: Lighting | None
) -> Array:
    """(h, w, 3) uint8 on a dark ground, in the model's colours if there is no texture."""
    view = view_head(model, Shot(face, camera, lighting or STUDIO))
    seen = rasterise(view.vertices, model.triangles, camera)
    if texture is None:
        picture = _draw(seen, view.light * model.colours(face), np.full((1, 1, 3), 255, np.uint8), None)
    else:
        picture = _draw(seen, view.light, texture.image, texture.corner_uv)
    soften_outlines(picture.copy(), np.minimum(seen.depth, 1e6), 0.3 + 4 / view.scale, picture)
    return picture


def edit_photo(photo: Array, model: FaceModel, shot: Shot, texture: FaceTexture, edited: Shot) -> Array:
    """(h, w, 3) uint8: the photo that `shot` was fitted to, with the pose, face and light of `edited`.

    Each pixel comes from where its point of the head was, times the ratio of new light to old. Both are
    carried smoothly over hair and background. The texture fills in what the photo hid of the face.
    """
    old, depths, trust, mobility = _original(model, shot)
    new = view_head(model, edited)
    moved = old.projected + mobility[:, None] * (new.projected - old.projected)
    seen = rasterise_flat(moved[:, :2], moved[:, 2], model.triangles, shot.camera.size)
    floor = 0.15 * old.light.mean() + 1e-3  # a shadow holds too little to be brightened without limit
    table = np.empty((len(moved), _COLUMNS), np.float32)
    table[:, _SHIFT:_GAIN] = old.projected[:, :2] - moved[:, :2]
    table[:, _GAIN:_TRUST] = (new.light + floor) / (old.light + floor) - 1
    table[:, _TRUST], table[:, _OLD_DEPTH], table[:, _REPAINT] = trust, old.projected[:, 2], _inner(model)
    _carry_mouth(model, old, new, table)
    surface = seen.interpolate(table)

    stride = max(1, max(depths.shape) // _CELLS)
    cells = surface[::stride, ::stride]
    around = np.dstack(
        [
            spread(cells[..., columns], cells[..., _TRUST], reach * old.scale / stride)
            for columns, reach in ((slice(_SHIFT, _GAIN), _MOVED), (slice(_GAIN, _TRUST), _RELIT))
        ]
    )
    np.minimum(around[..., _GAIN:], 0.2, out=around[..., _GAIN:])  # a brightened background would glow
    head = _draw(seen, new.light, texture.image, texture.corner_uv)
    pixels = np.ascontiguousarray(to_bytes(to_rgb(as_photo(photo))))
    result = np.empty_like(head)
    slack = 0.3 + 1 / old.scale
    split_range(
        lambda start, stop: _warp(
            pixels, depths, slack, surface, around, stride, head, LINEAR, DISPLAY, start, stop, result
        ),
        len(result),
    )
    return result


def _carry_mouth(model: FaceModel, old: HeadView, new: HeadView, table: Array) -> None:
    """The photo's teeth are not where the model's are. Unless the mouth opens, they stay with the lips."""
    lips, inside = model.landmarks[48:], behind_lips(model)
    before, after = (
        np.linalg.norm(np.subtract(*view.vertices[model.landmarks[[62, 66]]])) for view in (old, new)
    )
    kept = ramp(np.asarray(after - before), 0.4, 0.1)
    places = new.projected[np.concatenate([lips, inside]), :2]
    x, y = np.clip((places - places[: len(lips)].mean(0)) / new.scale, -4, 4).T
    terms = np.column_stack([np.ones_like(x), x, y, x * x])
    motion = np.linalg.lstsq(terms[: len(lips)], table[lips, :_GAIN])[0]
    table[inside, :_GAIN] += kept * (terms[len(lips) :] @ motion - table[inside, :_GAIN])
    table[inside, _GAIN:_TRUST] = table[lips, _GAIN:_TRUST].mean(0)
    table[inside, _REPAINT] *= 1 - kept


@remembered
def _original(model: FaceModel, shot: Shot) -> tuple[HeadView, Array, Array, Array]:
    """The view and its depth map; how far each vertex's own motion is believed; and how freely it moves."""
    view = view_head(model, shot)
    depths = depth_map(model, view, shot.camera)
    chin = model.mean[model.landmarks[8]]
    # The neck twists, and the shoulders stay.
    below_jaw = chin[1] + 0.5 * np.maximum(chin[2] - model.mean[:, 2] - 2, 0) - model.mean[:, 1]
    mobility = np.where(model.face, 1, ramp(below_jaw, 5, 0)).astype(np.float32)
    shown = unoccluded(view.projected, depths, view.scale) * ramp(view.facing, 0.1, 0.6)
    # Hair and ears are not where the model has them, so they only follow the face.
    modelled = np.maximum(model.face, 0.3 * (1 - mobility))
    return view, depths, np.maximum(shown * modelled, _inner(model)), mobility


@remembered
def _inner(model: FaceModel) -> Array:
    """(n,) one in the middle of the face, mouth included; zero at its sides, where hair may hang."""
    points = model.mean[model.landmarks]
    x, y, z = model.mean.T
    half_width = np.ptp(points[17:27, 0]) / 2
    within = ramp(np.abs(x), half_width + 0.5, half_width - 1.5) * ramp(z, points[0, 2] - 1, points[0, 2] + 1)
    return within * ramp(y, points[19, 1] + 3, points[19, 1]) * ramp(y, points[8, 1] + 0.5, points[8, 1] + 2)


def _draw(seen: Visibility, light: Array, image: Array, corner_uv: Array | None) -> Array:
    uv = np.zeros((len(seen.triangles), 3, 2), np.float32) if corner_uv is None else corner_uv
    picture = np.full((*seen.depth.shape, 3), GROUND, np.uint8)
    geometry = seen.triangles, seen.triangle_ids, seen.barycentrics
    _paint(*geometry, light, image, uv, LINEAR, DISPLAY, picture)
    return picture


@inline
def _nearest(along: Span) -> int:
    before, after, share = along
    return after if share > 0.5 else before


@inline
def _relit(value: float, gain: float, linear: Array, display: Array) -> int:
    radiance = linear[int(value + 0.5)] * gain
    return display[int(min(radiance, 1.0) * 4095 + 0.5) if radiance > 0 else 0]


@kernel
def _paint(
    triangles: Array,
    ids: Array,
    barycentrics: Array,
    light: Array,
    image: Array,
    corner_uv: Array,
    linear: Array,
    display: Array,
    picture: Array,
) -> None:
    height, width = image.shape[:2]
    for y in range(ids.shape[0]):
        for x in range(ids.shape[1]):
            triangle = ids[y, x]
            if triangle < 0:
                continue
            u = v = red = green = blue = 0.0
            for corner in range(3):
                weight, vertex = barycentrics[y, x, corner], triangles[triangle, corner]
                u += weight * corner_uv[triangle, corner, 0]
                v += weight * corner_uv[triangle, corner, 1]
                red += weight * light[vertex, 0]
                green += weight * light[vertex, 1]
                blue += weight * light[vertex, 2]
            rows, columns = span(v * height - 0.5, height), span(u * width - 0.5, width)
            picture[y, x, 0] = _relit(blend(image, rows, columns, 0), red, linear, display)
            picture[y, x, 1] = _relit(blend(image, rows, columns, 1), green, linear, display)
            picture[y, x, 2] = _relit(blend(image, rows, columns, 2), blue, linear, display)


@kernel
def soften_outlines(sharp: Array, depths: Array, step: float, picture: Array) -> None:
    """Blur only where the depth jumps by over `step`: smooth edges, for far less than supersampling costs."""
    for y in range(1, depths.shape[0] - 1):
        for x in range(1, depths.shape[1] - 1):
            if max(abs(depths[y, x + 1] - depths[y, x - 1]), abs(depths[y + 1, x] - depths[y - 1, x])) > step:
                for channel in range(3):
                    total = 8
                    for down in range(-1, 2):
                        for right in range(-1, 2):
                            total += (2 - abs(down)) * (2 - abs(right)) * sharp[y + down, x + right, channel]
                    picture[y, x, channel] = total // 16


@kernel
def _warp(
    photo: Array,
    depths: Array,
    slack: float,
    surface: Array,
    around: Array,
    stride: int,
    head: Array,
    linear: Array,
    display: Array,
    start: int,
    stop: int,
    result: Array,
) -> None:
    change = np.empty(_TRUST)
    for y in range(start, stop):
        for x in range(result.shape[1]):
            trust = surface[y, x, _TRUST]
            rows, columns = span(y / stride, around.shape[0]), span(x / stride, around.shape[1])
            for part in range(_TRUST):
                change[part] = trust * surface[y, x, part] + (1 - trust) * blend(around, rows, columns, part)
            rows = span(y + change[_SHIFT + 1], photo.shape[0])
            columns = span(x + change[_SHIFT], photo.shape[1])
            behind = surface[y, x, _OLD_DEPTH] - depths[_nearest(rows), _nearest(columns)]
            hidden = surface[y, x, _REPAINT] * min(max(behind / slack - 1, 0.0), 1.0)
            for channel in range(3):
                seen = blend(photo, rows, columns, channel)
                value = _relit(seen, 1 + change[_GAIN + channel], linear, display)
                result[y, x, channel] = (1 - hidden) * value + hidden * head[y, x, channel] + 0.5
