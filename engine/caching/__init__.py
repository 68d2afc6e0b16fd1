"""Compiled kernels and generated arrays, kept on disk."""
