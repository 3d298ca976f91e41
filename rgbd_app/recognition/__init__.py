"""Naming the faces of a frame, and following them through a video."""
