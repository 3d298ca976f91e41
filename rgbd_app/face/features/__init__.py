"""Describing a found face in numbers, by a recipe."""
