"""The Live workspace: watch a source, see who is recognised, and enrol."""
