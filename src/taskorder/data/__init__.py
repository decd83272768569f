"""Data sets: the catalog, downloads, file readers and splits."""
