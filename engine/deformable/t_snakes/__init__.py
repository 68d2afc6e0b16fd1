"""Snakes that split and merge on a grid of triangles."""
