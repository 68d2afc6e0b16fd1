"""Plain operations on pictures."""
