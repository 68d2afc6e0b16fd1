import numpy as np

from engine.data.scattered import scatter
from engine.formats.files import NamedFile
from engine.formats.images import encode_png
from tests.scenes import Driver
from ui.scenes.unsupervised import UnsupervisedScene


def test_the_means_sharpen_and_beat_the_plain_mixture():
    driver = Driver(UnsupervisedScene, "tab=shifts")
    assert driver.panels["em.means"].caption == "Adjusted Rand index 1.00"
    assert float(driver.panels["em.plain"].caption.split()[-1]) < 0.5
    sharp = driver.image("em.means")
    blurred = driver.change("em.pass", 1).drag("em.inputs", (120, 60)).image("em.means")
    assert (
        np.abs(np.diff(sharp[5:40] * 1.0, axis=0)).mean()
        > 1.3 * np.abs(np.diff(blurred[5:40] * 1.0, axis=0)).mean()
    )
    assert driver.panels["em.picture"].title == "Picture 11"
    driver.assert_link_restores()


def test_own_pictures_give_their_shifts_in_a_table():
    picture = np.pad(np.random.default_rng(0).uniform(0.3, 1, (6, 8)), 4)
    data = scatter(np.array([picture] * 4), np.zeros(4, int), 2, 0.01, 0)
    files = [NamedFile(f"{number}.png", encode_png(image)) for number, image in enumerate(data.images)]
    driver = Driver(UnsupervisedScene, "tab=shifts&em.data=own")
    driver.post(driver.scene.shifts.receive, files)
    table = np.loadtxt(driver.export("labels-and-shifts.csv").decode().splitlines()[1:], delimiter=",")
    assert not np.ptp(table[:, 2:4] - data.shifts, axis=0).any()
    assert driver.export("means.png").startswith(b"\x89PNG")
    driver.change("em.clusters", 2).change("em.components", 2).sweep(skip=("em.data", "em.seed", "em.turn"))
    assert "One picture is not enough" in driver.post(driver.scene.shifts.receive, files[:1]).frame.notices[0]
