"""Eigenfaces and TensorFaces."""
