"""Putting people into a gallery."""
