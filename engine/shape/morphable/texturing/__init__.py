"""Taking a face's texture from its photos."""
