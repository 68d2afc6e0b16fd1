"""One flat swatch: what each rank removes, against the truth and the baselines; and the basis."""

from functools import lru_cache, partial
from math import prod

import numpy as np

from engine.appearance.texture_pca import TexturePca
from engine.appearance.textures.tensortexture import TensorTexture
from engine.arrays import Array
from engine.metrics import psnr, ssim
from engine.pixels import to_float
from engine.records.texture_samples import matte
from morphoscope.scenes.tensortextures import lamp
from morphoscope.scenes.tensortextures.material import MODES, Material, megabytes
from morphoscope.scripts import literal, saving_picture
from morphoscope.stage.panels import Picture, Table
from morphoscope.stage.request import Gesture
from morphoscope.stage.stage import Stage
from morphoscope.widgets.disc import describe_direction, disc_direction
from morphoscope.widgets.mosaic import Mosaic, signed

_BASIS_WINDOW = (5, 8)


def draw_swatch(stage: Stage, material: Material) -> list[str]:
    wide = material.model
    light = disc_direction(
        stage.disc("light", "Light", material.first_light, wide.lights[:, :2], describe_direction)
    )
    ranks = material.choose_ranks(stage)
    view = wide.views[0]
    if material.has_views:
        view = disc_direction(stage.disc("view", "View", (0.35, -0.3), wide.views[:, :2], describe_direction))
    truth, title, view, light = _truth(material, view, light)
    model, pca = wide.truncated(ranks), material.pca()
    terms = pca.terms_for(model.storage)
    flat = matte(wide.flat_texture, light)
    contenders = {
        "tensortexture": (f"TensorTexture, {ranks[0]} × {ranks[1]}", model.render(view, light)),
        "pca": (f"PCA, {terms}", pca.render(view, light, terms)),
        "flat": ("Texture mapping", flat),
    }

    def move(gesture: Gesture) -> None:
        stage.settings["light"] = lamp.light_under(gesture, stage.sights[gesture.key].crop)

    pictures = [Picture(key="truth", title=title, image=truth, on_gesture=move)]
    for key, (name, image) in contenders.items():
        caption = f"PSNR {min(psnr(truth, image), 99):.1f} · SSIM {ssim(truth, image):.3f}"
        pictures.append(Picture(key=key, title=name, image=image, caption=caption, on_gesture=move))
    stage.show(*pictures, share=1.8)
    stage.film("A light sweep", "sweep", "light", partial(lamp.sweep, light))
    _note_the_copy(stage, material)
    stage.show(*material.spectra(stage, ranks), _table(model, pca, terms))
    stage.hint = (
        "lower the view rank, and parallax blurs. Lower the illumination rank, and shadows and glints fade."
    )
    stage.lead("rank.light", "rank.view")
    rendered = f"""
        reduced = {material.model_code}.truncated({ranks})  # the view rank and the illumination rank
        print(f"PSNR over all the samples: {{reduced.psnr:.1f}} dB")
        result = reduced.render(view={literal(view.round(6))}, light={literal(light.round(6))})
    """
    return [rendered, saving_picture("swatch.png")]


def _note_the_copy(stage: Stage, material: Material) -> None:
    if material.whole.is_large:
        stage.note("This tab works on a copy of {1} × {0} pixels.".format(*material.model.shape[2:4]))


def _table(model: TensorTexture, pca: TexturePca, terms: int) -> Table:
    pca_storage = terms * (prod(model.shape[2:]) + len(model.views) * len(model.lights))
    rows = [
        (
            "TensorTexture, {} × {}".format(*model.ranks),
            megabytes(model.storage),
            f"{min(model.psnr, 99):.1f}",
        ),
        (f"PCA, {terms}", megabytes(pca_storage), f"{min(pca.psnr(terms), 99):.1f}"),
    ]
    gap = pca.psnr(terms) - model.psnr
    winner = "PCA" if gap > 0 else "The TensorTexture"
    verdict = f"{winner} has the higher PSNR." if abs(gap) >= 0.05 else "They tie."
    return Table(
        key="figures",
        title="Over all the samples",
        header=("", "Storage", "PSNR, dB"),
        rows=rows,
        caption=f"{verdict} PCA was fitted to {pca.source}.",
        share=1.5,
    )


def _truth(material: Material, view: Array, light: Array) -> tuple[Array, str, Array, Array]:
    """The best reference there is, its name, and the directions that it was taken from."""
    if material.relief:
        view = np.array([*view[:2], max(view[2], 0.05)])  # a ray along the plane would never meet it
        return to_float(material.relief().photograph(view, light)), "Ray-traced truth", view, light
    if material.read_samples:
        samples = material.read_samples()
        row, column = int(np.argmax(samples.views @ view)), int(np.argmax(samples.lights @ light))
        return (
            to_float(samples.images[row, column]),
            "Nearest photograph",
            samples.views[row],
            samples.lights[column],
        )
    return material.model.render(view, light), "The model, uncut", view, light


class BasisTab:
    def __init__(self) -> None:
        self._mosaic = lru_cache(2)(_mosaic)

    def draw(self, stage: Stage, material: Material) -> list[str]:
        model = material.model
        view, light = (
            stage.count(f"basis.{mode}", f"{name} vector", 1 + (mode == "light"), 1, rank) - 1
            for (mode, name), rank in zip(MODES.items(), model.ranks, strict=True)
        )
        rows, columns = (
            range(at // size * size, min(at // size * size + size, rank))
            for at, size, rank in zip((view, light), _BASIS_WINDOW, model.ranks, strict=True)
        )
        mosaic = self._mosaic(model, rows, columns)

        def pick(row: int, column: int) -> None:
            stage.settings["basis.view"], stage.settings["basis.light"] = rows[row] + 1, columns[column] + 1

        grid = mosaic.picture(
            [str(row + 1) for row in rows],
            [str(column + 1) for column in columns],
            pick,
            key="basis",
            title="TensorTextures: illumination across, view down",
            marks=[mosaic.outline(rows.index(view), columns.index(light))],
            share=2.6,
        )
        image = signed(model.basis[view, light])
        stage.show(grid, Picture(key="term", title="One basis image", image=image, caption="Grey is zero"))
        stage.hint = (
            "click along the first row for shading and shadows, and down the first column for parallax."
        )
        _note_the_copy(stage, material)
        stage.lead("basis.light", "basis.view")
        return [
            f"result = model.basis[{view}, {light}]  # of either sign",
            saving_picture("basis.png", signed=True),
        ]


def _mosaic(model: TensorTexture, rows: range, columns: range) -> Mosaic:
    return Mosaic.of([signed(model.basis[row, column]) for row in rows for column in columns], len(columns))
