"""The part of a view that holds for other data too."""

from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

from engine.errors import InputError
from engine.formats.containers.files import NamedFile
from morphoscope.commands.batch.inputs import files_of
from morphoscope.commands.rehearsal import drawn
from morphoscope.commands.views import opened_view
from morphoscope.stage.exports import offer_panels
from morphoscope.stage.panels import Message, Table
from morphoscope.stage.settings import link_of
from morphoscope.stage.stage import Stage
from morphoscope.stage.view import View
from morphoscope.workspace.desk import Desk
from morphoscope.workspace.ledger import Texts

_NEEDS_A_START = " If the page needs a click or a drawing, --same-start uses the view's on every file."


@dataclass(frozen=True)
class Recipe:
    view: View  # as it was last drawn
    settings: Texts
    at_their_ends: frozenset[str]  # sliders that stand for "all" or "the last", however many that is
    same_start: bool
    answers: Mapping[str, Mapping[str, str]]  # to the readers' choices, by kind of file

    @classmethod
    def read(cls, link_or_file: str, inputs: Sequence[Path], *, same_start: bool) -> "Recipe":
        view = opened_view(link_or_file)
        _find_its_files(view, inputs)
        stage, desk = drawn(view), view.desk
        if view.settings.complaints:
            raise InputError(" ".join(view.settings.complaints))
        if not desk.in_use:
            raise InputError(_paragraphs(stage) or "This view takes no files. Choose a tab that does.")
        choices = {key for menu in desk.menus for key in menu.keys}

        def holds_elsewhere(key: str) -> bool:
            if key in desk.places - {"tab"} or desk.is_by_hand(key):
                return same_start
            return key not in choices

        settings = {key: text for key, text in view.settings.said().items() if holds_elsewhere(key)}
        ends = (
            each["key"] for each in stage.controls if each.get("step") == 1 and each["value"] == each["high"]
        )
        answers: dict[str, dict[str, str]] = {}
        for item in desk.read.values():
            answers.setdefault(item.kind.name, {}).update(item.answers)
        return cls(view, settings, frozenset(ends), same_start, answers)

    def applied_to(self, files: Sequence[NamedFile]) -> tuple[Stage, list[str]]:
        """The frame of these files, and what the page has to say of settings that did not fit them."""
        view, model = View(self.view.page, type(self.view.scene)), self.view.desk
        desk = view.desk
        desk.workspace.imitate(model.workspace)  # a scene file may bring a model
        view.restore(
            link_of(self.view.settings.texts("tab", *(key for menu in model.menus for key in menu.keys)))
        )
        desk.in_use = [menu for used in model.in_use for menu in desk.menus if menu.key == used.key]
        with desk.acting():
            view.receive("", files)
        told = self._answer_for(desk)
        given = set(desk.workspace.sets[-1]) if desk.workspace.sets else set()
        view.restore(link_of(view.settings.all() | dict(self.settings)))
        stage = drawn(view)
        if moved := {each["key"]: each["high"] for each in stage.controls if self._has_moved(each)}:
            view.restore(link_of(view.settings.all() | {key: f"{high:g}" for key, high in moved.items()}))
            stage = drawn(view)
        if not given <= desk.read.keys():
            raise InputError("This kind of file is for another tab than the view's.")
        self._check(stage)
        offer_panels(stage, view)
        complaints = view.settings.complaints
        return stage, told + [
            text for text in complaints if not any(f" {key}=" in text for key in self.at_their_ends)
        ]

    def _answer_for(self, desk: Desk) -> list[str]:
        """Read the new files as the view's were, in each choice that they have too. Says which those were."""
        told: dict[str, str] = {}
        while open_choices := [
            (menu, key, answer, choice.label, choice.options.get(answer, answer))
            for menu in desk.menus
            for item in menu.held()
            for key, answer in self.answers.get(item.kind.name, {}).items()
            if key not in told and (choice := item.reading.choices.get(key))
        ]:  # one answer may open another choice
            menu, key, answer, label, text = open_choices[0]
            with desk.acting():
                menu.intake.answer(key, answer)
            told[key] = f"{label}: {text}, as in the view."
        return [*told.values()]

    def _has_moved(self, control: dict[str, object]) -> bool:
        return control["key"] in self.at_their_ends and control["value"] != control["high"]

    def _check(self, stage: Stage) -> None:
        if problem := _paragraphs(stage, "problem"):
            raise InputError(problem)
        tables = [panel for panel in stage.panels if isinstance(panel, Table)]
        if stage.script is None or not stage.exports or (tables and not any(table.rows for table in tables)):
            shown = (panel.caption or panel.title for panel in stage.panels)
            said = _paragraphs(stage) or next(filter(None, shown), "There is no result")
            raise InputError(
                said.rstrip(".")
                + "."
                + _NEEDS_A_START * (self.view.desk.takes_handiwork and not self.same_start)
            )


def _find_its_files(view: View, inputs: Sequence[Path]) -> None:
    """A link that was set up on one of the inputs names it by its content."""
    for menu in (menu for menu in view.desk.menus if menu.ids and not menu.held()):
        for path in inputs:
            for own in menu.intake.own:
                with suppress(InputError):
                    items = own.kind.items(files_of(path))
                    if tuple(item.id for item in items) == menu.ids:
                        view.desk.workspace.check(items)
                        view.desk.workspace.keep(items)


def _paragraphs(stage: Stage, key: str = "") -> str:
    messages = (panel for panel in stage.panels if isinstance(panel, Message) and key in ("", panel.key))
    return " ".join(text for message in messages for text in message.paragraphs)
