"""The active shape model."""
