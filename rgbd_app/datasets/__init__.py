"""One reader per folder layout, each giving labelled samples."""
