"""A material as the page holds it, and the controls of its ranks."""

from dataclasses import dataclass, field
from functools import cached_property

from engine.appearance.tensortexture import TensorTexture, default_ranks
from engine.appearance.texture_pca import TexturePca
from engine.data.texture_samples import TextureSamples
from engine.render.relief import Relief
from ui.charts import spectrum_chart
from ui.once import Once
from ui.stage.panels import Chart
from ui.stage.request import Gesture
from ui.stage.stage import Stage

_WIDEST = (20, 16)  # the ranks fitted, from which the sliders take the leading terms
START_LIGHT = (-0.3, 0.76)
MODES = {"view": "View", "light": "Illumination"}


@dataclass(frozen=True, eq=False)
class Material:
    model: TensorTexture
    usual_ranks: tuple[int, int]
    samples: TextureSamples | None = None
    relief: Relief | None = field(default=None, repr=False)  # it can be photographed between the samples

    @classmethod
    def traced(cls, relief: Relief, samples: TextureSamples) -> "Material":
        model = TensorTexture.fit(samples.images, samples.views, samples.lights, _WIDEST)
        return cls(model, default_ranks(*model.shape[:2]), samples, relief)

    @cached_property
    def pca(self) -> Once[TexturePca]:
        model, samples = self.model, self.samples
        if samples is None:
            return Once(lambda: TexturePca.fit(model))
        terms = model.ranks[0] * model.ranks[1]
        return Once(lambda: TexturePca.fit(samples.images, samples.views, samples.lights, terms))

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
            return spectrum_chart(
                self.model.spectra[axis], ranks[axis], key=f"spectrum-{mode}", title=title, on_gesture=drag
            )

        return [chart(mode, axis) for axis, mode in enumerate(MODES) if self.model.ranks[axis] > 1]


def megabytes(numbers: int) -> str:
    return f"{4e-6 * numbers:.3g} MB"
