"""What a learner is, and what the built-in ones share."""
