"""A folder to a learner. Its __init__.py defines `Learner`, and its model.py what a user holds."""
