"""A procedural human head. Centimetres; y is up and 0 at the eyes, z is forward and 0 at the ears."""
