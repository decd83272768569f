"""The Snakemake command that runs the shipped workflow."""

import os
import sys
from pathlib import Path

from taskorder.pipeline.plan.config import ROOT

PROFILES = ROOT / "profiles"


def snakemake(arguments: list[str], own_profile: bool = True) -> list[str]:
    """All cores unless told otherwise. `--profile slurm` and `--profile generic` mean the shipped profiles.

    With `own_profile`, a default profile in the working folder takes the place of ours.
    """
    words = [part for word in arguments for part in (word.split("=", 1) if word.startswith("--profile=") else [word])]
    for i, word in enumerate(words[1:], 1):
        if words[i - 1] == "--profile" and (PROFILES / word).is_dir() and not _is_profile(Path(word)):
            words[i] = str(PROFILES / word)
    defaults = [f"--snakefile={ROOT / 'Snakefile'}"]
    if not (own_profile and any(_is_profile(Path(folder)) for folder in ("default", "profiles/default"))):
        defaults.append(f"--workflow-profile={PROFILES / 'default'}")  # or any folder named default would be taken
    told = any(word.startswith(("-c", "-j", "--cores", "--jobs", "--profile")) for word in words)
    if not told and not os.environ.get("SNAKEMAKE_PROFILE"):
        defaults.append("--cores=all")
    return [sys.executable, "-m", "snakemake", *defaults, *words]


def _is_profile(path: Path) -> bool:
    return path.is_file() or any(file for stem in ("config", "profile") for file in path.glob(f"{stem}*.yaml"))
