"""The stages of drawing a BTF on a mesh."""
