"""Finding the menu that files are for."""

from collections.abc import Sequence
from typing import Any

from engine.bare import SUFFIX
from engine.errors import InputError
from engine.formats.containers.files import NamedFile
from morphoscope.workspace.desk import Desk
from morphoscope.workspace.intake import ADD, Intake, Own
from morphoscope.workspace.items import Grouping


def route(desk: Desk, slot: str, files: Sequence[NamedFile]) -> None:
    """`slot` is a menu's key, perhaps with `ADD` before it; dropped files have none."""
    key = slot.removeprefix(ADD)
    menus = [*desk.in_use, *(menu for menu in desk.menus if menu not in desk.in_use)]
    named = [menu.intake for menu in menus if menu.key == key]
    if named and slot.startswith(ADD):
        return named[0].add(files)
    everywhere = [(menu.intake, own) for menu in menus for own in menu.intake.own]
    takers = [(intake, own) for intake, own in everywhere if (intake in named if slot else own.dropped)]
    if not takers:
        raise InputError(
            f'This page takes no files for "{slot[:40]}".' if slot else "This page takes no files."
        )
    fitting = [(intake, own) for intake, own in takers if _fits(own, files)] or takers[:1]
    # Dropped files that the menus on screen refuse must not slide, unseen, into another kind on another tab.
    shown = [(intake, own) for intake, own in fitting if any(intake is menu.intake for menu in desk.in_use)]
    fitting = shown or fitting
    # The same kind may be welcome next door, as a video is that was opened under Picture.
    kinds = {own.kind for _, own in fitting}
    others = [
        pair for pair in everywhere if pair[1].kind in kinds and pair[1].dropped and pair not in fitting
    ]
    return _open_first([*fitting, *others], files)


def _fits(own: Own[Any], files: Sequence[NamedFile]) -> bool:
    is_one_too_many = len(files) > own.most == 1 and own.kind.grouping is Grouping.EACH
    return files[0].name.endswith(SUFFIX) or (
        own.kind.fits(files) and own.fits(files) and not is_one_too_many
    )


def _open_first(takers: Sequence[tuple[Intake[Any], Own[Any]]], files: Sequence[NamedFile]) -> None:
    refusals = []
    for intake, own in takers:
        try:
            if intake.open(own, files):
                return
        except InputError as refusal:
            refusals.append(refusal)
    raise (
        refusals[0]
        if refusals
        else InputError(f"This page cannot use {files[0].name}. {takers[0][1].kind.help}")
    )
