"""The Models workspace: choosing, installing, training and evaluating."""
