"""Texts and images as rows of numbers."""
