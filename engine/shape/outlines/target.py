"""An outline as the energy sees it: evenly spaced samples with normals, about their centre."""

from dataclasses import dataclass, replace

import numpy as np

from engine.arrays import Array
from engine.geometry.polygons import resample, signed_area
from engine.geometry.procrustes import radius
from engine.records.outline_project import Outline

SAMPLES = 125
_DENSITY = 8  # points to a sample, from which its normal is taken


@dataclass(frozen=True, eq=False)
class Target:
    points: Array  # (SAMPLES, 2)
    normals: Array  # (SAMPLES, 3) outwards, in the image plane
    vertices: Array  # (k,)
    clicks: Array  # (k, 2)
    pins: dict[int, int]  # the samples at which a clicked vertex lies on the silhouette
    centre: Array  # pixels
    unit: float  # pixels; at first the outline's radius

    @classmethod
    def of(cls, outline: Outline) -> "Target":
        dense = resample(outline.points[:: 1 if signed_area(outline.points) > 0 else -1], SAMPLES * _DENSITY)
        centre, size = dense.mean(0), radius(dense)
        points, clicks = (dense[::_DENSITY] - centre) / size, (outline.clicks - centre) / size
        along = (np.roll(dense, -_DENSITY // 2, axis=0) - np.roll(dense, _DENSITY // 2, axis=0))[::_DENSITY]
        angles = np.arctan2(-along[:, 0], along[:, 1])
        normals = np.column_stack([np.cos(angles), np.sin(angles), np.zeros(SAMPLES)])
        pins = {
            int(np.linalg.norm(points - click, axis=1).argmin()): int(vertex)
            for vertex, click, pinned in zip(outline.vertices, clicks, outline.on_silhouette, strict=True)
            if pinned
        }
        return cls(points, normals, outline.vertices, clicks, pins, centre, size)

    def reduced(self, factor: float) -> "Target":
        return replace(
            self, points=self.points / factor, clicks=self.clicks / factor, unit=self.unit * factor
        )

    @property
    def tangents(self) -> Array:
        return np.column_stack([-self.normals[:, 1], self.normals[:, 0], self.normals[:, 2]])
