"""What is reported from a cardiac study's volumes."""

from engine.arrays import Array


def ejection_fraction(volumes: Array) -> float:
    """The share of the largest volume that is gone at the smallest."""
    return float(1 - volumes.min() / volumes.max())
