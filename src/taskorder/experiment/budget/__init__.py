"""Orders for a learner whose trainings are dear: few runs, under a hard cap."""
