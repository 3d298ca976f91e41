"""A model: what it holds, its file, its training and its thresholds."""
