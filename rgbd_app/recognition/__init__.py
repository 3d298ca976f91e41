"""The model, its training, the gallery, matching, tracking and enrolment."""
