"""Tensor algebra: decompositions and projections."""
