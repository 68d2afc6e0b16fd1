"""Elastic curves, surfaces and solids, after Terzopoulos, Platt, Barr and Fleischer (1987)."""
