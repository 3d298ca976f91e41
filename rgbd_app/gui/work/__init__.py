"""Work off the Qt thread."""
