"""What the workspaces share."""
