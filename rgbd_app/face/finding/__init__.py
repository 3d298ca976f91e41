"""Finding faces in colour and in depth."""
