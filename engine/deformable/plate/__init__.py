"""The thin-plate spline under tension, with creases and jumps, solved by multigrid."""
