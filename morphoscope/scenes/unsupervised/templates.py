"""Learn a deformable template from edges and ridges, and find it in clutter (Kokkinos and Yuille)."""

from dataclasses import replace
from functools import lru_cache, partial

import numpy as np

from engine.alignment.flow_fields import inverse, pull_back
from engine.alignment.sketches.fields import fields_on
from engine.alignment.sketches.framing import box_of, box_overlap
from engine.alignment.sketches.learning import SCHEDULE
from engine.alignment.sketches.model import MAX_VIEWS, PER_VIEW, Template, strengths
from engine.arrays import Array
from engine.data.bottles import KINDS, cluttered_scene
from engine.formats.rasters.mask_stacks import encode_mask_stack
from engine.pixels import to_float
from morphoscope.kinds.photos import PHOTO
from morphoscope.kinds.unlabelled import OBJECT_PHOTOS
from morphoscope.scenes.single_photo import reduced_code
from morphoscope.scenes.unsupervised.template_panels import (
    OVERLAYS,
    inked,
    part_lines,
    strip,
    strip_length,
    tree_diagram,
)
from morphoscope.scenes.unsupervised.template_sets import (
    OWN_CODE,
    PictureSet,
    ScoredTemplates,
    own_set,
    sources,
)
from morphoscope.scenes.working_copy import WorkingCopy
from morphoscope.scripts import script
from morphoscope.stage.panels import Chart, Dots, Lines, Picture
from morphoscope.stage.request import Gesture
from morphoscope.stage.settings import Settings
from morphoscope.stage.stage import Stage
from morphoscope.widgets.charts import curve_chart, rectangle, strokes
from morphoscope.widgets.mosaic import Mosaic
from morphoscope.widgets.refined import Refined
from morphoscope.widgets.window import WindowControl
from morphoscope.workspace.intake import Own, from_value
from morphoscope.workspace.items import Item
from morphoscope.workspace.sources import Source, SourceMenu

_REACH = 2.5  # standard deviations
_SCENE_PIXELS = 600_000
_SCENES = 50
_NEW_SCENE = "from engine.data.bottles import cluttered_scene\npicture, true_mask = cluttered_scene({}, {!r})"
_OWN_SCENE = reduced_code("picture", _SCENE_PIXELS, "your-picture.png")

Scene = tuple[WorkingCopy, Array | None]  # a picture, and the true mask of what is sought

# Their pictures depend on the template, so each gives only its name.
_SEARCHED: dict[str, Source[Scene | str]] = {
    "new": Source("New cluttered scenes", lambda: "new"),
    "seen": Source("The pictures it learned from", lambda: "seen"),
}
_OF_A_SET = tuple(
    f"aam.{name}" for name in ("views", "view", "step", "mode", "amount", "first", "scene", "window")
)


class TemplateTabs:
    def __init__(self, settings: Settings) -> None:
        self._settings = settings.under("aam.")
        photos = Own(OBJECT_PHOTOS, from_value(own_set), OWN_CODE, self._go_to_set)
        self.menu = SourceMenu(
            settings, sources(), "Your own pictures", photos, key="aam.data", owns=_OF_A_SET
        )
        picture: Own[Scene | str] = Own(PHOTO, _own_scene, _OWN_SCENE, self._go_to_search, most=1)
        self.scenes = SourceMenu(settings, _SEARCHED, "Your own picture", picture, key="aam.where", owns=())
        self._found = Refined(lambda template, copy: template.find(copy.image), lambda last, *_: last)
        self._strip, self._template_mosaic = lru_cache(2)(strip), lru_cache(2)(_template_mosaic)
        self._plain_mean = lru_cache(1)(_plain_mean)
        self._cluttered, self._seen = lru_cache(1)(_cluttered), lru_cache(1)(_seen)
        self._window = WindowControl()

    def _go_to_set(self) -> None:
        if not self._settings.whole.holds("tab", "finding"):
            self._settings.whole["tab"] = "templates"

    def _go_to_search(self) -> None:
        self._settings.whole["tab"] = "finding"

    def draw_learning(self, stage: Stage) -> None:
        with stage.under(self._settings.prefix):
            if chosen := self._choose(stage):
                self._show_learning(stage, *chosen)

    def _show_learning(self, stage: Stage, pictures: PictureSet, learned: ScoredTemplates, view: int) -> None:
        model, last = learned.model, len(SCHEDULE)
        stage.hint = "play from the start to watch the template sharpen. Drag across the mode to deform it."
        step = stage.player("step", "EM", last, last, 4, text=_step_text)
        modes = self._modes(stage, model.templates[view])
        overlay = stage.choice("show", "Show the pictures", OVERLAYS)
        spare = len(model.pictures) - strip_length(model)
        first = stage.count("first", "From picture", 1, 1, spare + 1) - 1 if spare else 0
        mean = Picture(
            key="mean", title="Plain mean", image=self._plain_mean(learned), caption=_agreement(learned, 0)
        )
        stage.show(mean, self._templates(learned, view, step), modes, _energy_chart(learned, step), share=1.5)
        mosaic, marks = self._strip(model, first, overlay, step)
        caption = f"{len(model.pictures)} pictures, with no landmarks or labels."
        if overlay == "masks" and learned.truth is not None:
            caption += (
                f" The final segmentation's IoU with the true masks is {learned.segmentation_overlap:.2f}."
            )
        stage.show(mosaic.picture(key="pictures", title=OVERLAYS[overlay], marks=marks, caption=caption))
        if overlay != "maps":
            self._window.cover(stage, model.pictures, (), ["pictures"])
        stage.lead("step", "amount")
        stage.script = lambda: script(
            self.menu.code,
            f"""
            # No labels or landmarks are given. Each template has `strengths`, `modes` and a `hierarchy`.
            result = engine.LearnedTemplates.fit(pictures, views={learned.views})
            print(f"Mismatch after {step} passes: {{result.history.energies[{step}]:.3f}}")
            """,
        )
        stage.export(
            "Segmentations (TIFF stack)",
            "segmentations.tif",
            lambda: encode_mask_stack(pictures.unframed(model.masks)),
        )
        stage.export("Model (NumPy)", "templates.npz", model.packed)

    def draw_finding(self, stage: Stage) -> None:
        with stage.under(self._settings.prefix):
            if chosen := self._choose(stage):
                self._show_finding(stage, *chosen)

    def _show_finding(self, stage: Stage, pictures: PictureSet, learned: ScoredTemplates, view: int) -> None:
        template, learned_from = learned.model.templates[view], stage.credit
        if not (scene := self._choose_scene(stage, pictures, learned, view)):
            return
        (copy, mask), loading = scene
        picture = copy.image
        stage.credit = learned_from
        stage.hint = (
            "step through the pictures. Each part, contour and token may shift; the rigid template's cannot."
        )
        found, hierarchy = self._found(stage, template, copy), template.hierarchy
        caption = "The best place is shown, whether or not the object is there."
        if mask is not None and mask.any():
            ours, rigid = (box_overlap(each.box, box_of(mask)) for each in (found.parts, found.rigid))
            caption = f"IoU with the true box: hierarchy {ours:.2f}, rigid template {rigid:.2f}"
        marks = [] if self._found.is_draft else part_lines(hierarchy, found.parts.tokens, 3)
        if stage.toggle("rigid", "Show the rigid template (dashed)", True):
            marks.insert(0, Lines(rectangle(*found.rigid.box), "pale", 1.5, dashed=True))
        dimmed = replace(copy.picture(key="found", title="Found"), image=to_float(picture) * 0.7, whole=None)
        if self._found.is_draft:
            marks, caption = [], "Searching…"
        stage.show(replace(dimmed, marks=marks, caption=caption))
        self._window.cover(stage, picture, ["found"])
        stage.lead("scene")
        stage.script = lambda: script(
            self.menu.code,
            f"model = engine.LearnedTemplates.fit(pictures, views={learned.views})",
            loading,
            f"""
            result = model.templates[{view}].find(picture)  # as `parts`, and as a `rigid` template
            corners = {copy.in_photo_code("result.parts.box.reshape(2, 2)")}
            print("Found at left, top, right, bottom:", corners.ravel().round())
            """,
        )
        _show_parts(stage, template)

    def _choose(self, stage: Stage) -> tuple[PictureSet, ScoredTemplates, int] | None:
        pictures = self.menu.choose(stage, "Trained on")
        if pictures is None:
            return None
        most = min(MAX_VIEWS, len(pictures.pictures) // PER_VIEW)
        options = {str(count): str(count) for count in range(1, most + 1)}
        forget = partial(self._settings.forget, "view")
        default = str(min(pictures.views, most))
        views = int(stage.choice("views", "Views or kinds to tell apart", options, default, on_change=forget))
        view = stage.count("view", "Template", 1, 1, views) - 1 if views > 1 else 0
        return pictures, pictures.learned(views), view

    def _choose_scene(
        self, stage: Stage, pictures: PictureSet, learned: ScoredTemplates, view: int
    ) -> tuple[Scene, str] | None:
        """With Python that loads its picture."""
        self.scenes.sources = _SEARCHED if pictures.kinds else {"seen": _SEARCHED["seen"]}
        if self._settings.whole.holds(self.scenes.key, "new") and not pictures.kinds:
            self.scenes.switch_to("seen")
        chosen = self.scenes.choose(stage, "Search in")
        if not isinstance(chosen, str):
            return (chosen, self.scenes.code) if chosen else None
        if chosen == "seen":
            index = stage.count("scene", "Picture", 1, 1, len(pictures.pictures)) - 1
            return self._seen(pictures, index), f"picture = model.pictures[{index}]"
        number = stage.count("scene", "Picture", 1, 1, _SCENES)
        members = np.flatnonzero(learned.model.labels == view)
        kind = KINDS[np.bincount(members % pictures.kinds).argmax()]
        return self._cluttered(number, kind), _NEW_SCENE.format(number, kind)

    def _modes(self, stage: Stage, template: Template) -> Picture:
        height, width = template.figure.shape
        count, weights = len(template.modes), np.zeros(template.weights.shape[1])
        title, caption = "Modes", "These pictures do not differ in shape"
        if count:
            mode = stage.count("mode", "Deformation mode", 1, 1, count)
            amount = stage.slider("amount", "Amount", 1.5, -_REACH, _REACH, text="{:+.1f} SD".format)
            weights = amount * template.modes[mode - 1]
            title, caption = f"Mode {mode} at {amount:+.1f} SD", "Dashed: the mean"

        def drag(gesture: Gesture) -> None:
            self._settings["amount"] = round(_REACH * float(np.clip(2 * gesture.x / width - 1, -1, 1)), 2)

        flow = inverse(fields_on((height, width)).flow(weights))
        hierarchy = template.hierarchy
        return Picture(
            key="modes",
            title=title,
            caption=caption,
            image=pull_back(0.08 + 0.22 * template.figure, flow),
            marks=[
                Lines(strokes(list(hierarchy.tokens)), "pale", 0.7, dashed=True),
                *part_lines(hierarchy, template.tokens(weights), 2.5),
            ],
            on_gesture=drag,
        )

    def _templates(self, learned: ScoredTemplates, view: int, step: int) -> Picture:
        mosaic, views = self._template_mosaic(learned, step), len(learned.model.templates)
        return mosaic.picture(
            on_pick=partial(self._pick_view, mosaic.columns, views) if views > 1 else None,
            key="template",
            title="Learned template" + "s" * (views > 1),
            caption=_agreement(learned, step),
            marks=[mosaic.outline(*divmod(view, mosaic.columns))] * (views > 1),
            share=mosaic.columns / mosaic.rows,
        )

    def _pick_view(self, columns: int, views: int, row: int, column: int) -> None:
        self._settings["view"] = min(row * columns + column + 1, views)


def _own_scene(item: Item[Array]) -> Scene:
    return WorkingCopy.of(item, _SCENE_PIXELS), None


def _show_parts(stage: Stage, template: Template) -> None:
    hierarchy = template.hierarchy
    marks = [*part_lines(hierarchy, hierarchy.tokens, 3), Dots(hierarchy.tokens.reshape(-1, 2), "pale", 3)]
    parts = Picture(
        key="parts", title="The template's parts", image=inked(template.strengths) // 3, marks=marks
    )
    stage.show(parts, aside=True, share=1.5)
    stage.show(tree_diagram(hierarchy), aside=True)


def _agreement(learned: ScoredTemplates, step: int) -> str:
    whose = "Masks' IoU" if len(learned.model.templates) == 1 else "IoU within a view"
    return "" if learned.truth is None else f"{whose} {learned.agreement_at(step):.2f}"


def _energy_chart(learned: ScoredTemplates, step: int) -> Chart:
    return curve_chart(
        {"energy": ("method", np.array([*enumerate(learned.model.history.energies)]))},
        "iteration",
        at=step,
        key="energy",
        diagnostic=True,
        title="Mismatch left",
        caption=f"Stops after {len(SCHEDULE)} passes",
        share=1.2,
    )


def _step_text(step: int) -> str:
    if step == 0:
        return "As given"
    return f"Pass {step}: " + ("deformation" if SCHEDULE[step - 1][1] else "place and size")


def _plain_mean(learned: ScoredTemplates) -> Array:
    return inked(strengths(learned.model.maps.mean(axis=0)))


def _template_mosaic(learned: ScoredTemplates, step: int) -> Mosaic:
    tiles = [inked(each) for each in learned.templates_at(step)]
    return Mosaic.of(tiles, len(tiles) if len(tiles) < 3 else (len(tiles) + 1) // 2)


def _seen(pictures: PictureSet, index: int) -> Scene:
    mask = None if pictures.masks is None else pictures.masks[index]
    return WorkingCopy.same_as(pictures.pictures[index]), mask


def _cluttered(number: int, kind: str) -> Scene:
    picture, mask = cluttered_scene(number, kind)
    return WorkingCopy.same_as(picture), mask
