"""The TensorTextures scene: a material on a shape, as a swatch, or as its basis."""

from collections.abc import Callable
from functools import partial
from typing import Any

from engine.appearance.textures.tensortexture import TensorTexture
from engine.bare.materials import Material as Measured
from engine.data import materials
from engine.data.real_captures import CAPTURES, installed_captures
from morphoscope.kinds.materials import HEIGHT_MAP, MATERIAL
from morphoscope.scenes.tensortextures.lesson import draw_lesson
from morphoscope.scenes.tensortextures.material import FIT_CODE, Material
from morphoscope.scenes.tensortextures.shapes import ShapesTab
from morphoscope.scenes.tensortextures.swatch import BasisTab, draw_swatch
from morphoscope.scenes.tensortextures.tracing import MapImage, Tracing, height_map
from morphoscope.scripts import script
from morphoscope.stage.once import Once
from morphoscope.stage.settings import Settings
from morphoscope.stage.stage import Stage, Tab
from morphoscope.widgets.lesson import LEARN
from morphoscope.widgets.window import WindowControl
from morphoscope.workspace.intake import Own, from_value
from morphoscope.workspace.items import Item
from morphoscope.workspace.sources import Source, SourceMenu

_CREDIT = "Synthetic: a height field of our own, ray-traced with shadows, highlights and a bounce of light."
_PICTURES = ("render", "lobe", "truth", "tensortexture", "pca", "flat")
_SOURCES: dict[str, Source[Material | MapImage]] = {
    name: Source(
        label,
        Once(partial(Material.built_in, name)),
        _CREDIT,
        code=f'from engine.data.materials import material\nsamples = material("{name}")\n{FIT_CODE}',
    )
    for name, label in materials.MATERIALS.items()
}
_CAPTURES: dict[str, Source[Material | MapImage]] = {
    name: Source(
        f"{label} (photographs)",
        Once(partial(Material.captured, name)),
        "Measured from one view: RealRTI, University of Verona. From the copy in this machine's data folder.",
        code="from engine.appearance.texture_streaming import read_texture\n"
        f'from engine.data.real_captures import capture_folder\nmodel, samples = read_texture(capture_folder("{name}"))',
        is_local=True,
    )
    for name, (_, label) in CAPTURES.items()
}


class TensorTexturesScene:
    def __init__(self, settings: Settings) -> None:
        self._settings = settings
        self._menu: SourceMenu[Material | MapImage] = SourceMenu(
            settings,
            _SOURCES | {name: _CAPTURES[name] for name in installed_captures()},
            "Your own material",
            Own(MATERIAL, from_value(_measured), _measured_code, self._place_capture),
            Own(HEIGHT_MAP, from_value(height_map), opens=self._leave_lesson),
            owns=("rank.*", "basis.*", "relief.*", "window"),
        )
        self._window = WindowControl()
        self._tracing, self._shapes = Tracing(self._menu), ShapesTab(settings, self._menu)
        self._tabs: dict[str, Tab[Callable[[Stage, Material], list[str]] | None]] = {
            "shapes": Tab("On a shape", self._shapes.draw),
            "swatch": Tab("Ranks", draw_swatch),
            "basis": Tab("Basis", BasisTab().draw),
            "learn": Tab(LEARN, None),
        }

    def draw(self, stage: Stage) -> None:
        draw = stage.tab(self._tabs)
        if draw is None:
            stage.credit = _CREDIT
            draw_lesson(stage)
            return
        chosen = self._menu.choose(stage, "Material")
        if chosen is None:
            return
        material, loading = (
            self._tracing.material(stage, chosen)
            if isinstance(chosen, MapImage)
            else (chosen, self._menu.code)
        )
        stage.notes(material.notes)
        if code := draw(stage, material):
            stage.script = partial(script, loading, *code)
        stage.export("The model at these ranks", "tensortexture.npz", lambda: self._cut(material).to_bytes())
        if not material.whole.is_large:
            stage.export(
                "The same, exact and large",
                "tensortexture-exact.npz",
                lambda: self._cut(material).exact_bytes(),
            )
        self._window.cover(stage, material.values, _PICTURES)

    def _leave_lesson(self) -> None:
        if self._settings.holds("tab", "learn"):
            self._settings["tab"] = "shapes"

    def _place_capture(self) -> None:
        self._leave_lesson()
        if not self._menu.held()[0].derived(_measured).has_views:
            self._shapes.face_the_plane()

    def _cut(self, material: Material) -> TensorTexture:
        ranks = material.choose_ranks(Stage(self._settings))
        return material.sharp(ranks).truncated(ranks)


def _measured(read: Measured) -> Material:
    return Material.measured(*read)


def _measured_code(item: Item[Any]) -> str:
    suffix = ".npz" if item.name.lower().endswith(".npz") else ".zip"
    return f"""
        from engine.appearance.texture_streaming import read_texture
        model, samples = read_texture("your-material{suffix}")
    """
