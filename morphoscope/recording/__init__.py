"""Frames recorded over the values of a few controls, for a browser to look up: in a site, in one file, or ahead."""
