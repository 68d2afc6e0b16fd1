"""Starts and settings for the built-in volumes, coarse enough to run and draw at once."""

from dataclasses import dataclass

from engine.deformable.surfaces.phantoms import VESSEL_ROOT
from engine.deformable.t_surfaces.evolution import TSurfaceResult
from engine.deformable.t_surfaces.t_surface import t_surface
from engine.records.volume import Volume


@dataclass(frozen=True)
class Example:
    seeds: tuple[tuple[float, float, float], ...]  # mm
    band: tuple[float, float]
    cell: float
    smoothness: float = 0.1
    shrink: bool = False
    wider_band: tuple[float, float] | None = None  # to go on with, from the first result

    def run(self, volume: Volume) -> TSurfaceResult:
        """The first surface."""
        return t_surface(
            volume, self.seeds, shrink=self.shrink, band=self.band, cell=self.cell, smoothness=self.smoothness
        )


# By the volume's name in `engine.data.volumes.CREDITS`.
EXAMPLES = {
    "mni_brain": Example(((70, 120, 100),), (0.82, 1.0), 3.3, wider_band=(0.64, 1.0)),
    "vessel_phantom": Example((VESSEL_ROOT,), (0.54, 1.0), 1.0, smoothness=0.2),
    "holed_object": Example((), (0.54, 1.0), 1.5, smoothness=0.2, shrink=True),
    "vessel_ct": Example(((49, 81, 9),), (0.3, 1.0), 1.5, smoothness=0.05),
}
