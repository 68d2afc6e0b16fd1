"""3D morphable faces (Blanz and Vetter, 1999 and 2003)."""
