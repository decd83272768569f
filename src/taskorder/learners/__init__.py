"""Learners: what one is, a user's own, and the built-in ones."""
