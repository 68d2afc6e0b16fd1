"""Stacks, videos and depth images."""
