"""Folders without a manifest, understood from the words, numbers and times in their names."""
