"""Deformable templates of the eye and the mouth (Yuille, Hallinan and Cohen 1992)."""
