"""The People workspace: who is enrolled, and changing that."""
