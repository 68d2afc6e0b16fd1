"""The left ventricle in short-axis cine MRI: its outlines and its surface."""
