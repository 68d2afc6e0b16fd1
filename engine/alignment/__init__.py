"""Bringing images into correspondence."""
