"""A material as the page holds it, and the controls of its ranks."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property, partial
from math import prod

import numpy as np

from engine.appearance.texture_pca import TexturePca
from engine.appearance.textures.tensortexture import TensorTexture, default_ranks
from engine.arrays import Array
from engine.data import materials
from engine.data.materials.models import USUAL, WIDEST, material_pca, material_texture, sharp_texture
from engine.data.materials.relief import NOTES, Relief
from engine.data.real_captures import capture_folder
from engine.pixels import to_bytes
from engine.records.texture_samples import TextureSamples
from morphoscope.stage.once import Once
from morphoscope.stage.panels import Chart
from morphoscope.stage.request import Gesture
from morphoscope.stage.stage import Stage
from morphoscope.widgets.charts import spectrum_chart

_START_LIGHT = (-0.55, 0.74)
_ABOVE, _AVERSION = 0.1, 0.5  # a light that is not from above makes bumps look like dents
MODES = {"view": "View", "light": "Illumination"}
FIT_CODE = f"model = engine.TensorTexture.fit(samples.images, samples.views, samples.lights, {WIDEST})"


@dataclass(frozen=True, eq=False)
class Material:
    whole: TensorTexture
    usual_ranks: tuple[int, int]
    read_samples: Callable[[], TextureSamples] | None
    pca: Once[TexturePca]
    relief: Callable[[], Relief] | None = None  # it can be photographed between the samples
    finer: Mapping[tuple[int, int], Once[TensorTexture]] | None = None  # by ranks, with more texels
    sharp_code: str = ""  # Python that leaves that in `sharp`
    notes: Sequence[str] = ()

    @classmethod
    def built_in(cls, name: str) -> "Material":
        model, pca = material_texture(name), Once(partial(material_pca, name))
        return cls(
            model,
            USUAL,
            Once(partial(materials.material, name)),
            pca,
            partial(materials.relief, name),
            {ranks: Once(partial(sharp_texture, name, ranks)) for ranks in (USUAL, WIDEST)},
            f'from engine.data.materials.models import sharp_texture\nsharp = sharp_texture("{name}")',
            NOTES,
        )

    @classmethod
    def captured(cls, name: str) -> "Material":
        from engine.appearance.texture_streaming import read_texture  # slow to import

        return cls.measured(*read_texture(capture_folder(name)))

    @classmethod
    def traced(cls, relief: Relief) -> "Material":
        samples = relief.samples()
        model = TensorTexture.fit(samples.images, samples.views, samples.lights, WIDEST)
        return replace(
            cls.measured(model, samples), usual_ranks=default_ranks(*model.shape[:2]), relief=lambda: relief
        )

    @classmethod
    def measured(cls, model: TensorTexture, samples: TextureSamples | None) -> "Material":
        def pca() -> TexturePca:
            if samples is None:
                return TexturePca.fit(model)
            return TexturePca.fit(samples.images, samples.views, samples.lights, prod(model.ranks))

        read = None if samples is None else lambda: samples
        return cls(model, model.ranks, read, Once(pca), notes=samples.notes if samples else ())

    @property
    def model(self) -> TensorTexture:
        """At the size of the samples."""
        return self.whole.overview

    @property
    def model_code(self) -> str:
        return "model.overview" if self.whole.is_large else "model"

    def sharp(self, ranks: tuple[int, int]) -> TensorTexture:
        """With the most texels that there are, and at least these ranks. The higher terms wait until asked for."""
        return self.finer[self._covering(ranks)]() if self.finer else self.whole

    def lacks_sharp(self, ranks: tuple[int, int]) -> bool:
        """Whether those higher terms are wanted, and have yet to be read or traced."""
        return self.finer is not None and self._covering(ranks) == WIDEST and not self.finer[WIDEST].is_built

    def _covering(self, ranks: tuple[int, int]) -> tuple[int, int]:
        return self.usual_ranks if np.less_equal(ranks, self.usual_ranks).all() else self.model.ranks

    @property
    def aspect(self) -> float:
        return self.whole.shape[3] / self.whole.shape[2]

    @cached_property
    def first_light(self) -> tuple[float, float]:
        """Low, for long shadows. A capture gets the one of its lights that leaves least of it dark or burnt out."""
        if self.has_views:
            return _START_LIGHT
        model, lights = self.model, self.model.lights
        texels = model.basis[0].reshape(model.ranks[1], -1, 3)
        greys = (
            model.view_factor[0, 0] * model.light_factor @ texels[:, :: texels.shape[1] // 4000 + 1].mean(-1)
        )
        faults = np.square(greys.clip(0, 1) - 0.5).mean(1) * (1 + _AVERSION * (lights[:, 1] < _ABOVE))
        x, y = lights[faults.argmin(), :2].round(3).tolist()
        return x, y

    @property
    def pca_code(self) -> str:
        """Python that leaves the baseline in `pca`."""
        given = "model"
        if self.read_samples:
            given = f"samples.images, samples.views, samples.lights, {prod(self.model.ranks)}"
        return f"from engine.appearance.texture_pca import TexturePca\npca = TexturePca.fit({given})"

    @cached_property
    def values(self) -> Array:
        """The photographs, or the model's texture to stand for them."""
        return (
            self.read_samples().images
            if self.read_samples and not self.relief
            else to_bytes(self.model.flat_texture)
        )

    @property
    def has_views(self) -> bool:
        return len(self.model.views) > 1

    def choose_ranks(self, stage: Stage) -> tuple[int, int]:
        view, light = (
            stage.count(f"rank.{mode}", f"{name} rank", usual, 1, most, text=f"{{}} of {samples}".format)
            if most > 1
            else 1
            for (mode, name), usual, most, samples in zip(
                MODES.items(), self.usual_ranks, self.model.ranks, self.model.shape, strict=False
            )
        )
        return view, light

    def spectra(self, stage: Stage, ranks: tuple[int, int]) -> list[Chart]:
        def chart(mode: str, axis: int) -> Chart:
            def drag(gesture: Gesture) -> None:
                stage.settings[f"rank.{mode}"] = min(max(round(gesture.x), 1), self.model.ranks[axis])

            title = f"{MODES[mode]} spectrum"
            spectrum, key = self.model.spectra[axis], f"spectrum-{mode}"
            return spectrum_chart(
                spectrum, ranks[axis], key=key, title=title, on_gesture=drag, diagnostic=True
            )

        return [chart(mode, axis) for axis, mode in enumerate(MODES) if self.model.ranks[axis] > 1]


def megabytes(numbers: int) -> str:
    return f"{4e-6 * numbers:.3g} MB"
