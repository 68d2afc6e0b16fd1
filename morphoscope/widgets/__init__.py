"""Panels that several scenes build."""
