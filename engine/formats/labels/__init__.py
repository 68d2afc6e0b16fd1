"""Sorting photos and arrays by their factors."""
