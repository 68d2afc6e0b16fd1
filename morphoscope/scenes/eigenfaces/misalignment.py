"""What becomes of the eigenimages when the faces are not aligned."""

from functools import lru_cache

import numpy as np

from engine.alignment.jitter import misaligned
from engine.appearance.faces.eigenfaces import Eigenfaces
from engine.arrays import Array
from morphoscope.scenes.eigenfaces.photos import SAMPLE, SAMPLE_PIXELS, TALK_TERMS, ModelledPhotos
from morphoscope.stage.panels import Colour
from morphoscope.stage.stage import Stage
from morphoscope.widgets.charts import curve_chart
from morphoscope.widgets.mosaic import Mosaic, signed

_LEADING = 6


class MisalignmentTab:
    def __init__(self) -> None:
        self._leading = lru_cache(2)(_leading)

    def draw(self, stage: Stage, faces: ModelledPhotos) -> list[str]:
        shift = stage.slider("shift", "Misalignment", 5, 0, 12, 0.1, text="{:g}% of the width".format)
        seed = stage.count("seed", "Random seed", 1, 1, 20)
        images, before = faces.sample
        after = Eigenfaces.fit(misaligned(images, shift / 100, seed))
        self._show_eigenimages(stage, before, after, "Photo" if faces.has_photos else "Redrawn")
        curves: dict[str, tuple[Colour, Array]] = {
            "As given": ("method", _errors(before)),
            "Misaligned": ("baseline", _errors(after)),
        }
        if not stage.presenting:
            stage.show(curve_chart(curves, "terms", key="errors", title="RMSE over the set, against terms"))
        terms = min(TALK_TERMS[2], before.count)
        needed = int(np.sum(curves["Misaligned"][1][:, 1] > 255 * before.rmse(terms) + 1e-3))
        stage.note(f"Misaligned, it takes {needed} terms to do as well as {terms} did.")
        stage.note(
            f"Each of {len(images)} reduced faces is shifted, turned and scaled at random, then PCA is redone."
        )
        stage.hint = (
            "raise the misalignment: the mean blurs, and the first eigenimages describe shifts, not people."
        )
        stage.lead("shift")
        return [_code(faces, shift, seed, terms)]

    def _show_eigenimages(self, stage: Stage, before: Eigenfaces, after: Eigenfaces, face: str) -> None:
        names = [face, "Mean", *(str(number + 1) for number in range(min(_LEADING, before.count)))]
        title = "As given: a face, the mean and the eigenimages"
        stage.show(self._leading(before).picture(key="as-given", title=title))
        moved = _leading(after).picture(column_names=names, key="misaligned", title="Misaligned")
        stage.show(moved, share=1.12)


def _code(faces: ModelledPhotos, shift: float, seed: int, terms: int) -> str:
    return f"""
        from engine.alignment.jitter import misaligned
        from engine.formats.rasters.small_copies import evenly_spaced, small_copies
        from engine.pixels import to_bytes
        # Small copies of a sample, each shifted, turned and scaled at random.
        {"images = photos.images[photos.present]" * faces.has_photos}
        small = to_bytes(small_copies(images[evenly_spaced(len(images), {SAMPLE})], {SAMPLE_PIXELS}))
        result = engine.Eigenfaces.fit(misaligned(small, {shift / 100!r}, seed={seed}))
        for name, model in ("As given", engine.Eigenfaces.fit(small)), ("Misaligned", result):
            print(f"{{name}}: RMSE {{255 * model.rmse({terms}):.2f}} with {terms} terms")
    """


def _leading(model: Eigenfaces) -> Mosaic:
    eigenimages = model.eigenimages(range(min(_LEADING, model.count)))
    tiles = [model.span.stack.images[0], model.mean, *map(signed, eigenimages)]
    return Mosaic.of(tiles, len(tiles))


def _errors(model: Eigenfaces) -> Array:
    return np.array([(terms, 255 * model.rmse(terms)) for terms in range(model.count + 1)])
