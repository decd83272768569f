"""Scenarios and the one simulation loop."""
