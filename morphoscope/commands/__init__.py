"""The `morphoscope` command."""
