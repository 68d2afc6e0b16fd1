"""Learn a deformable template from edges and ridges, and find it in clutter (Kokkinos and Yuille)."""

from functools import lru_cache, partial

import numpy as np

from engine.alignment.flow_fields import inverse, pull_back
from engine.alignment.sketches.fields import fields_on
from engine.alignment.sketches.finding import Finding
from engine.alignment.sketches.framing import box_of, box_overlap
from engine.alignment.sketches.learning import SCHEDULE
from engine.alignment.sketches.model import MAX_VIEWS, PER_VIEW, Template, strengths
from engine.arrays import Array
from engine.data.bottles import KINDS, cluttered_scene
from engine.formats.images import reduced_shape, resize
from engine.formats.rasters.mask_stacks import encode_mask_stack
from engine.pixels import to_float
from morphoscope.kinds.photos import PHOTO, PHOTO_PIXELS
from morphoscope.kinds.unlabelled import OBJECT_PHOTOS
from morphoscope.scenes.unsupervised.template_panels import (
    OVERLAYS,
    inked,
    part_lines,
    strip,
    strip_length,
    tree_diagram,
)
from morphoscope.scenes.unsupervised.template_sets import OWN_CODE, Lesson, PictureSet, own_set, sources
from morphoscope.scripts import script
from morphoscope.stage.panels import Dots, Lines, Picture
from morphoscope.stage.request import Gesture
from morphoscope.stage.settings import Settings
from morphoscope.stage.stage import Stage
from morphoscope.widgets.charts import curve_chart, rectangle, strokes
from morphoscope.widgets.mosaic import Mosaic
from morphoscope.workspace.intake import Own, from_value
from morphoscope.workspace.sources import Source, SourceMenu

_REACH = 2.5  # standard deviations
_SCENE_PIXELS = 600_000
_SCENES = 50
_NEW_SCENE = "from engine.data.bottles import cluttered_scene\npicture, true_mask = cluttered_scene({}, {!r})"
_OWN_SCENE = f"""
    from engine.formats.images import decode_image, reduced_shape, resize
    picture, _ = decode_image("your-picture.png", {PHOTO_PIXELS})
    picture = resize(picture, reduced_shape(picture.shape[:2], {_SCENE_PIXELS}))
"""

Scene = tuple[Array, Array | None]  # a picture, and the true mask of what is sought

# Their pictures depend on the template, so each gives only its name.
_SEARCHED: dict[str, Source[Scene | str]] = {
    "new": Source("New cluttered scenes", lambda: "new"),
    "seen": Source("The pictures it learned from", lambda: "seen"),
}
_OF_A_SET = tuple(f"aam.{name}" for name in ("views", "view", "step", "mode", "amount", "first", "scene"))


class Templates:
    def __init__(self, settings: Settings) -> None:
        self.settings = settings
        photos = Own(OBJECT_PHOTOS, from_value(own_set), OWN_CODE, self._show_set)
        self.menu = SourceMenu(
            settings, sources(), "Your own pictures", photos, key="aam.data", owns=_OF_A_SET
        )
        picture: Own[Scene | str] = Own(PHOTO, from_value(_own_scene), _OWN_SCENE, self._show_search, most=1)
        self.scenes = SourceMenu(settings, _SEARCHED, "Your own picture", picture, key="aam.where", owns=())
        self._searched: tuple[Template, Array, Finding] | None = None
        self._strip, self._template_mosaic = lru_cache(2)(strip), lru_cache(2)(_template_mosaic)
        self._plain_mean = lru_cache(1)(_plain_mean)
        self._cluttered, self._seen = lru_cache(1)(cluttered_scene), lru_cache(1)(_seen)

    def _show_set(self) -> None:
        if not self.settings.holds("tab", "finding"):
            self.settings["tab"] = "templates"

    def _show_search(self) -> None:
        self.settings["tab"] = "finding"

    def draw_learning(self, stage: Stage) -> None:
        if not (chosen := self._choose(stage)):
            return
        pictures, lesson, view = chosen
        model, last, views = lesson.model, len(SCHEDULE), len(lesson.model.templates)
        stage.hint = "play from the start to watch the template sharpen. Drag across the mode to deform it."
        step = stage.player("aam.step", "EM", last, last, 4, text=_step_text)
        modes = self._modes(stage, model.templates[view])
        overlay = stage.choice("aam.show", "Show the pictures", OVERLAYS)
        spare = len(model.pictures) - strip_length(model)
        first = stage.count("aam.first", "From picture", 1, 1, spare + 1) - 1 if spare else 0
        for note in pictures.notes:
            stage.note(note)

        def agreement(step: int) -> str:
            whose = "Masks' IoU" if views == 1 else "IoU within a view"
            return "" if lesson.truth is None else f"{whose} {lesson.agreement_at(step):.2f}"

        learned = self._template_mosaic(lesson, step)
        energies = np.column_stack([np.arange(last + 1), model.history.energies])
        stage.show(
            Picture(key="mean", title="Plain mean", image=self._plain_mean(lesson), caption=agreement(0)),
            learned.picture(
                on_pick=partial(self._pick_view, learned.columns, views) if views > 1 else None,
                key="template",
                title="Learned template" + "s" * (views > 1),
                caption=agreement(step),
                marks=[learned.outline(*divmod(view, learned.columns))] * (views > 1),
                share=learned.columns / learned.rows,
            ),
            modes,
            curve_chart(
                {"energy": ("method", energies)},
                "iteration",
                at=step,
                key="energy",
                title="Mismatch left",
                caption=f"Stops after {last} passes",
                share=1.2,
            ),
            share=1.5,
        )
        mosaic, marks = self._strip(model, first, overlay, step)
        caption = f"{len(model.pictures)} pictures, with no landmarks or labels."
        if overlay == "masks" and lesson.truth is not None:
            caption += (
                f" The final segmentation's IoU with the true masks is {lesson.segmentation_overlap:.2f}."
            )
        stage.show(mosaic.picture(key="pictures", title=OVERLAYS[overlay], marks=marks, caption=caption))
        stage.lead("aam.step", "aam.amount")
        stage.script = lambda: script(
            self.menu.code,
            f"""
            # No labels or landmarks are given. Each template has `strengths`, `modes` and a `hierarchy`.
            result = engine.LearnedTemplates.fit(pictures, views={lesson.views})
            print(f"Mismatch after {step} passes: {{result.history.energies[{step}]:.3f}}")
            """,
        )
        stage.export(
            "Segmentations (TIFF stack)", "segmentations.tif", lambda: encode_mask_stack(model.masks)
        )
        stage.export("Model (NumPy)", "templates.npz", model.packed)

    def draw_finding(self, stage: Stage) -> None:
        if not (chosen := self._choose(stage)):
            return
        pictures, lesson, view = chosen
        template, learned_from = lesson.model.templates[view], stage.credit
        if not (scene := self._choose_scene(stage, pictures, lesson, view)):
            return
        (picture, mask), loading = scene
        stage.credit = learned_from
        stage.hint = (
            "step through the pictures. Each part, contour and token may shift; the rigid template's cannot."
        )
        if not self._searched or self._searched[0] is not template or self._searched[1] is not picture:
            self._searched = template, picture, template.find(picture)
        found, hierarchy = self._searched[2], template.hierarchy
        caption = "The best place is shown, whether or not the object is there."
        if mask is not None and mask.any():
            ours, rigid = (box_overlap(each.box, box_of(mask)) for each in (found.parts, found.rigid))
            caption = f"IoU with the true box: hierarchy {ours:.2f}, rigid template {rigid:.2f}"
        marks = part_lines(hierarchy, found.parts.tokens, 3)
        if stage.toggle("aam.rigid", "Show the rigid template (dashed)", True):
            marks.insert(0, Lines(rectangle(*found.rigid.box), "pale", 1.5, dashed=True))
        dimmed = to_float(picture) * 0.7
        stage.show(Picture(key="found", title="Found", image=dimmed, marks=marks, caption=caption))
        stage.lead("aam.scene")
        stage.script = lambda: script(
            self.menu.code,
            f"model = engine.LearnedTemplates.fit(pictures, views={lesson.views})",
            loading,
            f"""
            result = model.templates[{view}].find(picture)  # as `parts`, and as a `rigid` template
            print("Found at left, top, right, bottom:", result.parts.box.round())
            """,
        )
        joints = Dots(hierarchy.tokens.reshape(-1, 2), "pale", 3)
        stage.show(
            Picture(
                key="parts",
                title="The template's parts",
                image=inked(template.strengths) // 3,
                marks=[*part_lines(hierarchy, hierarchy.tokens, 3), joints],
            ),
            aside=True,
            share=1.5,
        )
        stage.show(tree_diagram(hierarchy), aside=True)

    def _choose(self, stage: Stage) -> tuple[PictureSet, Lesson, int] | None:
        pictures = self.menu.choose(stage, "Trained on")
        if pictures is None:
            return None
        most = min(MAX_VIEWS, len(pictures.pictures) // PER_VIEW)
        options = {str(count): str(count) for count in range(1, most + 1)}
        forget = partial(self.settings.forget, "aam.view")
        default = str(min(pictures.views, most))
        views = int(
            stage.choice("aam.views", "Views or kinds to tell apart", options, default, on_change=forget)
        )
        view = stage.count("aam.view", "Template", 1, 1, views) - 1 if views > 1 else 0
        return pictures, pictures.lesson(views), view

    def _choose_scene(
        self, stage: Stage, pictures: PictureSet, lesson: Lesson, view: int
    ) -> tuple[Scene, str] | None:
        """With Python that loads its picture."""
        self.scenes.sources = _SEARCHED if pictures.kinds else {"seen": _SEARCHED["seen"]}
        if self.settings.holds(self.scenes.key, "new") and not pictures.kinds:
            self.scenes.switch_to("seen")
        chosen = self.scenes.choose(stage, "Search in")
        if not isinstance(chosen, str):
            return (chosen, self.scenes.code) if chosen else None
        if chosen == "seen":
            index = stage.count("aam.scene", "Picture", 1, 1, len(pictures.pictures)) - 1
            return self._seen(pictures, index), f"picture = model.pictures[{index}]"
        number = stage.count("aam.scene", "Picture", 1, 1, _SCENES)
        members = np.flatnonzero(lesson.model.labels == view)
        kind = KINDS[np.bincount(members % pictures.kinds).argmax()]
        return self._cluttered(number, kind), _NEW_SCENE.format(number, kind)

    def _modes(self, stage: Stage, template: Template) -> Picture:
        height, width = template.figure.shape
        count, weights = len(template.modes), np.zeros(template.weights.shape[1])
        title, caption = "Modes", "These pictures do not differ in shape"
        if count:
            mode = stage.count("aam.mode", "Deformation mode", 1, 1, count)
            amount = stage.slider("aam.amount", "Amount", 1.5, -_REACH, _REACH, text="{:+.1f} SD".format)
            weights = amount * template.modes[mode - 1]
            title, caption = f"Mode {mode} at {amount:+.1f} SD", "Dashed: the mean"

        def drag(gesture: Gesture) -> None:
            self.settings["aam.amount"] = round(_REACH * float(np.clip(2 * gesture.x / width - 1, -1, 1)), 2)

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

    def _pick_view(self, columns: int, views: int, row: int, column: int) -> None:
        self.settings["aam.view"] = min(row * columns + column + 1, views)


def _own_scene(photo: Array) -> Scene:
    return resize(photo, reduced_shape(photo.shape[:2], _SCENE_PIXELS)), None


def _step_text(step: int) -> str:
    if step == 0:
        return "As given"
    return f"Pass {step}: " + ("deformation" if SCHEDULE[step - 1][1] else "place and size")


def _plain_mean(lesson: Lesson) -> Array:
    return inked(strengths(lesson.model.maps.mean(axis=0)))


def _template_mosaic(lesson: Lesson, step: int) -> Mosaic:
    tiles = [inked(each) for each in lesson.templates_at(step)]
    return Mosaic.of(tiles, len(tiles) if len(tiles) < 3 else (len(tiles) + 1) // 2)


def _seen(pictures: PictureSet, index: int) -> Scene:
    return pictures.pictures[index], None if pictures.masks is None else pictures.masks[index]
