"""What the Snakemake rules plan and run."""
