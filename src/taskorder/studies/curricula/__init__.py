"""Curricula over examples: `snakemake curriculum`."""
