"""One row for each input, with the figures that the page showed for it."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, field

from engine.formats.tabular.tables import encode_csv
from morphoscope.stage.panels import Table
from morphoscope.stage.stage import Stage

_QUANTITY = re.compile(r"([-+−]?\d[\d,]*\.?\d*(?:e[-+]?\d+)?) ?([^\d\s,]*)")


@dataclass
class Outcome:
    name: str
    failure: str = ""
    notes: Sequence[str] = ()
    figures: dict[str, object] = field(default_factory=dict)

    def fail(self, cause: str) -> None:
        self.failure = cause


def figures_on(stage: Stage) -> dict[str, object]:
    """Every cell of every table, as a number with its unit in the column's name; then the captions."""
    figures: dict[str, object] = {}
    for table in (panel for panel in stage.panels if isinstance(panel, Table)):
        for label, *cells in table.rows:
            for heading, cell in zip(table.header[1:], cells, strict=False):
                name = f"{table.header[0]} {label}: {heading}".strip() if heading else str(label)
                if quantity := _QUANTITY.fullmatch(str(cell)):
                    number = float(quantity[1].replace(",", "").replace("−", "-"))
                    figures[name + f", {quantity[2]}" * bool(quantity[2])] = number
                else:
                    figures[name] = cell
    return figures | {f"{panel.key} caption": panel.caption for panel in stage.panels if panel.caption}


def encode_summary(outcomes: Sequence[Outcome]) -> bytes:
    names = list(dict.fromkeys(name for outcome in outcomes for name in outcome.figures))
    rows = [
        [
            each.name,
            "failed" if each.failure else "done",
            each.failure or " ".join(each.notes),
            *(each.figures.get(name, "") for name in names),
        ]
        for each in outcomes
    ]
    return encode_csv(["input", "status", "message", *names], rows)
