"""Finding, aligning, judging and describing a face."""
