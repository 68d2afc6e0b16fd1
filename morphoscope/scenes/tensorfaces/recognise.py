"""Who is this? One photo at a time, and the talk's experiments, each against PCA."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import partial

import numpy as np

from engine.appearance.experiments import PCA_LABEL, HoldOut, ranked_people
from engine.appearance.faces.tensorfaces import TensorFaces
from engine.appearance.recognition import DEFAULT_METHOD, Method
from engine.arrays import Array
from engine.errors import InputError
from engine.formats.tabular.tables import encode_csv
from morphoscope.scenes.portrait import Portrait
from morphoscope.scenes.tensorfaces.faces import Faces, split_code
from morphoscope.stage.panels import Colour, Picture, Table
from morphoscope.stage.stage import Stage
from morphoscope.widgets.charts import percent_chart
from morphoscope.widgets.mosaic import Mosaic, shortened

_RUNNERS_UP = 3
# The talk's figures for PCA and TensorFaces, on photographs of 23 people that are not to be had here.
_REPORTED = {"view": "61% and 80%", "light": "27% and 88%"}


def draw_recognition(portrait: Portrait, stage: Stage, faces: Faces) -> list[str]:
    origins = {"set": "From the set", "photo": "Another photo"}
    if not faces.has_photos or stage.choice("probe", "Photo to recognise", origins, buttons=True) == "photo":
        aligned = portrait.choose(stage, faces.photos)
        if aligned is None:
            return []
        _show_matches(stage, faces, faces.model, aligned.image, aligned.picture, None)
        stage.hint = "open a new photo of someone in the set. For a stranger, each method names the nearest."
        stage.lead("photo")
        return [aligned.code, _naming_code("model", "aligned")]
    cell, axis = faces.choose_cell(stage), faces.main_axis
    if not faces.photos.present[cell]:
        raise InputError(f"There is no photo of {faces.describe(cell)}. Choose another.")
    image = faces.photos.images[cell]
    probe = Picture(key="probe", title="Who is this?", image=image, caption=faces.levels(0)[cell[0]])
    _show_matches(stage, faces, faces.split(axis, [cell[axis]]).model, image, probe, cell[0])
    name = faces.name(axis).lower()
    stage.note(
        f"All photos with this {name} are left out of training, so every method meets it for the first time."
    )
    stage.hint = f"choose a harsher {name} and see which methods still name the right person."
    stage.lead(faces.key(0), faces.key(axis))
    return [split_code(axis, [cell[axis]]), _naming_code("split.model", f"photos.images[{cell}]")]


def _naming_code(model: str, image: str) -> str:
    return f"""
        from engine.appearance.experiments import ranked_people
        orders = ranked_people({model}, {model}.locate({image}))
        result = {{method: photos.factors[0].levels[order[0, 0]] for method, order in orders.items()}}
        print(result)
    """


def draw_experiments(stage: Stage, faces: Faces) -> list[str]:
    axis = faces.choose_axis(stage, "unseen", "Test on an unseen", faces.axis_of("view") or 1, without=[0])
    levels, key = faces.levels(axis), f"left-out.{faces.key(axis)}"
    usual = "alternate" if faces.key(axis) == "view" or len(levels) > 4 else str(len(levels) - 1)
    options = {"alternate": "Every second one", **{str(index): level for index, level in enumerate(levels)}}
    choice = stage.choice(key, "Left out of training", options, usual)
    tested = tuple(range(1, len(levels), 2)) if choice == "alternate" else (int(choice),)
    _show_experiment(stage, faces, axis, tested, faces.kept(_experiment, axis, tested, choice, most=16))
    stage.lead(key, "mistakes")
    return [split_code(axis, tested), "result = split.identified().accuracy\nprint(result)"]


def portrait_of(faces: Faces, person: int) -> Array:
    """The person's photo that is nearest to frontal in every factor with directions."""
    cells = np.argwhere(faces.photos.present[person])
    frontal = np.zeros(len(cells))
    for axis in faces.axes[1:]:
        if (directions := faces.directions(axis)) is not None:
            frontal += directions[cells[:, axis - 1], 2]
    return faces.picture((person, *cells[frontal.argmax()]))


def _show_matches(
    stage: Stage, faces: Faces, model: TensorFaces, image: Array, probe: Picture, truth: int | None
) -> None:
    ranked = ranked_people(model, model.locate(image))
    orders = {label: ranked[label][0] for label in (DEFAULT_METHOD.label, *ranked)}
    people, matches, rows = faces.levels(0), [], []
    for index, (label, order) in enumerate(orders.items()):
        verdict = "" if truth is None else "✓ " if order[0] == truth else "✗ "
        name = verdict + people[order[0]]
        matches.append(
            Picture(key=f"match-{index}", title=name, image=portrait_of(faces, order[0]), caption=label)
        )
        rows.append(
            (label, name, ", ".join(shortened(people[person]) for person in order[1 : 1 + _RUNNERS_UP]))
        )
    projection = model.project(image)
    seen = Picture(
        key="projection", title="Its projection", image=projection.image, caption="Best rank-1 fit"
    )
    if stage.presenting:
        stage.show(
            probe,
            seen,
            *(match for match in matches if match.caption in (Method.PROJECTION.label, PCA_LABEL)),
        )
        return
    stage.show(
        probe, seen, Table(key="answers", header=("Method", "Answer", "Runners-up"), rows=rows, share=2.1)
    )
    stage.show(*matches)


@dataclass(frozen=True)
class _Outcome:
    result: HoldOut
    probes: Mosaic
    shown: Array  # which probes the mosaic holds


def _experiment(faces: Faces, axis: int, tested: Sequence[int], name: str) -> _Outcome:
    labels = [*(method.label for method in Method), PCA_LABEL]

    def build() -> dict[str, Array]:
        found = faces.split(axis, tested).identified()
        return {"cells": found.cells, "people": np.stack([found.predictions[label] for label in labels])}

    stored = faces.stored(f"experiment-{axis}-{name}", build)
    result = HoldOut(stored["cells"], dict(zip(labels, stored["people"], strict=True)))
    shown = np.sort(np.random.default_rng(0).permutation(len(result.cells))[:48])
    return _Outcome(
        result, Mosaic.of([faces.photos.images[tuple(cell)] for cell in result.cells[shown]], 16), shown
    )


def _show_experiment(stage: Stage, faces: Faces, axis: int, tested: Sequence[int], outcome: _Outcome) -> None:
    result, accuracy = outcome.result, outcome.result.accuracy
    bars: dict[str, tuple[Colour, float]] = {
        label: ("baseline" if label == PCA_LABEL else "method", fraction)
        for label, fraction in accuracy.items()
    }
    winners = [label for label, fraction in accuracy.items() if fraction == max(accuracy.values())]
    beaten = [label for label, fraction in accuracy.items() if fraction < accuracy[PCA_LABEL]]
    upset = f" PCA beats: {'; '.join(beaten)}." if beaten else ""
    chart = percent_chart(
        bars,
        key="accuracy",
        title=f"Correct answers on {len(result.cells)} unseen photos",
        caption="All four tie." if len(winners) == len(bars) else f"Best: {'; '.join(winners)}.{upset}",
    )
    labels = {method.value: method.label for method in Method} | {"pca": PCA_LABEL}
    marked = labels[stage.choice("mistakes", "Mark the mistakes of", labels, "pca")]
    wrong = np.flatnonzero((result.predictions[marked] != result.cells[:, 0])[outcome.shown])
    marks = [outcome.probes.outline(*divmod(int(index), outcome.probes.columns), "warm") for index in wrong]
    title = f"{len(outcome.shown)} of them, with the mistakes of “{marked}” in red"
    stage.show(chart)
    stage.show(outcome.probes.picture(key="probes", title=title, marks=marks), share=1.1)
    answers = partial(_answers, faces, result)
    stage.export("Every answer (CSV)", "tensorfaces-answers.csv", answers, holds_work=False)
    levels = faces.levels(axis)
    stage.note(
        f"Trained on {len(levels) - len(tested)} of {len(levels)} levels of {faces.name(axis).lower()}. "
        "Every method sees the same raw pixels."
    )
    if reported := _REPORTED.get(faces.key(axis)):
        stage.note(f"On its own photographs, the talk reports {reported} for PCA and TensorFaces.")
    stage.hint = "leave out another view or light: the models are trained and tested again, here and now."


def _answers(faces: Faces, result: HoldOut) -> bytes:
    header = [*map(faces.name, faces.axes), *result.predictions]
    rows = [
        [
            *(faces.levels(axis)[level] for axis, level in enumerate(cell)),
            *(faces.levels(0)[at] for at in answers),
        ]
        for cell, *answers in zip(result.cells, *result.predictions.values(), strict=True)
    ]
    return encode_csv(header, rows)
