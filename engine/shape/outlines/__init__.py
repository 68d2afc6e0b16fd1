"""A 3D morphable model from outlines: Cashman and Fitzgibbon, "What shape are dolphins?" (2013)."""
