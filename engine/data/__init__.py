"""Built-in examples and the catalogue of downloads."""
