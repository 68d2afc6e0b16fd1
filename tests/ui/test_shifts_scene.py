import numpy as np

from engine.data.scattered import scatter
from engine.formats.images import encode_png
from morphoscope.scenes.unsupervised import UnsupervisedScene
from tests.scenes import Driver
from tests.ui.own_files import saved, zipped


def test_the_means_sharpen_and_beat_the_plain_mixture():
    driver = Driver(UnsupervisedScene, "tab=shifts")
    assert driver.panels["em.means"].caption == "Match with the true groups 1.00"
    assert float(driver.panels["em.plain"].caption.split()[-1]) < 0.5
    sharp = driver.image("em.means")
    blurred = driver.change("em.pass", 1).drag("em.inputs", (120, 60)).image("em.means")
    assert (
        np.abs(np.diff(sharp[5:40] * 1.0, axis=0)).mean()
        > 1.3 * np.abs(np.diff(blurred[5:40] * 1.0, axis=0)).mean()
    )
    assert driver.panels["em.picture"].title == "Picture 7"
    driver.assert_link_restores()


def test_own_pictures_give_their_shifts_in_a_table(tmp_path, monkeypatch):
    picture = np.pad(np.random.default_rng(0).uniform(0.3, 1, (6, 8)), 4)
    data = scatter(np.array([picture] * 4), np.zeros(4, int), 2, 0.01, 0)
    files = [(f"{number}.png", encode_png(image)) for number, image in enumerate(data.images)]
    driver = Driver(UnsupervisedScene, "tab=shifts&em.data=own").upload("em.data", *files)
    table = np.loadtxt(driver.export("labels-and-shifts.csv").decode().splitlines()[1:], delimiter=",")
    assert not np.ptp(table[:, 2:4] - data.shifts, axis=0).any()
    assert driver.export("means.png").startswith(b"\x89PNG")
    driver.change("em.clusters", 2).change("em.components", 2).sweep(skip=("em.data", "em.seed", "em.turn"))
    monkeypatch.chdir(tmp_path)
    saved("your-pictures.zip", zipped(files))
    result = (
        driver.change("em.components", 0)
        .change("em.turn", 20)
        .press("Try the next")
        .change("em.pass", 2)
        .run_script()["result"]
    )
    assert driver.export("means.png") == encode_png(np.concatenate(result.means, 1))
    driver.shared().assert_shows_the_same_as(driver)
    assert "One picture is not enough" in driver.upload("em.data", files[0]).frame.notices[0]
