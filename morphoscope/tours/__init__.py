"""Ordered views with captions, for talks."""
