"""Making a face model from scans or files."""
