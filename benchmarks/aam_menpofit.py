"""menpofit's holistic AAM on IGO features, run by `benchmarks.aam` in a Python of its own.

Arguments: an .npz of grey images with their shapes or starts, and the .npz to write.
"""

import sys
import time

import numpy as np
from menpo.feature import igo
from menpo.image import Image
from menpo.shape import PointCloud
from menpofit.aam import HolisticAAM, LucasKanadeAAMFitter


def main() -> None:
    task = dict(np.load(sys.argv[1]))
    training = []
    for pixels, shape in zip(task["training_images"], task["training_shapes"], strict=True):
        image = Image(pixels / np.float32(255))
        image.landmarks["points"] = PointCloud(shape[:, ::-1])  # menpo's points are row first
        training.append(image.crop_to_landmarks_proportion(0.2))
    model = HolisticAAM(training, holistic_features=igo, diagonal=150, scales=(0.5, 1.0))
    fitter = LucasKanadeAAMFitter(model, n_shape=[5, 20], n_appearance=[30, 100])
    points, seconds = [], []
    for pixels, start in zip(task["test_images"], task["starts"], strict=True):
        image, shape = Image(pixels / np.float32(255)), PointCloud(start[:, ::-1])
        began = time.perf_counter()
        result = fitter.fit_from_shape(image, shape)
        seconds.append(time.perf_counter() - began)
        points.append(result.final_shape.points[:, ::-1])
    np.savez(sys.argv[2], points=points, seconds=seconds)


if __name__ == "__main__":
    main()
