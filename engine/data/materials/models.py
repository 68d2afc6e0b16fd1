"""The TensorTexture and the PCA of a ray-traced material; those of a built-in one are kept on disk, as bytes."""

from dataclasses import replace
from functools import cache
from math import prod

import numpy as np

from engine.appearance.texture_pca import TexturePca
from engine.appearance.textures.tensortexture import TensorTexture, default_ranks
from engine.arrays import Array
from engine.blas import one_blas_thread
from engine.caching.array_files import mapped
from engine.caching.arrays import cached_arrays
from engine.data.materials import relief
from engine.data.materials.relief import LIGHTS, VIEWS, Relief
from engine.parallel import parallel_map
from engine.progress import tracked

WIDEST = (20, 16)  # the ranks fitted; lower ones are the leading terms
USUAL = default_ranks(len(VIEWS), len(LIGHTS))
# Of a basis, which an image sums under orthonormal factors: it is then off by a third of a grey level.
_STEP, _DETAIL_STEP = 1 / 64, 1 / 32
# The three ways in which 2 x 2 texels differ from their mean, as orthonormal rows.
_HAAR = np.array([[1, -1, 1, -1], [1, 1, -1, -1], [1, -1, -1, 1]], np.float32) / 2


@cache
def material_texture(name: str) -> TensorTexture:
    """`TensorTexture.fit` of one of `MATERIALS`, at the `WIDEST` ranks."""

    def build() -> dict[str, Array]:
        model = TensorTexture.fit(relief(name).samples().images, VIEWS, LIGHTS, WIDEST)
        parts = _rounded(model.basis, _STEP)
        # The error is told by the energy that the basis lacks, which rounding must not hide.
        basis = _restored(parts["codes"], parts["steps"])
        gained = sum(2 * np.vdot(row, row - exact) for row, exact in zip(basis, model.basis, strict=True))
        parts["energy"] = np.array(model.sample_energy + float(gained))
        return parts | {
            part: getattr(model, part) for part in ("view_factor", "light_factor", "views", "lights")
        }

    arrays = cached_arrays(f"material-{name}-texture", build)
    basis = mapped(_restored(arrays.pop("codes"), arrays.pop("steps")))
    return TensorTexture(basis=basis, energy=float(arrays.pop("energy")), packed=None, **arrays)


def sharp_texture(name: str, ranks: tuple[int, int] = WIDEST) -> TensorTexture:
    """One of `MATERIALS` with twice the texels each way: sharper images, projected on its model's factors."""
    kept = USUAL if np.less_equal(ranks, USUAL).all() else WIDEST
    arrays = cached_arrays(
        "material-{}-detail-{}-{}".format(name, *kept),
        lambda: _detail(material_texture(name).truncated(kept), relief(name)),
    )
    model = material_texture(name).truncated(ranks)
    height, width = model.shape[2:4]
    basis = np.empty((*ranks, height, 2, width, 2, 3), np.float32)

    def sharpen(view: int) -> None:
        # A camera averages light before it encodes it. So that the look stays, each 2 x 2 keeps the model's mean.
        detail = _restored(arrays["codes"][view, : ranks[1]], arrays["steps"][view, : ranks[1]])
        quarters = _HAAR.T @ detail.reshape(ranks[1], 3, -1) + model.basis[view].reshape(ranks[1], 1, -1)
        basis[view] = quarters.reshape(-1, 2, 2, height, width, 3).transpose(0, 3, 1, 4, 2, 5)

    with one_blas_thread():
        list(parallel_map(sharpen, range(ranks[0])))
    sharp_basis = mapped(basis.reshape(*ranks, 2 * height, 2 * width, 3))
    sharp = replace(model, basis=sharp_basis, energy=float(arrays["energy"]))
    vars(sharp).update(directions=model.directions)
    return sharp


@one_blas_thread()
def _detail(model: TensorTexture, surface: Relief) -> dict[str, Array]:
    """What each 2 x 2 of the sharp basis has besides its mean, and the energy that gives that model its error."""
    under, seen = surface.sharp_images(model.views), model.view_factor.T / np.float32(255)
    views, (view_rank, light_rank), (height, width) = len(model.views), model.ranks, model.shape[2:4]

    def reduced(light: Array) -> tuple[Array, float]:
        images = under(light).reshape(views, -1).astype(np.float32)
        return seen @ images, sum(float(row @ row) for row in images) / 255**2

    lit = tracked("Tracing the fine detail", parallel_map(reduced, model.lights), len(model.lights))
    by_light, energies = zip(*lit, strict=True)

    def of_view(view: int) -> tuple[dict[str, Array], float]:
        row = model.light_factor.T @ np.array([each[view] for each in by_light])
        quarters = (
            row.reshape(-1, height, 2, width, 2, 3).transpose(0, 2, 4, 1, 3, 5).reshape(light_rank, 4, -1)
        )
        detail = _HAAR @ quarters
        gained = 4 * _squares(model.basis[view]) + _squares(detail) - _squares(row)
        return _rounded(detail.reshape(light_rank, 3 * height, width, 3), _DETAIL_STEP), gained

    rows, gains = zip(*parallel_map(of_view, range(view_rank)), strict=True)
    parts = {part: np.array([row[part] for row in rows]) for part in rows[0]}
    return parts | {"energy": np.array(sum(energies) + sum(gains))}


@cache
def material_pca(name: str) -> TexturePca:
    """`TexturePca.fit` of the same, with as many basis images."""

    def build() -> dict[str, Array]:
        pca = TexturePca.fit(relief(name).samples().images, VIEWS, LIGHTS, prod(WIDEST))
        parts = ("coefficients", "term_energies", "views", "lights", "energy", "matteness")
        return _rounded(pca.basis, _STEP) | {part: np.asarray(getattr(pca, part)) for part in parts}

    arrays = cached_arrays(f"material-{name}-pca", build)
    basis = mapped(_restored(arrays.pop("codes"), arrays.pop("steps")))
    energy, matte = float(arrays.pop("energy")), float(arrays.pop("matteness"))
    return TexturePca(basis=basis, energy=energy, matteness=matte, source="the samples", **arrays)


def _rounded(images: Array, step: float) -> dict[str, Array]:
    """(..., h, w, 3) as multiples of `step`, or of a larger one for the few images that would pass a byte."""
    axes = (-3, -2, -1)
    peaks = np.maximum(images.max(axes, keepdims=True), -images.min(axes, keepdims=True))
    steps = np.maximum(peaks / 127, np.float32(step))
    return {"codes": np.rint(images / steps).astype(np.int8), "steps": steps}


def _restored(codes: Array, steps: Array) -> Array:
    return np.multiply(codes, steps, dtype=np.float32)


def _squares(values: Array) -> float:
    return float(np.square(values).sum(dtype=float))
