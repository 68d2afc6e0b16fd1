"""Deformable models: curves, surfaces and bodies that move under forces."""
