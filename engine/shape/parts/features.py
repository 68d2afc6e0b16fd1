"""Histograms of oriented gradients (Felzenszwalb et al. 2010, section 6), and filters run over them."""

import numpy as np

from engine.arrays import Array
from engine.jit import kernel

CELL = 4  # pixels
WINDOW = 6  # cells across a part's filter
ORIENTATIONS = 9
CHANNELS = 32  # 18 signed orientations, 9 unsigned, 4 energies, and a constant that carries a filter's bias

_ANGLES = np.arange(ORIENTATIONS) * np.pi / ORIENTATIONS
_DIRECTIONS = np.array([np.cos(_ANGLES), np.sin(_ANGLES)], np.float32)
_FLAT = 0.01  # the squared gradient of a block below which it is not stretched: noise is no structure
_CLIP = 0.2


def gradient_histograms(grey: Array) -> Array:
    """(h // CELL + WINDOW, w // CELL + WINDOW, CHANNELS) float32, with half a window of blank cells around."""
    return _normalised(_histograms(np.ascontiguousarray(grey, np.float32), _DIRECTIONS))


def to_pixels(cells: Array) -> Array:
    """The centres of the windows at these positions of a score map."""
    return cells * CELL - 0.5


def to_cells(pixels: Array) -> Array:
    return (pixels + 0.5) / CELL


def filter_scores(features: Array, filters: Array) -> Array:
    """(parts, rows, columns): each (WINDOW, WINDOW, CHANNELS) filter's product with every window."""
    rows = np.array(filters, np.float32).reshape(len(filters), WINDOW, -1)
    return _correlate(features.reshape(len(features), -1), rows)


@kernel
def _histograms(grey: Array, directions: Array) -> Array:
    """Each gradient votes for its nearest direction in the four nearest cells. One spare cell lies around."""
    rows, columns = grey.shape[0] // CELL, grey.shape[1] // CELL
    votes = np.zeros((rows + 2, columns + 2, 2 * ORIENTATIONS), np.float32)
    for y in range(1, rows * CELL - 1):
        row, down = (y + CELL // 2) // CELL, ((y + CELL // 2) % CELL + 0.5) / CELL
        for x in range(1, columns * CELL - 1):
            dx, dy = grey[y, x + 1] - grey[y, x - 1], grey[y + 1, x] - grey[y - 1, x]
            strongest, nearest = np.float32(0), 0
            for index in range(ORIENTATIONS):
                along = dx * directions[0, index] + dy * directions[1, index]
                candidate = index + ORIENTATIONS * (along < 0)
                nearest = candidate if abs(along) > strongest else nearest
                strongest = max(strongest, abs(along))
            column, right = (x + CELL // 2) // CELL, ((x + CELL // 2) % CELL + 0.5) / CELL
            votes[row, column, nearest] += strongest * (1 - down) * (1 - right)
            votes[row, column + 1, nearest] += strongest * (1 - down) * right
            votes[row + 1, column, nearest] += strongest * down * (1 - right)
            votes[row + 1, column + 1, nearest] += strongest * down * right
    return votes


@kernel
def _normalised(votes: Array) -> Array:
    """Each cell is divided by the energy of each of the four blocks it lies in, clipped, and summed."""
    rows, columns = votes.shape[0] - 2, votes.shape[1] - 2
    energy = np.zeros((rows + 2, columns + 2), np.float32)
    for y in range(rows + 2):
        for x in range(columns + 2):
            for index in range(ORIENTATIONS):
                energy[y, x] += (votes[y, x, index] + votes[y, x, index + ORIENTATIONS]) ** 2
    features = np.zeros((rows + WINDOW, columns + WINDOW, CHANNELS), np.float32)
    clip = np.float32(_CLIP)
    for y in range(rows):
        for x in range(columns):
            cell, own = features[y + WINDOW // 2, x + WINDOW // 2], votes[y + 1, x + 1]
            for block in range(4):
                top, left = y + block // 2, x + block % 2
                total = energy[top, left] + energy[top, left + 1]
                total += energy[top + 1, left] + energy[top + 1, left + 1]
                gain, texture = np.float32(1 / np.sqrt(total + _FLAT)), np.float32(0)
                for index in range(2 * ORIENTATIONS):
                    signed = min(own[index] * gain, clip)
                    cell[index] += signed * np.float32(0.5)
                    texture += signed
                for index in range(ORIENTATIONS):
                    unsigned = min((own[index] + own[index + ORIENTATIONS]) * gain, clip)
                    cell[2 * ORIENTATIONS + index] += unsigned * np.float32(0.5)
                cell[3 * ORIENTATIONS + block] = texture / np.sqrt(2 * ORIENTATIONS)
    for y in range(rows + WINDOW):
        for x in range(columns + WINDOW):
            features[y, x, CHANNELS - 1] = 1
    return features


@kernel
def _correlate(features: Array, filters: Array) -> Array:
    rows, columns = features.shape[0] - WINDOW + 1, features.shape[1] // CHANNELS - WINDOW + 1
    scores = np.empty((len(filters), rows, columns), np.float32)
    for y in range(rows):
        for part in range(len(filters)):
            for x in range(columns):
                total, start = np.float32(0), np.uint64(x * CHANNELS)  # unsigned, so that it vectorises
                for row in range(WINDOW):
                    for index in range(WINDOW * CHANNELS):
                        total += filters[part, row, index] * features[y + row, start + np.uint64(index)]
                scores[part, y, x] = total
    return scores
