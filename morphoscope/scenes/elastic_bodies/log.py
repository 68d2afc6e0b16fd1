"""The log of a run, as link text and as Python."""

from collections.abc import Sequence

import numpy as np

from engine.deformable.elastic.timeline import FIELDS, SET, UNIT, Deed
from engine.deformable.elastic.world import World
from morphoscope.scripts import literal, script
from morphoscope.stage.strokes import Stroke, decode_strokes, encode_strokes


def opening_log(world: World) -> tuple[Deed, ...]:
    """The opening conditions are in the log too, so that a link outlives a change of default."""
    values = (getattr(world.conditions, name) for name in FIELDS)
    return tuple(Deed(0, SET, index, round(value / UNIT)) for index, value in enumerate(values))


def encode_log(log: Sequence[Deed]) -> str:
    columns = np.diff(np.reshape(np.array(log, int), (-1, 6)), axis=0, prepend=0).T
    return encode_strokes([Stroke(np.zeros((1, 2)), tuple(columns.ravel().tolist()))])


def decode_log(text: str) -> tuple[Deed, ...]:
    (stroke,) = decode_strokes(text)
    return tuple(Deed(*row) for row in np.reshape(np.array(stroke.tags, int), (6, -1)).T.cumsum(0).tolist())


def run_script(loading: str, log: Sequence[Deed], at: int) -> str:
    rows = np.array([deed for deed in log if deed.step < at], int).reshape(-1, 6)
    return script(
        loading,
        f"""
        from engine.deformable.elastic.timeline import Deed, Timeline

        # What was done. A row is a step, a kind (0 set, 1 grab, 2 let go), a setting or a vertex, and thousandths.
        # The settings are {", ".join(FIELDS)}.
        deeds = {literal(rows)}

        result = Timeline(world).run([Deed(*row) for row in deeds.tolist()], {at})[-1]  # 60 steps a second
        print(f"After {{result.time:.2f}} s: strain energy {{result.strain:.3g}} J, kinetic {{result.kinetic:.3g}} J")
    """,
    )
