"""On every page, any order of upload, edit, leave, reload, share and undo loses no work and leaks nothing."""

from zlib import crc32

import numpy as np
import pytest

from morphoscope.contents import PAGES
from morphoscope.stage.request import Change, Press
from tests.gifts import all_gifts
from tests.leaks import sent_by
from tests.recordings import record_only_stills
from tests.scenes import Driver

STEPS = 12


def secret(seed):
    return f"Quixote{'ABCD'[seed]}"


def on_screen(driver):
    """What hand work changes: the marks, to a hundredth of a pixel, and the tables."""
    marks = {
        key: [np.nan_to_num(mark.points).round(2).tolist() for mark in panel.marks if hasattr(mark, "points")]
        for key, panel in driver.panels.items()
        if hasattr(panel, "image")
    }
    return marks, [
        (panel.header, panel.rows) for panel in driver.panels.values() if hasattr(panel, "on_edit")
    ]


class Story:
    """A visitor, and what they should find: for each of their sets, the screen after each edit that stands."""

    def __init__(self, gift, rng):
        self.gift, self.rng, self.screens = gift, rng, {}
        self.driver = Driver(PAGES[gift.page].scene, gift.link, gift.page)

    @property
    def menu(self):
        return next(
            menu for menu in self.driver.visit.view.desk.menus if menu.key == self.gift.slot.partition(":")[0]
        )

    @property
    def history(self):
        return self.screens[self.menu.ids]

    def files(self):
        seed = int(self.rng.integers(4))
        return self.gift.files(seed, secret(seed))

    def settle(self):
        for control in self.driver.controls.values():
            if control["kind"] == "player" and control["playing"]:
                self.driver.change(control["key"], control["high"])

    def upload(self):
        files = self.files()
        assert not self.driver.upload(self.gift.slot, *files).frame.notices
        given = {file.data for item in self.menu.held() for file in item.files}
        assert given == {data for _, data in files}, "the new files, and only those"
        self.screens.setdefault(self.menu.ids, [on_screen(self.driver)])

    def refused_upload(self):
        assert self.driver.upload(self.gift.slot, ("damaged.png", b"\x89PNG?")).frame.notices

    def add(self):
        if f'"+{self.menu.key}"' in self.driver.header:
            old, desk = self.menu.ids, self.driver.visit.view.desk
            edited = desk.can_turn(back=True)
            self.driver.upload(f"+{self.menu.key}", *self.files())
            assert desk.can_turn(back=True) == edited or self.menu.ids in self.screens
            if self.menu.ids != old:  # members, and so their work, may now be in several sets
                self.screens = {self.menu.ids: [on_screen(self.driver)]}

    def edit(self):
        if self.gift.edit:
            self.gift.edit(self.driver, self.rng)
            self.settle()
            self._note_edit()

    def _note_edit(self):
        self.history[1:] = [on_screen(self.driver)]
        for ids in [ids for ids in self.screens if ids != self.menu.ids and set(ids) & set(self.menu.ids)]:
            del self.screens[ids]

    def undo_and_redo(self):
        if self.gift.edit and "history:Undo" in self.driver.frame.stage.on_press:
            desk = self.driver.visit.view.desk
            before = desk.handiwork_on(desk.read), self.driver.visit.view.settings.all()
            self.driver.press("Undo")
            assert (desk.handiwork_on(desk.read), self.driver.visit.view.settings.all()) != before
            assert not self.driver.frame.stage.animating or "play" not in str(
                self.driver.frame.stage.controls
            )
            self.driver.press("Redo")
            assert desk.handiwork_on(desk.read) == before[0]
            self._note_edit()  # Undo went to where the work was done

    def leave(self):
        Driver(PAGES["heart"].scene, "v=1&data=own", "heart", workspace=self.driver.workspace)
        self.driver.visit.rest()
        self.driver.send()

    def reload(self):
        self.driver = self.driver.reloaded()
        assert not self.driver.frame.notices

    def remove_and_put_back(self):
        self.driver.send(Press(f"{self.menu.key}.files:Remove"))
        for key in [key for key in self.driver.frame.stage.on_press if "Put back" in key][:1]:
            self.driver.send(Press(key))

    def share(self):
        desk = self.driver.press("Share").visit.view.desk
        items, ticks = list(desk.read.values()), self.rng.random(len(desk.read)) < 0.6
        self.driver.send(
            *(Change(f"share.item.{number}", str(int(tick))) for number, tick in enumerate(ticks))
        )
        sent = sent_by(self.driver)
        assert b"quixote" not in sent.lower()
        for item in desk.workspace.items.values():
            is_ticked = item in items and ticks[items.index(item)]
            assert (item.id.encode() in sent) == is_ticked
        self.driver.send(*(Change(f"share.item.{number}", "1") for number in range(len(ticks)))).press(
            "Close"
        )

    def send_it(self):
        assert on_screen(self.driver.shared())[0] == on_screen(self.driver)[0]


@pytest.mark.parametrize("gift", all_gifts(), ids=lambda gift: f"{gift.page}-{gift.slot}")
def test_no_order_loses_work_or_shares_what_is_not_ticked(gift, monkeypatch, request):
    record_only_stills(monkeypatch)
    rng = np.random.default_rng(
        [crc32(f"{gift.page}{gift.slot}".encode()), request.config.getoption("story")]
    )
    story = Story(gift, rng)
    always = [story.upload, story.edit, story.reload, story.share, story.send_it, story.undo_and_redo]
    others = [
        story.add,
        story.edit,
        story.upload,
        story.leave,
        story.refused_upload,
        story.remove_and_put_back,
    ]
    for act in [story.upload, *rng.permutation([*always, *rng.choice(others, STEPS - len(always))])]:
        act()
        assert on_screen(story.driver) == story.history[-1], f"after {act.__name__}"
