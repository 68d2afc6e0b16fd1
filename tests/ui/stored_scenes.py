from engine.formats.files import NamedFile
from tests.scenes import Driver
from ui.sharing.scene_file import read_scene


def assert_scene_file_restores(driver):
    saved = read_scene(NamedFile(*driver.press("Share").press("Scene file").frame.files[0]))
    other = Driver(type(driver.scene))
    other.post(other.visit.view.open, saved).assert_shows_the_same_as(driver.press("Close"))
