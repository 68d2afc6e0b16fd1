# ruff: noqa: TID252
from .alignment.flow import optical_flow as optical_flow
from .alignment.sketches.model import LearnedTemplates as LearnedTemplates
from .alignment.transformed.mixture import TransformedMixture as TransformedMixture
from .appearance.faces.eigenfaces import Eigenfaces as Eigenfaces
from .appearance.faces.tensorfaces import TensorFaces as TensorFaces
from .appearance.motion.signatures import MotionSignatures as MotionSignatures
from .appearance.textures.tensortexture import TensorTexture as TensorTexture
from .deformable.level_sets.level_set import level_set as level_set
from .deformable.organism.plan import find_corpus_callosum as find_corpus_callosum
from .deformable.plate.spline import thin_plate as thin_plate
from .deformable.snakes import snake as snake
from .deformable.t_snakes.t_snake import t_snake as t_snake
from .deformable.t_surfaces.t_surface import t_surface as t_surface
from .deformable.ventricle.tracking import track_ventricle as track_ventricle
from .deformable.vessels import segment_vessels as segment_vessels
from .errors import InputError as InputError
from .formats.images import read_image as read_image
from .formats.tabular.landmarks import read_landmarks as read_landmarks
from .formats.tabular.points import read_points as read_points
from .multilinear.kernel_mpca import kernel_mpca as kernel_mpca
from .multilinear.tucker import tucker as tucker
from .shape.aam.model import ActiveAppearanceModel as ActiveAppearanceModel
from .shape.asm.model import ActiveShapeModel as ActiveShapeModel
from .shape.morphable.fit import fit_face as fit_face
from .shape.outlines.fit import fit_outlines as fit_outlines
from .shape.parts.model import PartModel as PartModel

__version__: str
