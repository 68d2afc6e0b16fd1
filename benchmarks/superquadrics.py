"""Superquadrics on planted shapes, beside SciPy on the same residuals; and tubes on ETH-80 and the squash."""

import time

import numpy as np
from scipy.optimize import least_squares
from scipy.spatial.transform import Rotation

from engine.arrays import Array
from engine.data.still_lifes import eth80_pear, squash
from engine.data.superquadric_clouds import parameter_error, random_superquadric, sampled
from engine.deformable.surfaces.superquadric_shape import Superquadric, locate
from engine.deformable.surfaces.superquadrics import fit_superquadric
from engine.deformable.surfaces.symmetry_seeking import fit_tube
from engine.folders import data_folder
from engine.metrics import dice
from engine.shape.mesh_measures import enclosed_volume


def by_scipy(points: Array) -> Superquadric:
    """One start, on the principal axes, as is usual."""
    variances, axes = np.linalg.eigh(np.cov(points.T))
    turn = Rotation.from_matrix(axes * np.linalg.det(axes)).as_rotvec()
    start = np.r_[points.mean(0), turn, np.sqrt(3 * variances), 1, 1, 0, 0, 0, 0]
    low = [-np.inf] * 6 + [0.01] * 3 + [0.1] * 2 + [-0.9] * 2 + [-3] * 2
    found = least_squares(
        lambda at: np.multiply(*locate(at[None], points)[1:])[0], start, bounds=(low, np.inf), max_nfev=60
    )
    return Superquadric.from_coordinates(found.x)


def superquadrics() -> None:
    print("| noise | method | within 2% | median error | median time |\n|---|---|---|---|---|")
    methods = {"ours": lambda points: fit_superquadric(points, None).shape, "SciPy `least_squares`": by_scipy}
    for noise in (0.005, 0.02):
        for name, method in methods.items():
            errors, times = [], []
            for seed in range(1000, 1050):
                planted = random_superquadric(seed)
                points, start = sampled(planted, noise, seed).points, time.process_time()
                errors.append(parameter_error(method(points), planted))
                times.append(time.process_time() - start)
            within = np.sum(np.less(errors, 0.02))
            print(
                f"| {noise:.1%} | {name} | {within} of 50 | {np.median(errors):.2%} | {np.median(times):.2f} s |"
            )


def tubes() -> None:
    print("\n| case | Dice | volume error | time |\n|---|---|---|---|")
    life = squash((0, 60, 120, 90))
    assert life.truth is not None and life.spine is not None
    volume = enclosed_volume(life.truth.vertices, life.truth.triangles)
    for count in (1, 3):
        start = time.process_time()
        mesh = fit_tube(life.views[:count], life.spine).mesh()
        seconds = time.process_time() - start
        score = dice(life.views[3].silhouette(mesh.vertices, mesh.triangles), life.masks[3])
        error = enclosed_volume(mesh.vertices, mesh.triangles) / volume - 1
        print(f"| squash from {count}, scored from 90° | {score:.3f} | {error:+.1%} | {seconds:.2f} s |")
    print("\n| ETH-80, 3 objects x 8 random spines | median Dice | over 0.9 |\n|---|---|---|")
    random = np.random.default_rng(8)
    for kind in ("pear", "apple", "cup"):
        scores = []
        for life in map(eth80_pear, sorted((data_folder() / "eth80").glob(f"*/*/{kind}*-090-000.png"))):
            for shift in random.uniform(-10, 10, (8, 2, 2)):
                scores.append(dice(fit_tube(life.views, life.spine + shift).silhouettes()[0], life.masks[0]))
        if scores:
            print(
                f"| {kind}s | {np.median(scores):.3f} | {np.sum(np.greater(scores, 0.9))} of {len(scores)} |"
            )


if __name__ == "__main__":
    superquadrics()
    tubes()
