"""The photos tab: a symmetry-seeking tube inflates from a drawn spine to an object's outline."""

from collections.abc import Callable
from dataclasses import replace
from functools import cache, lru_cache, partial
from pathlib import Path
from typing import Any

import numpy as np

from engine.arrays import Array
from engine.data.still_lifes import StillLife, eth80_pear, eth80_pears, pear, squash
from engine.deformable.contours import contours_of, perimeter
from engine.deformable.surfaces.symmetry_seeking import TubeFit, fit_tube
from engine.deformable.surfaces.symmetry_views import View
from engine.errors import InputError
from engine.formats.mesh_files import MESH_FORMATS, encode_mesh
from engine.metrics import dice
from engine.pixels import to_bytes
from engine.render.mesh import Mesh
from engine.render.shading import to_display
from morphoscope.kinds.solids import MOST_VIEWS, VIEW_PIXELS, VIEWS
from morphoscope.scenes.segmenting import Outlines
from morphoscope.scenes.sketch import Sketch
from morphoscope.scripts import keywords, literal, script
from morphoscope.stage.drawing import Drawing
from morphoscope.stage.once import Once
from morphoscope.stage.panels import Chart, Lines, Mark, Message, Picture
from morphoscope.stage.request import Gesture
from morphoscope.stage.settings import Settings
from morphoscope.stage.stage import Stage
from morphoscope.stage.strokes import Stroke
from morphoscope.widgets.charts import curve_chart, numbered
from morphoscope.widgets.solid import Solid
from morphoscope.workspace.intake import Own
from morphoscope.workspace.items import Item
from morphoscope.workspace.scopes import Scope, Subject
from morphoscope.workspace.sources import Source, SourceMenu

_SYNTHETIC = "Synthetic: rendered by Morphoscope."
_ETH80 = "Measured: ETH-80, by Leibe and Schiele (2003). Its mask is used for the score only."


def _example(
    label: str, load: Callable[[], StillLife], credit: str, names: str, call: str
) -> Source[StillLife]:
    return Source(
        label, Once(load), credit, code=f"from engine.data.still_lifes import {names}\nphotos = {call}.views"
    )


_EXAMPLES = {
    "squash": _example("A squash, from three sides", squash, _SYNTHETIC, "squash", "squash()"),
    "pear": _example("A pear, from one side", pear, _SYNTHETIC, "pear", "pear()"),
}


@cache
def _real_pear(index: int, path: Path) -> Source[StillLife]:
    label, call = f"Real pear {index + 1} (ETH-80)", f"eth80_pear(eth80_pears()[{index}])"
    source = _example(label, partial(eth80_pear, path), _ETH80, "eth80_pear, eth80_pears", call)
    return replace(source, is_local=True)


class Tubes:
    def __init__(self, settings: Settings) -> None:
        self._settings, self._sketch = settings.under("tube."), Sketch()
        key = self._settings.key
        measured = {
            f"eth80-{path.stem.split('-')[0]}": _real_pear(index, path)
            for index, path in enumerate(eth80_pears())
        }
        own = Own(VIEWS, lru_cache(2)(_own_life), _own_code, self._show_tab, most=MOST_VIEWS)
        self._solid = Solid(settings, key("camera"), angles=(35, 15))
        sources, owned = _EXAMPLES | measured, (key("azimuth*"), *self._solid.keys)
        self._photos = SourceMenu(settings, sources, "Your own photos", own, key=key("data"), owns=owned)
        # These two start afresh when photos are added, so that the new ones are used.
        Scope(settings.desk, key("set"), self._photos.subject, (key("views"), key("step")))
        Scope(settings.desk, key("first"), self._first_photos, (key("spine"),))
        self._drawing = Drawing(settings, key("spine"), 1, resets=(key("step"),))
        self._fit, self._frame = lru_cache(8)(_fit), lru_cache(2)(_frame)
        self._pictures = lru_cache(1)(lambda life: [to_bytes(view.image) for view in life.views])

    def _show_tab(self) -> None:
        self._settings.whole["tab"] = "photos"

    def _first_photos(self) -> Subject:
        """Those that the spine is drawn on."""
        return Subject(self._photos.ids[:1]) if self._photos.ids else self._photos.subject()

    def draw(self, stage: Stage) -> None:
        if life := self._photos.choose(stage, "Photos"):
            with stage.under(self._settings.prefix):
                self._draw_tube(stage, life)

    def _draw_tube(self, stage: Stage, life: StillLife) -> None:
        stage.hint = (
            "Draw a line along the middle of the object in the first photo, and a tube inflates from it."
        )
        ready = [] if life.spine is None else [Stroke(life.spine)]
        spines = self._drawing.strokes(ready, lambda stroke: perimeter(stroke.points, closed=False) >= 2)
        azimuths, forces = self._choose_azimuths(stage, life), self._choose_forces(stage)
        if not spines:
            advice = "Draw a line along the middle of the object, and stop a little short of its ends."
            stage.show(self._first_photo(stage, life, []), Message(key="tube.advice", paragraphs=[advice]))
            return
        fit = self._fit(life, spines[0], azimuths, **forces)
        step = stage.run("step", "Inflation", len(fit.tubes) - 1, 18)
        stage.lead("step", "views" if len(life.views) > 1 else "expansion")
        mesh = self._show_fit(stage, life, fit, step, azimuths)
        stage.script = partial(_script, self._photos.code, spines[0], azimuths, step, forces)
        for format in MESH_FORMATS:
            stage.export(f"The tube ({format.upper()})", f"tube.{format}", partial(_encoded, mesh, format))

    def _first_photo(self, stage: Stage, life: StillLife, marks: list[Mark], **panel: Any) -> Picture:
        image, follow = self._pictures(life)[0], partial(self._follow, stage, life)
        return Picture(
            key="tube.photo", image=image, marks=self._sketch.marks or marks, on_gesture=follow, **panel
        )

    def _show_fit(
        self, stage: Stage, life: StillLife, fit: TubeFit, step: int, azimuths: tuple[float, ...]
    ) -> Mesh:
        """Gives the tube in the photos' pixels."""
        photos, (mesh, shown, silhouettes, marks) = self._pictures(life), self._frame(fit, step)
        scores = [f"Dice {dice(*pair):.3f}" for pair in zip(silhouettes, life.masks, strict=False)]
        scores += [""] * len(photos)
        ending = fit.stop_reason * (step == len(fit.tubes) - 1)
        stage.show(
            self._first_photo(stage, life, marks[0], title="The spine and the outline", caption=scores[0]),
            self._solid.panel(stage, [shown], title="The tube, in the photo's colours", caption=ending),
            share=2.1,
        )
        further = [
            Picture(
                key=f"tube.photo{at}",
                image=photos[at],
                marks=marks[at],
                title=f"From {azimuths[at]:g}°",
                caption=scores[at],
            )
            for at in range(1, len(azimuths))
        ]
        if stage.presenting:
            for row in filter(None, (further[::2], further[1::2])):
                stage.show(*row, aside=True)
        else:
            stage.show(*further, _energy_chart(fit, step))
        return mesh

    def _choose_azimuths(self, stage: Stage, life: StillLife) -> tuple[float, ...]:
        count = len(life.views)
        if count > 1:
            count = stage.count("views", "Photos used", count, 1, count, on_change=self._to_end)
        slider = partial(
            stage.slider, low=-180, high=180, step=1, text="{:g}°".format, on_change=self._to_end
        )
        return 0, *(
            slider(f"azimuth{at + 1}", f"Photo {at + 1}, from the right by", life.azimuths[at])
            for at in range(1, count)
        )

    def _choose_forces(self, stage: Stage) -> dict[str, float]:
        slider = partial(stage.slider, on_change=self._to_end)
        forces = {"expansion": slider("expansion", "Expansion", 0.3, 0, 0.6)}
        with stage.placed("The tube's material"):
            forces["stiffness"] = slider("stiffness", "Stiffness", 2, 0.5, 50, 0.5)
            forces["symmetry"] = slider("symmetry", "Symmetry", 0.5, 0.05, 5, 0.05)
        return forces

    def _follow(self, stage: Stage, life: StillLife, gesture: Gesture) -> None:
        path = self._sketch.follow(gesture, life.views[0].image.shape)
        if path is not None and perimeter(path, closed=False) >= 4:
            self._drawing.replace([Stroke(path)])
            self._settings["step"] = 0
            stage.playback.start()

    def _to_end(self) -> None:
        self._settings.forget("step")


def _own_life(*batches: Item[list[Array]]) -> StillLife:
    images = [image for batch in batches for image in batch.value]
    if len(images) > MOST_VIEWS:
        raise InputError(f"That makes {len(images)} photos, and {MOST_VIEWS} is the most. Bring fewer.")
    if len({image.shape[:2] for image in images}) > 1:
        raise InputError("The photos differ in size. Take them all with one camera, held one way.")
    azimuths = tuple(round(180 * index / len(images)) for index in range(len(images)))
    return StillLife(tuple(map(View, images)), azimuths)


def _own_code(*batches: Item[list[Array]]) -> str:
    count = sum(len(batch.value) for batch in batches)
    return f"""
        from engine.deformable.surfaces.symmetry_views import View
        from engine.formats.images import decode_image
        names = {[f"your-photo-{index + 1}.jpg" for index in range(count)]}
        photos = [View(decode_image(name, pixels={VIEW_PIXELS})[0]) for name in names]
        """


def _fit(life: StillLife, spine: Stroke, azimuths: tuple[float, ...], **forces: float) -> TubeFit:
    views = [view.turned_to(azimuth) for view, azimuth in zip(life.views, azimuths, strict=False)]
    return fit_tube(views, spine.points, **forces)


def _script(
    photos: str, spine: Stroke, azimuths: tuple[float, ...], step: int, forces: dict[str, float]
) -> str:
    fitting = f"""
        from engine.deformable.surfaces.symmetry_seeking import fit_tube
        views = [photo.turned_to(azimuth) for photo, azimuth in zip(photos, {literal(azimuths)})]
        spine = {literal(spine.points)}  # in the first photo's pixels
        fit = fit_tube(views, spine, {keywords(**forces)})
        result = fit.mesh({step})  # -1 is the last step
        print(fit.stop_reason, "Its sides, in pixels:", np.ptp(result.vertices, axis=0).round())
        """
    return script(photos, fitting)


def _frame(fit: TubeFit, step: int) -> tuple[Mesh, Mesh, list[Array], list[list[Mark]]]:
    """The mesh, the same within the unit ball, and each view's silhouette and marks."""
    mesh, final = fit.mesh(step), fit.tubes[-1].reshape(-1, 3)
    middle = (final.min(0) + final.max(0)) / 2
    radius = np.linalg.norm(final - middle, axis=1).max()
    shown = Mesh((mesh.vertices - middle) / radius, mesh.triangles, mesh.colours, mesh.shine)
    silhouettes = fit.silhouettes(step)
    marks: list[list[Mark]] = [
        [
            *([Outlines(contours_of(mask)).lines(width=2.0)] if mask.any() else []),
            Lines(view.project(fit.spines[step]), "cool", 3),
        ]
        for view, mask in zip(fit.views, silhouettes, strict=True)
    ]
    return mesh, shown, silhouettes, marks


def _energy_chart(fit: TubeFit, step: int) -> Chart:
    curve, title = numbered(fit.energies), "Image energy along the outline"
    return curve_chart(
        {"energy": ("method", curve)}, "step", at=step, key="tube.energy", title=title, share=2
    )


def _encoded(mesh: Mesh, format: str) -> bytes:
    return encode_mesh(mesh.vertices, mesh.triangles, format, to_display(mesh.colours))
