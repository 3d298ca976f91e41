"""Live sensors: one file for each SDK, and the child process that runs them."""
