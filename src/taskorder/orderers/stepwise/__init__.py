"""Orderers that score the waiting tasks, one file to each."""
