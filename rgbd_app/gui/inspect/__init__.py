"""The Inspect workspace: how a capture becomes its canonical face."""
