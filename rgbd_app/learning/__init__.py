"""Sparse coding, dictionary learning, metric learning and error rates, on plain matrices."""
