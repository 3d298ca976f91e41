"""Frames, cameras, registration, normals and relighting. Knows nothing of faces."""
