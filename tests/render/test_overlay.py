import numpy as np
import pytest

from engine.render.overlay import draw_lines


@pytest.mark.parametrize("width", [1, 2, 5])
def test_a_circle_takes_its_length_times_its_width_in_ink(width):
    angles = np.linspace(0, 2 * np.pi, 200)
    circle = 30 * np.column_stack([np.cos(angles), np.sin(angles)]) + (50.3, 40)
    ink = draw_lines(np.zeros((80, 100), np.float32), [circle], "#ff0000", width) / 255
    assert ink.sum(axis=(0, 1)) == pytest.approx([2 * np.pi * 30 * width, 0, 0], rel=0.02)
    y, x = np.indices((80, 100))
    outside = np.hypot(x - 50.3, y - 40) - 30
    for half in (x < 50, x > 50, y < 40, y > 40):
        assert abs(np.average(outside[half], weights=ink[half, 0])) < 0.1


def test_stray_points_and_the_original_are_safe():
    image = np.zeros((5, 6, 3), np.uint8)
    drawn = draw_lines(
        image, [[[-1e6, 2], [1e6, 2], [np.nan, 0]], [], [[1e30, 0], [2e30, 1]]], (0, 255, 0), 1
    )
    assert drawn[..., 1].tolist() == [[255 * (row == 2)] * 6 for row in range(5)]
    assert not image.any()
