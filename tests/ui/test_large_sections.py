import io

import tifffile

from engine.data.dendrite_phantom import dendrite_phantom
from engine.metrics import dice
from morphoscope.scenes.sections import SectionsScene
from tests.scenes import Driver


def test_a_large_stack_is_traced_reduced_and_exported_in_its_own_pixels():
    phantom, file, driver = dendrite_phantom(False), io.BytesIO(), Driver(SectionsScene)
    large, truth = (stack[:5].repeat(5, 1).repeat(5, 2) for stack in (phantom.sections, phantom.truth))
    tifffile.imwrite(file, large, photometric="minisblack")
    driver.upload("", ("stack.tif", file.getvalue()))
    driver.change("section", 0).drag("section", (124 * 2.5, 142 * 2.5))
    masks = tifffile.imread(io.BytesIO(driver.export("masks.tif"))) > 0
    assert dice(masks, truth) > 0.85
    area = int(driver.export("measurements.csv").splitlines()[1].split(b",")[2])
    assert area == masks[0].sum()
