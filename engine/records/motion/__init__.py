"""Skeletons, their motions, and sets of cycles."""
