"""The Snakemake command that runs the shipped workflow."""

import sys
from pathlib import Path

from taskorder.pipeline.config import ROOT


def snakemake(arguments: list[str]) -> list[str]:
    """All cores unless told otherwise. `--profile slurm` and `--profile generic` mean the shipped profiles."""
    for i, word in enumerate(arguments[1:], 1):
        if arguments[i - 1] == "--profile" and not Path(word).exists() and (ROOT / "profiles" / word).is_dir():
            arguments = [*arguments[:i], str(ROOT / "profiles" / word), *arguments[i + 1 :]]
    told = any(word.startswith(("-c", "-j", "--cores", "--jobs", "--profile")) for word in arguments)
    return [
        sys.executable,
        "-m",
        "snakemake",
        *["--cores=all"] * (not told),
        f"--snakefile={ROOT / 'Snakefile'}",
        *arguments,
    ]
