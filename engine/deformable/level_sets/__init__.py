"""Contours as the zeros of a function."""
