import numpy as np

import engine
from engine.data.pictures import u_shape, u_shape_mask
from engine.deformable.contours import mask_of
from engine.metrics import dice


def test_gradient_vector_flow_reaches_through_noise_into_a_concavity():
    angles, truth = np.linspace(0, 2 * np.pi, 100, endpoint=False), u_shape_mask()
    start = 191.5 + 165 * np.column_stack([np.cos(angles), np.sin(angles)])
    plain, flowing = (
        engine.snake(u_shape().frames[0], start, gradient_vector_flow=flow, coarse_to_fine=False)
        for flow in (False, True)
    )
    assert dice(mask_of([plain.points], truth.shape), truth) < 0.92
    assert dice(mask_of([flowing.points], truth.shape), truth) > 0.99
