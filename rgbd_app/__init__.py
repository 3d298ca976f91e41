"""Capture, relight, enrol and recognise faces from colour and depth."""
