"""Plain operations on points, curves and meshes."""
