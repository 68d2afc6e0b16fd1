from io import BytesIO

import numpy as np
from PIL import Image, PngImagePlugin
from scipy import ndimage

from engine.deformable.starts import ellipse
from engine.pixels import to_bytes
from tests.gifts import Gift


def signed_png(image, secret, number=0):
    text, file = PngImagePlugin.PngInfo(), BytesIO()
    text.add_text("Author", secret)
    Image.fromarray(to_bytes(image)).save(file, "PNG", pnginfo=text)
    return f"{secret}{number}.png", file.getvalue()


def disc(shape, x, y, radius):
    rows, columns = np.indices(shape)
    return 1.0 * (np.hypot(columns - x, rows - y) < radius)


def picture(seed, secret):
    return [signed_png(0.2 + 0.6 * disc((64, 80), 38 + seed, 32, 16), secret)]


def video(seed, secret):
    return [signed_png(0.2 + 0.6 * disc((64, 80), 38 + at, 30 + seed, 16), secret, at) for at in range(3)]


def pair(seed, secret):
    texture = 0.5 + ndimage.gaussian_filter(np.random.default_rng(seed).normal(size=(40, 48)), 2, mode="wrap")
    return [signed_png(np.roll(texture, at, axis=1), secret, at) for at in range(2)]


def _mask_on(shape):
    return lambda seed, secret: [signed_png(disc(shape, 58, 26, 12 + seed), secret)]


def _loop(panel):
    return lambda driver, rng: driver.drag(panel, *ellipse(rng.uniform(30, 36, 2), 24, count=6), pixel=0.3)


def _click(panel):
    return lambda driver, rng: driver.drag(panel, rng.uniform(28, 38, 2))


_VERTEBRA, _ECHOCARDIOGRAM, _U = (128, 128), (180, 180), (384, 384)

GIFTS = [
    Gift("snakes", "data", picture, edit=_loop("image")),
    Gift("snakes", "video", video, "tab=tracking", _loop("frame")),
    Gift("snakes", "snake.reference", _mask_on(_VERTEBRA), "data=vertebra"),
    Gift("snakes", "track.reference", _mask_on(_ECHOCARDIOGRAM), "tab=tracking"),
    Gift("topology", "data", picture, "data=own", _click("image")),
    Gift("topology", "compared", picture, "tab=compare&compared=own", _click("snake")),
    Gift("topology", "flow.reference", _mask_on(_U), "data=u-shape&flow.cell=12"),
    Gift("topology", "flow.start-mask", _mask_on(_U), "data=u-shape&flow.cell=12"),
    Gift("optical-flow", "data", pair, "data=own"),
]
