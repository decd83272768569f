"""Orderers that propose a whole order, one file to each, and the searches that they use."""
