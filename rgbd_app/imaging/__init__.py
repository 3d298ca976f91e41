"""Frames, image files, cameras, registration, normals and relighting. None of it knows faces."""
