"""A result folder, as DataFrames."""

import json
import os
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Any

from taskorder.core.errors import TaskOrderError
from taskorder.store.formats import check_format
from taskorder.store.migrations import present_frames, present_provenance

if TYPE_CHECKING:
    import pandas as pd


@dataclass(frozen=True)
class Results:
    """docs/reference/results.md lists each frame's columns. A frame that the folder does not have is empty."""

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
    standings: "pd.DataFrame"
    matrices: "pd.DataFrame"
    landscape: "pd.DataFrame"
    served: "pd.DataFrame"
    verdicts: list[dict[str, Any]]
    """An entry for each data set and learner. A folder of format 1 or 2 has none."""


_SAVINGS = " ".join(f"{m} {m}_low {m}_high {m}_sd" for m in ("average", "final", "share", "final_share"))
_TRANSFER = {
    "summary": f"orderer {_SAVINGS} levels_missed splits_left_out resamples_left_out first_performance "
    "last_performance single_task difference difference_low difference_high backward_transfer backward_transfer_low "
    "backward_transfer_high verdict splits note repeats learner metric k ridge mu lam pooled partly_pooled cell "
    "enough role labels gain_on_other_rows gain_on_other_rows_low gain_on_other_rows_high",
    "curves": "orderer learner split step performance single_task zero_codes backward_transfer pooled "
    "partly_pooled labels other_rows",
    "bands": "orderer step performance low high learner",
    "levels": "orderer fraction level saving share missed low high learner",
    "comparisons": "orderer rival difference low high verdict learner",
    "picks": "task place first runs orderer learner",
    "spread": "split order performance deviation learner early",
    "grid": "orderer k ridge mu lam performance average learner cell",
    "timing": "orderer purpose jobs runs seconds start_up learner checks",
    "standings": "learner rival difference low high verdict",
    "served": "learner line split task performance chance",
}
_RETENTION = {
    "summary": "learner orderer retained gain gain_low gain_high forgetting backward_transfer forward_transfer "
    "trainings joint verdict role splits repeats metric cell labels aopd mopd nearest_mean joint_ridge random_ridge "
    "strategy",
    "matrices": "learner orderer split repeat order matrix retained forgetting backward_transfer forward_transfer "
    "trainings labels other_rows",
    "landscape": "learner split repeat order retained forgetting backward_transfer forward_transfer",
    "comparisons": "learner orderer rival difference low high verdict",
    "standings": "orderer learner rival difference low high verdict",
    "grid": "learner orderer cell performance",
    "timing": "learner orderer purpose jobs runs seconds start_up checks",
    "served": "learner split task performance chance line",
}
COLUMNS = {
    protocol: {frame: ["dataset", *names.split()] for frame, names in frames.items()}
    for protocol, frames in (("transfer", _TRANSFER), ("retention", _RETENTION))
}
"""Those of each protocol's frames. A new column goes last, so that none moves."""
FRAMES = list(_TRANSFER | _RETENTION)
SAMPLE, VERDICTS = "sample.parquet", "verdicts.json"
CURRICULUM_FRAMES = ["summary", "runs", "intrinsic"]


def load_results(folder: str | os.PathLike[str]) -> Results:
    """Open a result folder of this release or any earlier one.

    Args:
        folder: Its path, such as "results/quick".

    Returns:
        Its frames as DataFrames, with its `provenance` and its `verdicts`.

    Example:
        >>> summary = load_results("published/paper").summary
        >>> {"dataset", "orderer", "average"} <= set(summary.columns)
        True
    """
    import pandas as pd

    from taskorder.store.parquet import read_table

    provenance = read_provenance(Path(folder))
    stored = {name: read_table(Path(folder, f"{name}.parquet"))[0].to_pandas() for name in provenance["frames"]}
    frames = {name: pd.DataFrame() for name in FRAMES + CURRICULUM_FRAMES} | present_frames(stored, provenance)
    return Results(**frames, provenance=provenance, verdicts=_verdicts(Path(folder)) if "served" in stored else [])


def _verdicts(folder: Path) -> list[dict[str, Any]]:
    try:
        return json.loads((folder / VERDICTS).read_bytes())
    except (OSError, ValueError):
        raise TaskOrderError(f"{folder} is not a finished result folder: {VERDICTS} is missing or damaged.") from None


def read_provenance(folder: Path) -> dict[str, Any]:
    path = folder / "provenance.json"
    try:
        provenance = json.loads(path.read_bytes())
    except (OSError, ValueError):
        provenance = None
    if not (isinstance(provenance, dict) and {"format", "frames"} <= provenance.keys()):
        raise TaskOrderError(f"{folder} is not a finished result folder: {path.name} is missing or damaged.")
    check_format(path, provenance)
    return present_provenance(provenance)


def case_title(provenance: dict[str, Any], dataset: str, learner: str) -> str:
    """The learner is named only where there are several."""
    title = provenance["titles"][dataset]
    return f"{title}, {learner}" if len(provenance["config"]["learners"]) > 1 else title


def notice_on(title: str, text: str) -> str:
    """Return a notice on a case or a data set, as the provenance holds it."""
    return f"{title}: {text}"
