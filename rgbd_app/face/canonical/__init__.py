"""The canonical face: a capture with its light taken out."""
