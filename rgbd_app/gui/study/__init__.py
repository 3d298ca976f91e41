"""The Study workspace: it leads an operator through participants, sessions and conditions."""
