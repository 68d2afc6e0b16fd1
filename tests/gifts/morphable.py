from dataclasses import replace

from engine.data.synthetic_portraits import portraits_set
from engine.formats.images import encode_png
from engine.shape.morphable.files import from_bytes, to_bytes
from tests.gifts import Gift
from tests.samples import sample


def photo(seed, secret):
    return [(f"{secret}-{seed}.png", encode_png(portraits_set().images[3 * seed]))]


def face_model(seed, secret):
    model = from_bytes(sample("face-model-v1.npz"))
    return [(f"{secret}.npz", to_bytes(replace(model, name=secret, mean=model.mean * (1 + seed / 50))))]


def _drag_a_landmark(driver, rng):
    point = driver.panels["photo"].marks[1].points[rng.integers(68)]
    driver.drag("photo", point, point + rng.uniform(1, 3, 2)).press("play")


GIFTS = [
    Gift("morphable-faces", "photo", photo, "data=builtin", _drag_a_landmark),
    Gift("morphable-faces", "lineup", photo, "data=builtin&tab=recognise"),
    Gift("morphable-faces", "data", face_model, "data=builtin&tab=explore"),
]
