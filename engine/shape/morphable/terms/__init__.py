"""The terms of analysis by synthesis."""
