"""The enrolled people: their file, their captures, and the index that is searched."""
