import numpy as np

from tests.gifts import Gift
from tests.gifts.pictures import signed_png


def table(seed, secret):
    rows = np.random.default_rng(seed).random((12, 3)) * (900, 100, 20)
    return [
        (
            f"{secret}.csv",
            "\n".join([secret, "x,y,z", *("{:.1f},{:.1f},{:.1f}".format(*row) for row in rows)]).encode(),
        )
    ]


def depths(seed, secret):
    return [signed_png(np.add.outer(np.arange(16), np.arange(20) + seed) / 40, secret)]


def _lift(driver, rng):
    x, y = rng.uniform(4, 12, 2)
    driver.drag("map", (x, y), (x, y - 3), pixel=0.1)


GIFTS = [Gift("surface-reconstruction", "data", files, "data=own", _lift) for files in (table, depths)]
