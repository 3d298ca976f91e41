"""The rules that make a manifest for a folder that has none. docs/folders.md states them."""
