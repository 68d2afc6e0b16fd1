"""Turning geometry and light into pictures."""
