"""Models of shape."""
