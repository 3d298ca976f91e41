"""Sparse coding, dictionary and metric learning, error rates. Knows only matrices."""
