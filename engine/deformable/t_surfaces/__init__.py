"""Surfaces that split and merge on a grid of tetrahedra."""
