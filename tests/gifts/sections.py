import numpy as np

from engine.deformable.starts import ellipse
from tests.gifts import Gift
from tests.gifts.pictures import disc, signed_png


def sections(seed, secret):
    """A cell with a dark membrane."""
    rings = (
        disc((64, 64), 30 + at, 30 + seed, 18) - disc((64, 64), 30 + at, 30 + seed, 15) for at in range(3)
    )
    return [signed_png(0.8 - 0.6 * ring, secret, at) for at, ring in enumerate(rings)]


def scan(seed, secret):
    """No head, so the organism gives up at once and the outline is the visitor's."""
    return [signed_png(np.full((48, 64), 0.1 * seed), secret)]


def _outline(driver, rng):
    driver.drag("organism", *ellipse(rng.uniform(20, 28, 2), 12, count=6), pixel=0.3)


GIFTS = [
    Gift(
        "sections",
        "data",
        sections,
        "data=own",
        lambda driver, rng: driver.drag("section", rng.uniform(28, 34, 2)),
    ),
    Gift("organisms", "data", scan, "data=own", _outline),
]
