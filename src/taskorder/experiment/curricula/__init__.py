"""Curricula over examples, for `snakemake curriculum`."""
