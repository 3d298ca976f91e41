"""Pictures of what a model has learnt, drawn from faces at hand."""
