"""Choosing and setting up a source."""
