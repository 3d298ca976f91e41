"""The logic behind the Live workspace, from the live loop to the error analysis. It has no Qt."""
