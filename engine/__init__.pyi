# ruff: noqa: TID252
from .alignment.flow import optical_flow as optical_flow
from .appearance.eigenfaces import Eigenfaces as Eigenfaces
from .appearance.tensorfaces import TensorFaces as TensorFaces
from .appearance.tensortexture import TensorTexture as TensorTexture
from .deformable.level_sets import level_set as level_set
from .deformable.snakes import snake as snake
from .deformable.t_snake import t_snake as t_snake
from .deformable.vessels import segment_vessels as segment_vessels
from .errors import InputError as InputError
from .formats.images import read_image as read_image
from .formats.landmarks import read_landmarks as read_landmarks
from .formats.points import read_points as read_points
from .multilinear.tucker import tucker as tucker
from .shape.aam.model import ActiveAppearanceModel as ActiveAppearanceModel
from .shape.asm import ActiveShapeModel as ActiveShapeModel
from .shape.morphable.fit import fit_face as fit_face
from .shape.parts.model import PartModel as PartModel
