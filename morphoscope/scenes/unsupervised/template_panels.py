"""Pictures of a learned template, of its parts, and of the photos with what was recovered in them."""

import numpy as np

from engine.alignment.sketches.hierarchy import PARTS, Hierarchy
from engine.alignment.sketches.learning import aligned
from engine.alignment.sketches.model import LearnedTemplates, strengths
from engine.arrays import Array
from engine.pixels import to_bytes, to_float
from morphoscope.stage.panels import Colour, Diagram, Dots, Lines, Mark
from morphoscope.widgets.charts import strokes
from morphoscope.widgets.mosaic import Mosaic

PART_COLOURS: tuple[Colour, ...] = ("bright", "warm", "cool", "fourth")
OVERLAYS = {
    "contours": "Recovered contours",
    "masks": "Segmentation",
    "aligned": "Warped onto the template",
    "maps": "Edges and ridges",
    "plain": "As given",
}
_INKS = np.array([[1.0, 0.9, 0.7], [0.15, 0.55, 1.0]], np.float32)  # edges, ridges
_LEVELS = ("object", "parts", "contours", "tokens")
_STRIP = 1100  # pixels


def inked(edges_and_ridges: Array) -> Array:
    """Edges in cream and ridges in blue; the usual level is black, and the strongest line full."""
    lines = np.maximum(edges_and_ridges - np.median(edges_and_ridges, axis=(1, 2), keepdims=True), 0)
    return to_bytes(np.moveaxis(lines / max(lines.max(), 1e-6), 0, -1) @ _INKS * np.float32(1.1) + 0.05)


def part_lines(hierarchy: Hierarchy, tokens: Array, width: float) -> list[Mark]:
    """(..., tokens, 2, 2) in the colours of their parts."""
    parts = hierarchy.part_of[hierarchy.contour_of]
    lifted = np.concatenate([tokens, np.full_like(tokens[..., :1, :], np.nan)], axis=-2)
    return [
        Lines(lifted[..., parts == part, :, :].reshape(-1, 2), colour, width)
        for part, colour in enumerate(PART_COLOURS)
    ]


def strip_length(model: LearnedTemplates) -> int:
    return int(min(_STRIP // model.pictures.shape[2], len(model.pictures)))


def strip(model: LearnedTemplates, first: int, overlay: str, step: int) -> tuple[Mosaic, list[Mark]]:
    """A row of the pictures from `first` on."""
    shown = slice(first, first + strip_length(model))
    tiles, weights = to_float(model.pictures[shown]), model.history.weights[step][shown]
    if overlay == "aligned":
        tiles = aligned(tiles, weights)
    elif overlay == "maps":
        tiles = np.array([inked(strengths(maps)) for maps in model.maps[shown]])
    elif overlay == "masks":
        tiles = np.where(model.masks[shown][..., None], tiles, 0.85 + 0.15 * tiles)
    elif overlay == "contours":
        tiles = tiles * 0.6
    mosaic = Mosaic.of(list(tiles), len(tiles))
    marks: list[Mark] = []
    if overlay == "contours":
        corners = np.arange(len(tiles))[:, None, None, None] * np.array(
            [mosaic.image.shape[1] / len(tiles), 0]
        )
        for view, template in enumerate(model.templates):
            own = model.history.labels[step][shown] == view
            if own.any():
                marks += part_lines(template.hierarchy, template.tokens(weights[own]) + corners[own], 2)
    return mosaic, marks


def tree_diagram(hierarchy: Hierarchy) -> Diagram:
    """The hierarchy from the top down, each node above the middle of its tokens."""
    parts = hierarchy.part_of[hierarchy.contour_of]
    counts = [1, PARTS, len(hierarchy.part_of), len(parts)]
    ranks = np.argsort(np.argsort(parts, kind="stable"))
    across = hierarchy.nodes(np.broadcast_to(ranks[:, None, None], (len(ranks), 2, 2)))[:, 0] / len(ranks)
    nodes = np.column_stack([across, np.repeat(np.arange(len(counts)) * 0.2, counts)])
    owners = np.concatenate([[-1], np.arange(PARTS), hierarchy.part_of, parts])
    branches = np.stack([nodes[hierarchy.parents], nodes[1:]], axis=1)
    return Diagram(
        key="tree",
        title="Its hierarchy",
        caption=f"1 object, {PARTS} parts, {counts[2]} contours, {counts[3]} tokens",
        x_range=(-0.03, 1.01),
        y_range=(0.65, -0.05),
        y_ticks=[(0.2 * depth, name) for depth, name in enumerate(_LEVELS)],
        marks=[
            Lines(strokes(list(branches)), "muted", 1),
            Dots(nodes[:1], "ink", 10),
            *(Dots(nodes[owners == part], colour, 6) for part, colour in enumerate(PART_COLOURS)),
        ],
    )
