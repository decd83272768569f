"""Learners: the contract, the adapter for a user's own, and a folder for each built-in one."""
