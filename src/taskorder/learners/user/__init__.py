"""A user's class or a scikit-learn estimator, as a learner."""
