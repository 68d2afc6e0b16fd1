from functools import cache

import nibabel
import numpy as np

from engine.data.heart_phantom import heart_phantom
from tests.gifts import Gift


@cache
def _frames():
    return heart_phantom(slices=3, phases=4)[0].frames.transpose(3, 2, 0, 1)


def study(seed, secret):
    image = nibabel.Nifti1Image(_frames().astype(np.float32), np.diag([1.4 + seed / 10, 1.4, 10, 1]))
    image.header["descrip"] = secret
    return [(f"{secret}.nii", image.to_bytes())]


GIFTS = [Gift("heart", "data", study, edit=lambda driver, rng: driver.drag("slice", rng.uniform(60, 67, 2)))]
