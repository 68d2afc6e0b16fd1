"""Deformable templates learned from edge and ridge maps, with no landmarks (Kokkinos and Yuille)."""
