"""Curricula: a scorer says how hard each item is, and a pacing how many are open. Items are tasks or examples."""

SCORERS = ("mahalanobis", "density", "noise", "entropy", "teacher", "self_paced", "self_taught")
STAGED = ("one_pass", "baby_steps")
WEIGHTINGS = ("hard", "linear", "logarithmic")
