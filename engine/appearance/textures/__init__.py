"""TensorTextures."""
