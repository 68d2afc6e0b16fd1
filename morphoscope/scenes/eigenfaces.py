"""The Eigenfaces scene: modes, the running sum, a new photo, and misalignment."""

from dataclasses import dataclass
from functools import cached_property, lru_cache, partial

import numpy as np

from engine.alignment.jitter import misaligned
from engine.appearance.faces.cached_span import cached_span
from engine.appearance.faces.eigenfaces import Eigenfaces
from engine.arrays import Array
from engine.data.real_faces import london_set, yaleb_set
from engine.data.synthetic_faces import crowd_set
from engine.errors import InputError
from engine.formats.containers.files import NamedFile
from engine.formats.images import reduced_shape, resize
from engine.formats.set_details import describe_set, described_labels, described_set
from engine.metrics import rmse, ssim
from engine.pixels import to_bytes
from engine.records.photo_set import PhotoSet
from engine.wording import counted
from morphoscope.kinds.faces import EIGENFACES_MODEL
from morphoscope.scenes.photo_sets import Modelling, PhotoSets, loading_code
from morphoscope.scenes.portrait import SYNTHETIC_HEADS, Aligned, Portrait
from morphoscope.scripts import saving_picture, script
from morphoscope.stage.once import Once
from morphoscope.stage.panels import Chart, Colour, Picture
from morphoscope.stage.request import Gesture
from morphoscope.stage.settings import Settings
from morphoscope.stage.stage import Stage
from morphoscope.widgets.charts import curve_chart, spectrum_chart
from morphoscope.widgets.mosaic import Mosaic, signed
from morphoscope.workspace.sources import Source

_PAGE = 16  # eigenimages in the strip
_TALK_TERMS = (1, 3, 9, 28)
_SAMPLE, _SAMPLE_PIXELS = 64, 84 * 70  # what is refitted while the misalignment is dragged
_LEADING = 6
_TOO_FEW = "Eigenfaces needs at least two photos that differ. Add more."
_LOAD_CODE = """
    from engine.formats.containers.saved import unpack
    from engine.formats.set_details import described_labels
    model = engine.Eigenfaces.load("your-model.npz")
    images = model.span.stack.images  # its own drawings: the file holds no photos
    details = unpack("your-model.npz", "eigenfaces")[1]["details"]
    photos = described_labels(images, details.get("present", [True] * len(images)), details)
"""


@dataclass(frozen=True, eq=False)
class Ensemble:
    photos: PhotoSet  # only their labels, if the model was saved without them
    model: Eigenfaces

    @classmethod
    def of(cls, photos: PhotoSet) -> "Ensemble":
        model = Eigenfaces.fit(photos.images[photos.present])
        if model.count < 1:
            raise InputError(_TOO_FEW)
        return cls(photos, model)

    @classmethod
    def built_in(cls, photos: PhotoSet) -> "Ensemble":
        span = cached_span(photos, centred=True)
        return cls(photos, Eigenfaces(span, len(span.singular_values)))

    @classmethod
    def from_saved(cls, file: NamedFile) -> "Ensemble":
        model, details = Eigenfaces.from_bytes(file.data)
        stack, described = model.span.stack.images, described_set if model.has_photos else described_labels
        return cls(described(stack, details.get("present", [True] * len(stack)), details), model)

    @property
    def has_photos(self) -> bool:
        return self.model.has_photos

    @property
    def code(self) -> str:
        """Python that fits the model to `photos`, unless it was loaded."""
        if not self.has_photos:
            return ""
        span = self.model.span
        options = f", {self.model.count}" * (self.model.count < len(span.singular_values))
        options += ", centred=False" * (not span.centred)
        return f"images = photos.images[photos.present]\nmodel = engine.Eigenfaces.fit(images{options})"

    @cached_property
    def names(self) -> list[str]:
        factors = self.photos.factors
        cells = np.argwhere(self.photos.present)
        return [
            ", ".join(factor.levels[at] for factor, at in zip(factors, cell, strict=True)) for cell in cells
        ]

    @property
    def images(self) -> Array:
        return self.model.span.stack.images

    @cached_property
    def sample(self) -> tuple[Array, Eigenfaces]:
        """A few small copies, and their model."""
        shape = reduced_shape(self.model.image_shape, _SAMPLE_PIXELS)
        chosen = np.unique(np.linspace(0, len(self.images) - 1, _SAMPLE).round().astype(int))
        small = np.stack([to_bytes(resize(self.images[index], shape)) for index in chosen])
        return small, Eigenfaces.fit(small)


def _check(photos: PhotoSet) -> None:
    if photos.present.sum() < 2:
        raise InputError(_TOO_FEW)


_MODELLING = Modelling(_check, Ensemble.of, EIGENFACES_MODEL, Ensemble.from_saved, _LOAD_CODE)
_SOURCES = {
    "crowd": Source(
        "100 synthetic heads",
        Once(lambda: Ensemble.built_in(crowd_set())),
        SYNTHETIC_HEADS,
        code=loading_code("synthetic_faces", "crowd_set()"),
    ),
    "london": Source(
        "London portraits",
        Once(lambda: Ensemble.built_in(london_set())),
        download="london",
        code=loading_code("real_faces", "london_set()"),
    ),
    "london-unaligned": Source(
        "London portraits, not aligned",
        Once(lambda: Ensemble.built_in(london_set(aligned=False))),
        download="london",
        code=loading_code("real_faces", "london_set(aligned=False)"),
    ),
    "yaleb": Source(
        "Yale B photographs",
        Once(lambda: Ensemble.built_in(yaleb_set())),
        download="yaleb",
        code=loading_code("real_faces", "yaleb_set()"),
    ),
}


class EigenfacesScene:
    def __init__(self, settings: Settings) -> None:
        self._settings = settings
        self._sets = PhotoSets(settings, _SOURCES, _MODELLING)
        self._portrait = Portrait(settings, "stranger", self._show_photo)
        self._strip = lru_cache(2)(_strip)
        self._milestones = lru_cache(1)(_milestones)
        self._projection = lru_cache(1)(_projection)
        self._leading = lru_cache(2)(_leading)
        self._tabs = {
            "modes": ("Eigenimages", self._draw_modes),
            "sum": ("Running sum", self._draw_sum),
            "photo": ("A new face", self._draw_projection),
            "misalignment": ("Misalignment", self._draw_misalignment),
        }

    def draw(self, stage: Stage) -> None:
        tab, faces = self._sets.choose(stage, {name: label for name, (label, _) in self._tabs.items()})
        if faces:
            _offer_model(stage, faces, faces.model.count)  # a tab with a number of terms offers that instead
            code = self._tabs[tab][1](stage, faces)
            stage.script = partial(script, self._sets.menu.code, *code) if code else None
            with stage.placed("What was read"):
                for note in faces.photos.notes:
                    stage.note(note)

    def _show_photo(self) -> None:
        self._settings["tab"] = "photo"

    def _draw_modes(self, stage: Stage, faces: Ensemble) -> list[str]:
        model, settings = faces.model, self._settings
        mode = stage.count("mode", "Eigenimage", 3, 1, model.count, text=f"{{}} of {model.count}".format) - 1
        amount = stage.slider("amount", "Amount", 0, -3, 3, 0.05, text="{:+.2f} SD".format)
        variances = model.deviations**2
        stage.note(
            f"It holds {variances[mode] / variances.sum():.1%} of the variance; "
            f"with those before it, {variances[: mode + 1].sum() / variances.sum():.1%}."
        )
        eigenimage = model.eigenimages([mode])[0]

        def face(key: str, title: str, deviations: float) -> Picture:
            image = model.mean + np.float32(deviations * model.deviations[mode]) * eigenimage
            return Picture(key=key, title=title, image=image, on_gesture=drag if key == "face" else None)

        def drag(gesture: Gesture) -> None:
            settings["amount"] = round(float(np.interp(gesture.x, (0, model.image_shape[1] - 1), (-3, 3))), 2)

        def pick(row: int, column: int) -> None:
            settings["mode"] = min(first + row * strip.columns + column, model.count - 1) + 1

        stage.show(
            face("minus", "−3 SD", -3),
            face("face", f"Mean {amount:+.2f} SD" if amount else "The mean", amount),
            face("plus", "+3 SD", 3),
            Picture(key="eigenimage", title=f"Eigenimage {mode + 1}", image=signed(eigenimage)),
            share=1.25,
        )
        first = mode // _PAGE * _PAGE
        strip = self._strip(model, first)
        title = f"Eigenimages {first + 1} to {min(first + _PAGE, model.count)}"
        marks = [strip.outline(*divmod(mode - first, strip.columns))]
        stage.show(
            strip.picture(on_pick=pick, key="eigenimages", title=title, marks=marks, share=1.9),
            spectrum_chart(model.deviations, mode + 1, key="spectrum", title="Spectrum"),
        )
        stage.hint = (
            "pick an eigenimage in the grid, then drag across the mean face to add it or take it away."
        )
        stage.lead("amount", "mode")
        moved = f"""
            # The mean, moved along one eigenimage by so many standard deviations.
            mode, amount = {mode}, {amount:g}
            result = model.mean + amount * model.deviations[mode] * model.eigenimages([mode])[0]
        """
        return [faces.code, moved, saving_picture("face.png")]

    def _draw_sum(self, stage: Stage, faces: Ensemble) -> list[str]:
        model, index = faces.model, stage.level("face", "Face", faces.names)
        original, coefficients = faces.images[index], model.coefficients[index]
        terms, total, chart = self._running_sum(stage, model, original, coefficients, _TALK_TERMS[2])
        _offer_model(stage, faces, terms)
        if terms:
            image, title = signed(model.eigenimages([terms - 1])[0]), f"Eigenimage {terms}"
            weight = f"Its weight: {coefficients[terms - 1] / model.deviations[terms - 1]:+.2f} SD"
        else:
            image, title, weight = model.mean, "The mean", "The sum starts here"
        whole = "Original" if faces.has_photos else f"Redrawn from {counted(model.count, 'term')}"
        stage.show(
            Picture(key="original", title=whole, image=original, caption=faces.names[index]),
            total,
            Picture(key="term", title=title, image=image, caption=weight),
            share=1.8,
        )
        if not stage.presenting:
            mosaic, names = self._milestones(model, index)
            stage.show(mosaic.picture(column_names=names, key="milestones", title="On the way"), chart)
        stage.hint = "press play, and watch the mean face turn into this one, a term at a time."
        stage.lead("terms", "face")
        summed = f"result = model.reconstruct({index}, terms={terms})  # the mean plus the leading terms"
        return [faces.code, summed, saving_picture("sum.png")]

    def _draw_projection(self, stage: Stage, faces: Ensemble) -> list[str]:
        aligned, model = self._portrait.choose(stage, faces.photos), faces.model
        if aligned is None:
            return []
        original, coefficients, nearest = self._projection(model, aligned)
        terms, total, chart = self._running_sum(stage, model, original, coefficients, _TALK_TERMS[-1])
        _offer_model(stage, faces, terms)
        stage.show(
            aligned.picture,
            Picture(key="aligned", title="Framed like the set", image=original),
            total,
            share=1.8,
        )
        if not stage.presenting:
            stage.show(Picture(key="nearest", title="Nearest", image=faces.images[nearest], share=0.5), chart)
        stage.hint = (
            "drag an eye marker a little off. The sum can only draw faces whose eyes lie where the set's do."
        )
        stage.lead("terms", "photo")
        summed = f"result = model.synthesise(model.project(aligned)[:{terms}])"
        return [faces.code, aligned.code, summed, saving_picture("sum.png")]

    def _running_sum(
        self, stage: Stage, model: Eigenfaces, original: Array, coefficients: Array, default: int
    ) -> tuple[int, Picture, Chart]:
        """The player's number of terms, their sum, and the chart of the error."""
        rate = 4 + self._settings.integer("terms", min(default, model.count), 0, model.count) / 2
        terms = stage.player(
            "terms", "Terms", default, model.count, rate, text=f"{{}} of {model.count}".format
        )
        image = model.synthesise(coefficients[:terms])
        caption = f"RMSE {255 * rmse(original, image):.1f} · SSIM {ssim(original, image):.3f}"
        total = Picture(key="sum", title=f"Mean + {counted(terms, 'term')}", image=image, caption=caption)
        if terms == model.count:
            stage.note("The sum has stopped: there are no more eigenimages.")
        # The eigenimages are orthonormal, so each term takes its coefficient's square off the squared error.
        squares = rmse(original, model.mean) ** 2 - np.cumsum([0, *coefficients**2]) / original.size
        curve = np.column_stack([np.arange(model.count + 1), 255 * np.sqrt(np.maximum(squares, 0))])

        def scrub(gesture: Gesture) -> None:
            self._settings["terms"] = min(max(round(gesture.x), 0), model.count)

        curves: dict[str, tuple[Colour, Array]] = {"RMSE": ("method", curve)}
        chart = curve_chart(
            curves, "terms", at=terms, key="error", title="RMSE against terms", on_gesture=scrub
        )
        return terms, total, chart

    def _draw_misalignment(self, stage: Stage, faces: Ensemble) -> list[str]:
        shift = stage.slider("shift", "Misalignment", 5, 0, 12, 0.1, text="{:g}% of the width".format)
        seed = stage.count("seed", "Random seed", 1, 1, 20)
        images, before = faces.sample
        moved = misaligned(images, shift / 100, seed)
        after = Eigenfaces.fit(moved)
        names = [
            "Photo" if faces.has_photos else "Redrawn",
            "Mean",
            *(str(number + 1) for number in range(min(_LEADING, before.count))),
        ]
        stage.show(
            self._leading(before).picture(
                key="as-given", title="As given: a face, the mean and the eigenimages"
            )
        )
        stage.show(
            _leading(after).picture(column_names=names, key="misaligned", title="Misaligned"), share=1.12
        )
        curves: dict[str, tuple[Colour, Array]] = {
            "As given": ("method", _errors(before)),
            "Misaligned": ("baseline", _errors(after)),
        }
        if not stage.presenting:
            stage.show(curve_chart(curves, "terms", key="errors", title="RMSE over the set, against terms"))
        terms = min(_TALK_TERMS[2], before.count)
        needed = int(np.sum(curves["Misaligned"][1][:, 1] > 255 * before.rmse(terms) + 1e-3))
        stage.note(f"Misaligned, it takes {needed} terms to do as well as {terms} did.")
        stage.note(
            f"Each of {len(images)} reduced faces is shifted, turned and scaled at random, then PCA is redone."
        )
        stage.hint = (
            "raise the misalignment: the mean blurs, and the first eigenimages describe shifts, not people."
        )
        stage.lead("shift")
        refitted = f"""
            from engine.alignment.jitter import misaligned
            from engine.formats.images import resize
            from engine.pixels import to_bytes
            # Small copies of a sample, each shifted, turned and scaled at random.
            {"images = photos.images[photos.present]" * faces.has_photos}
            chosen = np.unique(np.linspace(0, len(images) - 1, {_SAMPLE}).round().astype(int))
            small = np.stack([to_bytes(resize(image, {images.shape[1:3]})) for image in images[chosen]])
            result = engine.Eigenfaces.fit(misaligned(small, {shift / 100!r}, seed={seed}))
            for name, model in ("As given", engine.Eigenfaces.fit(small)), ("Misaligned", result):
                print(f"{{name}}: RMSE {{255 * model.rmse({terms}):.2f}} with {terms} terms")
        """
        return [refitted]


def _offer_model(stage: Stage, faces: Ensemble, terms: int) -> None:
    model = faces.model.truncated(max(terms, 1))
    label = f"The model with {counted(model.count, 'eigenimage')}"
    label += ", which can redraw the photos" * model.redraws_photos
    details = describe_set(faces.photos) | {"present": faces.photos.present.tolist()}
    stage.export(label, "eigenfaces.npz", lambda: model.to_bytes(details), holds_work=False)


def _strip(model: Eigenfaces, first: int) -> Mosaic:
    images = model.eigenimages(range(first, min(first + _PAGE, model.count)))
    return Mosaic.of([*map(signed, images)], _PAGE // 2)


def _milestones(model: Eigenfaces, index: int) -> tuple[Mosaic, list[str]]:
    counts = sorted({min(terms, model.count) for terms in _TALK_TERMS})
    mosaic = Mosaic.of([model.reconstruct(index, terms) for terms in counts], len(counts), (200, 800))
    return mosaic, [counted(terms, "term") for terms in counts]


def _projection(model: Eigenfaces, aligned: Aligned) -> tuple[Array, Array, int]:
    """The photo in the set's colours, its coefficients, and the training image nearest to them."""
    image = model.span.stack.conform_one(aligned.image).reshape(model.image_shape)
    coefficients = model.project(image)
    return image, coefficients, int(model.distances_from(coefficients[None]).argmin())


def _leading(model: Eigenfaces) -> Mosaic:
    eigenimages = model.eigenimages(range(min(_LEADING, model.count)))
    tiles = [model.span.stack.images[0], model.mean, *map(signed, eigenimages)]
    return Mosaic.of(tiles, len(tiles))


def _errors(model: Eigenfaces) -> Array:
    return np.array([(terms, 255 * model.rmse(terms)) for terms in range(model.count + 1)])
