"""The tab that plays dense flow level by level, beside Lucas-Kanade at a single scale."""

from dataclasses import dataclass

import numpy as np

from engine.alignment.flow import SMOOTHNESS, optical_flow
from engine.alignment.flow_colours import colour_wheel, flow_colours
from engine.alignment.flow_fields import endpoint_error, lengths, pull_back
from engine.arrays import Array
from engine.formats.flow_files import encode_flo
from engine.formats.images import resize
from engine.pixels import to_bytes
from morphoscope.scenes.optical_flow.marks import arrows
from morphoscope.scenes.optical_flow.study import Study
from morphoscope.scripts import script
from morphoscope.stage.panels import Lines, Mark, Panel, Picture
from morphoscope.stage.stage import Stage
from morphoscope.widgets.charts import curve_chart
from morphoscope.widgets.heat import heat

_WHEEL = to_bytes(colour_wheel(200))
_ARROWS_ACROSS = 24
_ARROW_LENGTH = 1.2  # of the fastest motion, in spacings
_WORST_ERROR, _WORST_MISMATCH = 3.0, 0.2  # the brightest of the heat scale, in pixels and in tone
_BASELINE = -1  # in place of a level


@dataclass(frozen=True)
class _Shown:
    image: Array
    marks: tuple[Mark, ...] = ()


def draw_dense(stage: Stage, study: Study, images_code: str) -> None:
    known = study.pair.truth is not None
    views = {"colour": "Colour", "arrows": "Arrows", "error": "Error" if known else "Mismatch"}
    view = stage.choice("view", "Show the flow as", views, buttons=True)
    which = stage.choice("image", "Image", {"first": "First", "second": "Second"}, buttons=True)
    smoothness = stage.slider("smoothness", "Smoothness", SMOOTHNESS, 0.1, 8, 0.1)
    levels = study.levels(smoothness)
    last = len(levels) - 1
    index = stage.player(
        "level",
        "Level",
        last,
        last,
        1.5,
        text=lambda step: _size(levels[step].scale, levels[step].first.shape),
    )
    stage.hint = (
        "press play. Large motions are small on a coarse level, and each finer level only corrects the last."
    )
    errors = [*study.recall(_errors, smoothness), study.recall(_baseline_error)]
    measure = "Mean error {:.2f} px" if known else "Mean mismatch {:.1f}%"
    scale = f"; brightest is {_WORST_ERROR:g} px" if known else f"; brightest is {_WORST_MISMATCH:.0%}"
    caption = measure + {"error": scale, "arrows": "; arrows not at true length"}.get(view, "")

    def picture(key: str, title: str, level: int) -> Picture:
        shown = study.recall(_shown, SMOOTHNESS if level == _BASELINE else smoothness, level, view)
        return Picture(
            key=key, title=title, caption=caption.format(errors[level]), image=shown.image, marks=shown.marks
        )

    stage.show(
        picture("flow", "Coarse to fine", index),
        picture("baseline", "Lucas–Kanade at one scale", _BASELINE),
        share=1.6,
    )
    seen = study.recall(_at_level, which == "second", levels[index].first.shape)
    panels: list[Panel] = [
        Picture(key="image", title=f"The {which} image", caption="As this level sees it", image=seen)
    ]
    if known:
        panels.append(
            Picture(
                key="truth",
                title="True flow",
                caption="Black is unknown" if study.recall(_has_gaps) else "Known at every pixel",
                image=study.recall(_truth),
            )
        )
    panels.append(
        Picture(
            key="wheel", title="Direction", caption=f"Rim: {study.fastest:.1f} px", image=_WHEEL, share=0.6
        )
    )
    steps = np.arange(1, len(levels) + 1)
    chart = curve_chart(
        {
            "coarse to fine": ("method", np.column_stack([steps, errors[:-1]])),
            "one scale": ("baseline", np.column_stack([steps, np.full(len(steps), errors[_BASELINE])])),
        },
        "level",
        at=index + 1,
        key="errors",
        title="Error by level, px" if known else "Mismatch by level, %",
        share=1.3,
    )
    stage.show(*panels, chart)
    stage.lead("level", "view")
    stage.script = lambda: script(
        images_code,
        f"""
        from engine.alignment.flow import flow_levels
        from engine.alignment.flow_fields import enlarge, lengths
        level = flow_levels(first, second, smoothness={smoothness})[{index}]  # engine.optical_flow gives the finest
        result = enlarge(level.flow, first.shape, level.scale)  # (h, w, 2) of (dx, dy)
        print(f"Mean motion {{lengths(result).mean():.2f}} px")
        """,
    )
    stage.export(
        "Flow (.flo)",
        "flow.flo",
        lambda: encode_flo(optical_flow(study.original.first, study.original.second, smoothness=smoothness)),
    )


def _size(scale: int, shape: tuple[int, ...]) -> str:
    return f"{'Full size' if scale == 1 else f'1/{scale} size'}, {shape[1]} × {shape[0]}"


def _mismatch(study: Study, flow: Array) -> Array:
    return np.abs(pull_back(study.second, flow) - study.first)


def _errors(study: Study, smoothness: float) -> list[float]:
    return [_error(study, study.flow(smoothness, index)) for index in range(len(study.levels(smoothness)))]


def _baseline_error(study: Study) -> float:
    return _error(study, study.baseline)


def _error(study: Study, flow: Array) -> float:
    truth = study.pair.truth
    return 100 * float(_mismatch(study, flow).mean()) if truth is None else endpoint_error(flow, truth)


def _shown(study: Study, smoothness: float, level: int, view: str) -> _Shown:
    flow, truth = study.baseline if level == _BASELINE else study.flow(smoothness, level), study.pair.truth
    if view == "colour":
        return _Shown(to_bytes(flow_colours(flow, study.fastest)))
    if view == "error":
        return _Shown(
            heat(
                _mismatch(study, flow) / _WORST_MISMATCH
                if truth is None
                else lengths(flow - truth) / _WORST_ERROR
            )
        )
    spacing = max(max(flow.shape) // _ARROWS_ACROSS, 1)
    rows, columns = (
        grid.ravel()
        for grid in np.mgrid[spacing // 2 : flow.shape[0] : spacing, spacing // 2 : flow.shape[1] : spacing]
    )
    gain = _ARROW_LENGTH * spacing / study.fastest
    field = arrows(np.column_stack([columns, rows]), gain * flow[rows, columns], spacing / 4)
    return _Shown(study.pictures[0] // 2, (Lines(field, "bright", 1.3),))


def _at_level(study: Study, second: bool, shape: tuple[int, ...]) -> Array:
    return resize(study.pictures[second], shape)


def _truth(study: Study) -> Array:
    assert study.pair.truth is not None
    return to_bytes(flow_colours(study.pair.truth, study.fastest))


def _has_gaps(study: Study) -> bool:
    return study.pair.truth is not None and bool(np.isnan(study.pair.truth).any())
