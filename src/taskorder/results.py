"""A result folder, as DataFrames."""

import json
import os
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Any

from taskorder.errors import TaskOrderError
from taskorder.files import check_format

if TYPE_CHECKING:
    import pandas as pd


@dataclass(frozen=True)
class Results:
    """docs/results.md lists each frame's columns. A frame that the folder does not have is empty."""

    summary: "pd.DataFrame"
    curves: "pd.DataFrame"
    bands: "pd.DataFrame"
    levels: "pd.DataFrame"
    comparisons: "pd.DataFrame"
    picks: "pd.DataFrame"
    spread: "pd.DataFrame"
    grid: "pd.DataFrame"
    timing: "pd.DataFrame"
    runs: "pd.DataFrame"
    intrinsic: "pd.DataFrame"
    provenance: dict[str, Any]


FRAMES = ["summary", "curves", "bands", "levels", "comparisons", "picks", "spread", "grid", "timing"]
CURRICULUM_FRAMES = ["summary", "runs", "intrinsic"]


def load_results(folder: str | os.PathLike[str]) -> Results:
    """Open a result folder, such as "results/quick", of this release or any earlier one."""
    import pandas as pd

    from taskorder.parquet import read_table

    provenance = read_provenance(Path(folder))
    frames = {name: pd.DataFrame() for name in FRAMES + CURRICULUM_FRAMES}
    frames |= {name: read_table(Path(folder, f"{name}.parquet"))[0].to_pandas() for name in provenance["frames"]}
    return Results(**frames, provenance=provenance)


def read_provenance(folder: Path) -> dict[str, Any]:
    path = folder / "provenance.json"
    try:
        provenance = json.loads(path.read_bytes())
    except (OSError, ValueError):
        provenance = None
    if not (isinstance(provenance, dict) and {"format", "frames"} <= provenance.keys()):
        raise TaskOrderError(f"{folder} is not a finished result folder: {path.name} is missing or damaged.")
    check_format(path, provenance)
    return provenance
