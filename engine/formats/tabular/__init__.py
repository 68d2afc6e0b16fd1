"""Tables of text: points and landmarks."""
