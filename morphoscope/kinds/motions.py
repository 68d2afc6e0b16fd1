"""Motion capture."""

from engine import bare
from engine.formats.motion_folder import read_motions
from morphoscope.workspace.items import Grouping, Kind

MOTIONS = Kind(
    "motions",
    "Motions",
    "Give BVH files, loose or zipped, of three or more people doing two or more actions on one skeleton. "
    "Name them like ann_walk.bvh or ann/walk.bvh, and further takes like ann_walk_2.bvh. "
    "Nobody has to do every action: what is missing is synthesised.",
    read_motions,
    bare.MOTIONS,
    Grouping.GROWING,
)
