"""Figures, tables and pages. They draw finished numbers."""
