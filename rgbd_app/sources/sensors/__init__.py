"""Live sensors: a module for each SDK, and the child process in which an SDK runs."""
