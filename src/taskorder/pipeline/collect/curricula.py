"""From the shards of `snakemake curriculum` to its result folder and page."""

from collections.abc import Iterable
from pathlib import Path
from typing import Any

import pandas as pd

from taskorder.analysis.curricula import against_controls, over_seeds
from taskorder.core.errors import TaskOrderError
from taskorder.data.catalog import CATALOG
from taskorder.report.curricula import write_report
from taskorder.store.folder import write_folder
from taskorder.store.shards import Shard


def gather(folder: Path, config: dict[str, Any], curricula: Iterable[list[Shard]]) -> None:
    runs: list[pd.DataFrame] = []
    intrinsic: list[pd.DataFrame] = []
    datasets, code = {}, {}
    for shards in curricula:
        group = shards[0].about["series"]
        name, code = group["dataset"], group["code"]
        frame = pd.concat([shard.table.to_pandas() for shard in shards]).assign(dataset=name)
        frame = frame.drop_duplicates(frame.columns.difference(["score", "value"]))  # blocks may overlap
        frame = frame[frame.seed < config["splits"]].sort_values("seed", kind="stable")
        (runs if group["curriculum"] else intrinsic).append(frame)
        title = CATALOG[name].title if name in CATALOG else {"digits": "Digits"}.get(name, name)
        datasets[name] = {"title": title, "metric": shards[0].about["metric"], "data_hash": group["data_hash"]}
    if not datasets:
        raise TaskOrderError(
            "None of curriculum.datasets is available. List them under 'datasets' too, or add 'digits'."
        )
    scores = pd.concat(runs)
    frames = {"summary": against_controls(scores), "runs": scores, "intrinsic": over_seeds(pd.concat(intrinsic))}
    missing = [name for name in config["curriculum"]["datasets"] if name not in datasets]
    write_folder(folder, frames, {"config": config, "code": code, "datasets": datasets, "missing": missing})
    write_report(folder)
