"""Deformable surfaces in three dimensions."""
