"""Timings and simulations. The docs say how to run each, and give its figures."""
