"""A user's own training script in the workflow: each training is a job, and each state a checkpoint's folder."""
