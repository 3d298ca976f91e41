"""Studies: participants, their consent, and the takes recorded of them."""
