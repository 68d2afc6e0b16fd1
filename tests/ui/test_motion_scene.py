import io
import zipfile
from dataclasses import replace

import numpy as np
import pytest

from engine.appearance.motion.skeleton import about_axis, rotated
from engine.data.gaits import synthetic_takes
from engine.formats.bvh import encode_bvh, read_bvh
from engine.formats.files import NamedFile
from tests.scenes import Driver
from ui.scenes.motion import MotionScene


@pytest.mark.parametrize("tab", ["synthesise", "recognise", "blend"])
def test_every_control_works_and_the_link_restores(tab):
    Driver(MotionScene, f"tab={tab}&time=37").sweep().assert_link_restores()


def test_the_pad_leads_from_a_walk_to_a_run():
    driver = Driver(MotionScene, "tab=blend").drag("actions", (0, -1))
    walk = read_bvh(NamedFile("walk.bvh", driver.export("motion-blend.bvh")))
    run = read_bvh(NamedFile("run.bvh", driver.drag("actions", (0.95, -0.31)).export("motion-blend.bvh")))
    assert driver.panels["actions"].caption.startswith("100% run")
    speeds = [np.diff(motion.translations[:, 0, 2]).mean() for motion in (walk, run)]
    assert 0 < 1.4 * speeds[0] < speeds[1]


def with_z_up(motion):
    turn, rotations, translations = (
        about_axis(0, np.array(np.pi / 2)),
        motion.rotations.copy(),
        motion.translations.copy(),
    )
    rotations[:, 0], translations[:, 0] = turn @ rotations[:, 0], rotated(turn, translations[:, 0])
    return replace(motion, rotations=rotations, translations=translations)


def test_a_zip_with_a_missing_cell_and_z_up_is_shown_upright():
    takes = synthetic_takes()
    cells = [
        (who, what)
        for who in ("Ada", "Ben", "Cleo", "Dev")
        for what in ("walk", "run")
        if (who, what) != ("Ben", "run")
    ]
    drivers = []
    for change in (lambda motion: motion, with_z_up):
        with zipfile.ZipFile(buffer := io.BytesIO(), "w") as archive:
            archive.writestr("__MACOSX/._walk.bvh", b"\0")
            for who, what in cells:
                archive.writestr(f"set/{who}/{what}.bvh", encode_bvh(change(takes[who, what][0])))
            archive.writestr("set/Ben/wave.bvh", encode_bvh(change(takes["Ben", "wave"][0])))
        driver = Driver(MotionScene)
        drivers.append(driver.post(driver.scene.receive, [NamedFile("set.zip", buffer.getvalue())]))
    for each in drivers:
        each.change("person", "ben")
    assert driver.controls["made"]["options"] == [("run", "Run")]
    assert driver.panels["synthesis"].caption == "No true take"
    assert "Missing, and synthesised: ben / run." in [
        control["label"] for control in driver.controls.values()
    ]
    assert np.abs(drivers[0].image("synthesis").astype(int) - driver.image("synthesis")).mean() < 0.1
    for tab in ("recognise", "blend"):
        assert not driver.change("tab", tab).messages
