"""Models of how things look in images."""
