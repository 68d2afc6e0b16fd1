"""Heights to fit a surface to."""

from engine import bare
from engine.formats.depth_files import DEPTH_SUFFIXES, read_depth, read_heights
from morphoscope.workspace.items import Grouping, Kind, ending

_IS_IMAGE = ending(*DEPTH_SUFFIXES)

HEIGHT_TABLE = Kind(
    "height-table",
    "Points",
    "A table (CSV, XYZ or text) has x, y and a height in each row, in any units, which exports keep.",
    lambda files: read_heights(files[0]),
    bare.HEIGHTS,
    Grouping.ONE,
    lambda files: not _IS_IMAGE(files),
)
DEPTH_IMAGE = Kind(
    "depth-image",
    "Depths",
    "A depth image is a grey PNG or TIFF, 16-bit or float too, or a NumPy or MATLAB array. Its holes are "
    "transparent, not a number or the TIFF's no-data value; if there are none of these, they are the zeros.",
    lambda files: read_depth(files[0]),
    bare.DEPTH,
    Grouping.ONE,
    _IS_IMAGE,
)
