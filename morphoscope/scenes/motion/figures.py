"""The figures on the stage: one clock and one camera for them all."""

from functools import partial

from engine.formats.bvh import encode_bvh
from engine.records.motion.cycles import Cycle
from engine.render.figures import draw_figure
from morphoscope.stage.panels import Picture
from morphoscope.stage.settings import Settings
from morphoscope.stage.stage import Stage, Turning
from morphoscope.widgets.orbit import Orbit

PLAIN, METHOD, BASELINE = (226, 220, 208), (48, 196, 200), (240, 140, 56)
_STEPS, _CYCLES = 100, 30  # to a cycle; to the player's end
_OPENING_VIEW = (-55, 11)
_EXPORTED_CYCLES, _RECORDED_CYCLES = 4, 3


class Figures:
    def __init__(self, settings: Settings) -> None:
        self._orbit = Orbit(settings)

    def play(self, stage: Stage, cycle: Cycle) -> float:
        """The phase, in cycles. All figures keep the time of this one, so that their poses can be compared."""
        if stage.recording:  # the same pose, within the few cycles that a replay can hold
            shown = stage.settings.integer("time", 0, 0, _STEPS * _CYCLES)
            stage.settings["time"] = shown if shown <= _STEPS * _RECORDED_CYCLES else shown % _STEPS
        step = stage.player(
            "time",
            "Time",
            0 if cycle.loops else _STEPS // 2,
            _STEPS * (_RECORDED_CYCLES if stage.recording else _CYCLES),
            _STEPS / cycle.duration,
            text=lambda step: f"Cycle {step / _STEPS:.2f}",
        )
        return step / _STEPS

    def picture(
        self,
        stage: Stage,
        key: str,
        title: str,
        caption: str,
        cycle: Cycle,
        phase: float,
        colour: tuple[int, int, int],
        size: tuple[int, int] = (440, 320),
    ) -> Picture:
        (place,), (heading,) = cycle.path([phase])
        view = (*self._orbit.angles(_OPENING_VIEW), self._orbit.zoom)
        sight = stage.sight(key, size, fills=True, name="figures")
        stage.turnings[key] = Turning("orbit", view[:2], self._orbit.turn_to)
        is_turned = view != (*_OPENING_VIEW, 1)
        return Picture(
            key=key,
            title=title,
            caption=caption,
            image=draw_figure(cycle.on_the_spot([phase]), place, heading, view, colour, size, sight.crop),
            sight=sight,
            on_gesture=self._orbit.turn,
            on_reset=self._orbit.reset if is_turned else None,
        )


def offer_bvh(stage: Stage, label: str, key: str, cycle: Cycle) -> str:
    """Gives Python that saves the same file from `result`."""
    stage.export(f"{label} (BVH)", f"motion-{key}.bvh", partial(_encode, cycle))
    return f"""
        from pathlib import Path
        from engine.formats.bvh import encode_bvh
        Path("motion-{key}.bvh").write_bytes(encode_bvh(result.motion({_repeats(cycle)})))
    """


def _repeats(cycle: Cycle) -> int:
    return _EXPORTED_CYCLES if cycle.loops else 1


def _encode(cycle: Cycle) -> bytes:
    return encode_bvh(cycle.motion(_repeats(cycle)))
