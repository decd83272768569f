"""The orderer contract, the registry, and one file to an orderer."""

BASELINE = "random"
"""The orderer that always runs, and that all others are measured against."""
