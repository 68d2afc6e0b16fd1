"""How a link names items: `data=own&data.items=<id>_<id>`. An id opens nothing outside its holder's workspace."""

from collections.abc import Callable, Set
from urllib.parse import parse_qsl, urlencode

from morphoscope.workspace.desk import Desk
from morphoscope.workspace.ledger import Texts
from morphoscope.workspace.scopes import Subject
from morphoscope.workspace.workspace import Ids

ITEMS = ".items"


def ids_in(text: str) -> Ids:
    return tuple(dict.fromkeys(filter(None, text.split("_"))))


def sets_in(link: str) -> list[Ids]:
    return [ids_in(text) for key, text in parse_qsl(link) if key.endswith(ITEMS)]


def renamed(link: str, new_id: Callable[[str], str]) -> str:
    pairs = parse_qsl(link, keep_blank_values=True)
    return urlencode(
        [(key, "_".join(map(new_id, ids_in(text))) if key.endswith(ITEMS) else text) for key, text in pairs]
    )


def settings_without(desk: Desk, left_out: Set[str]) -> Texts:
    """The view's settings, with no trace of these items, nor of any that the last frame had no use for."""
    in_use = {at for menu in desk.in_use for at in menu.ids}
    left_out = left_out | {at for menu in desk.menus for at in menu.ids if at not in in_use}
    texts = desk.settings.said()
    # A member's own settings would fall to another member of what is left. Its hand work travels apart from them.
    broken = {at for menu in desk.in_use if not left_out.isdisjoint(menu.ids) for at in menu.ids}
    of_menus = [menu.scope for menu in desk.menus]
    for scope in desk.scopes:
        if scope.owner and not (left_out if scope in of_menus else left_out | broken).isdisjoint(
            scope.owner.items
        ):
            texts = {key: text for key, text in texts.items() if desk.scope_of(key) is not scope}
    for menu in desk.menus:
        if left_out.isdisjoint(menu.ids) or menu.items_key not in texts:
            continue
        del texts[menu.items_key]
        left = tuple(at for at in menu.ids if at not in left_out)
        if left and menu in desk.in_use:
            whole, part = (menu.scope.owner_for(Subject(ids)) for ids in (menu.ids, left))
            # What is left of a set keeps its settings, and each member's work moves to its new place.
            texts |= {
                **menu.scope.shelved(part),
                **desk.workspace.ledger[whole],
                menu.items_key: "_".join(left),
            }
            texts = {key: text for key, text in texts.items() if key == "tab" or key not in desk.places}
        elif menu not in desk.in_use or not menu.sources:
            texts.pop(menu.key, None)
    return desk.redact(texts, left_out)
