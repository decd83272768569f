"""From shards to the frames and the provenance of a result folder."""

from collections import defaultdict
from dataclasses import asdict
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from taskorder.analysis import orders
from taskorder.analysis.choice import best_cell
from taskorder.analysis.savings import savings
from taskorder.analysis.summary import margins, summarise
from taskorder.arrays import Floats
from taskorder.ella.cell import Cell
from taskorder.errors import TaskOrderError
from taskorder.files import Damaged
from taskorder.pipeline.datasets import Dataset
from taskorder.pipeline.folder import write_folder
from taskorder.pipeline.plan import Plan
from taskorder.pipeline.series import Series
from taskorder.pipeline.shards import Runs, read_series
from taskorder.results import FRAMES, load_results

SPANS_ALL = (
    "With k = {k}, any basis spans all of a task's weights, so order can hardly matter, and these savings may "
    "compare noise. To study order, give a smaller k."
)
_MAY_BE_EMPTY = {
    "spread": ["dataset", "split", "order", "performance", "deviation"],
    "grid": ["dataset", "orderer", "k", "ridge", "mu", "lam", "performance", "average"],
}


def read(plan: Plan, series: Series) -> Runs:
    return read_series(series, plan.shard_files([series]), *plan.counts(series))


def preferred_cell(plan: Plan, dataset: str) -> Cell:
    """The cell that the sweep, as it stands now, prefers."""
    swept = [read(plan, series) for series in plan.tuning_series(dataset)]
    return best_cell(pair for runs in swept for pair in zip(runs.cells, runs.curves, strict=True))


def gather(plan: Plan) -> None:
    parts: dict[str, list[pd.DataFrame]] = defaultdict(list)
    provenance = _provenance(plan)
    damaged = []
    for dataset in plan.datasets:
        try:
            for name, frame in _dataset_frames(plan, dataset, provenance).items():
                parts[name].append(frame.assign(dataset=dataset.name).set_index("dataset").reset_index())
        except Damaged as error:
            damaged += error.paths
    if damaged:
        raise Damaged(damaged)
    frames = {name: pd.DataFrame(columns=columns) for name, columns in _MAY_BE_EMPTY.items()}
    frames |= {name: pd.concat(each, ignore_index=True) for name, each in parts.items()}
    sound = frames["summary"].dataset.map(lambda name: not provenance["datasets"][name]["caution"])
    provenance["margins"] = {measure: margins(frames["summary"][sound], measure) for measure in ("average", "final")}
    write_folder(plan.output, {name: frames[name] for name in FRAMES}, provenance)


def _provenance(plan: Plan) -> dict[str, Any]:
    orderers = {series.orderer: series.orderer_hash for series in [*plan.series.values(), *plan.borrowed]}
    return {
        "config": plan.config,
        "simulated_with": [],
        "code": {"simulation": plan.simulation_hash, "orderers": orderers},
        "titles": {entry["name"]: Dataset(entry).title for entry in plan.config["datasets"]},
        "missing": plan.missing,
        "datasets": {},
        "notices": [],
    }


def _dataset_frames(plan: Plan, dataset: Dataset, provenance: dict[str, Any]) -> dict[str, pd.DataFrame]:
    """One data set's rows of every frame. Its entry in the provenance is filled in on the way."""
    parts: dict[str, list[pd.DataFrame]] = defaultdict(list)
    about: dict[str, Any] = {}
    swept: dict[tuple[str, Cell], Floats] = {}
    damaged = []
    if borrowed := [series.orderer for series in plan.borrowed if series.dataset == dataset.name]:
        about |= _borrow(Path(plan.config["baseline"]), dataset.name, borrowed, parts)
    for series in (series for series in plan.series.values() if series.dataset == dataset.name):
        try:
            runs = read(plan, series)
        except Damaged as error:
            damaged += error.paths
            continue
        parts["timing"].append(_timing(runs))
        for shard in runs.about:
            if shard["versions"] not in provenance["simulated_with"]:
                provenance["simulated_with"].append(shard["versions"])
        if series.purpose == "tuning":
            swept |= {
                (series.orderer, c): curves.mean(axis=(0, 1)) for c, curves in zip(runs.cells, runs.curves, strict=True)
            }
        elif series.purpose == "spread":
            parts["spread"].append(orders.spread(runs.curves[0]))
            about["spread"] = float(np.sqrt(parts["spread"][0].groupby("split").performance.var().mean()))
        else:
            about |= _describe(runs)
            parts["curves"].append(_curves(runs))
            first_round = runs.orders.reshape(-1, runs.orders.shape[-1])[:, : about["pool"]]
            parts["picks"].append(orders.picks(first_round, runs.about[0]["tasks"]).assign(orderer=series.orderer))
    if damaged:
        raise Damaged(damaged)

    frames = {name: pd.concat(each, ignore_index=True) for name, each in parts.items()}
    place = {orderer: i for i, orderer in enumerate(plan.config["orderers"])}
    frames["curves"] = frames["curves"].sort_values("orderer", key=lambda names: names.map(place), kind="stable")
    frames |= summarise(frames["curves"])
    if swept:
        frames["grid"] = _grid(swept)

    finals = [s for s in (*plan.series.values(), *plan.borrowed) if (s.dataset, s.purpose) == (dataset.name, "final")]
    (cell,), (_, repeats) = finals[0].settled_cells(), plan.counts(finals[0])
    frames["summary"] = frames["summary"].assign(
        repeats=repeats, learner="ella", metric=about["metric"], **asdict(cell)
    )
    provenance["datasets"][dataset.name] = about | {
        "sha256": dataset.sha256,
        "data_hash": dataset.key,
        "scaled": finals[0].scenario.scale,
        "cell": asdict(cell),
        "tuned": dataset.name in plan.choices,
        "runs": {series.orderer: plan.runs_hash(series) for series in finals},
        "from_baseline": borrowed,
        "caution": "",
    }
    if cell.k > dataset.shape.features and not frames["summary"].note.iloc[0]:
        provenance["datasets"][dataset.name]["caution"] = SPANS_ALL.format(k=cell.k)
    notices = [note for note in frames["summary"].note.unique() if note]
    notices += filter(None, [provenance["datasets"][dataset.name]["caution"]])
    if dataset.name in plan.choices and (preferred := preferred_cell(plan, dataset.name)) != cell:
        notices.append(f"The sweep now prefers {preferred}. The chosen cell stands: raise tuning.attempt to move it.")
    if about["unscored"]:
        notices.append(
            f"{about['unscored']} tasks have no test score (one class, or one row), and are left out of means."
        )
    provenance["notices"] += [f"{dataset.title}: {notice}" for notice in notices]
    return frames


def _borrow(folder: Path, dataset: str, orderers: list[str], parts: dict[str, list[pd.DataFrame]]) -> dict[str, Any]:
    try:
        baseline = load_results(folder)
    except Damaged as error:  # not ours to remove
        raise TaskOrderError(f"{error} Restore the baseline, or run without it.") from None
    for name in ("curves", "picks"):
        frame = getattr(baseline, name)
        parts[name].append(frame[(frame.dataset == dataset) & frame.orderer.isin(orderers)].drop(columns="dataset"))
    timing = baseline.timing
    parts["timing"].append(
        timing[(timing.dataset == dataset) & timing.orderer.isin(orderers) & (timing.purpose == "final")]
    )
    return baseline.provenance["datasets"][dataset]


def _describe(runs: Runs) -> dict[str, Any]:
    shard = runs.about[0]
    return {
        "tasks": len(shard["tasks"]),
        "pool": runs.series.scenario.pool_size(len(shard["tasks"])),
        "metric": "AUC" if shard["loss"] == "logistic" else "minus RMSE",
        "unscored": int(runs.scalars["unscored"].max()),
        "notes": shard["notes"],
    }


def _curves(runs: Runs) -> pd.DataFrame:
    """Each split's mean over its repeats."""
    means = runs.curves[0].mean(axis=1)
    split, step = np.indices(means.shape).reshape(2, -1)
    columns = {"orderer": runs.series.orderer, "learner": "ella", "split": split, "step": step + 1}
    scalars = {
        name: pd.DataFrame(runs.scalars[name][0]).mean(axis=1).to_numpy()[split]
        for name in ("single_task", "zero_codes", "backward_transfer")
    }
    return pd.DataFrame(columns | {"performance": means.ravel()} | scalars)


def _timing(runs: Runs) -> pd.DataFrame:
    totals = {key: [sum(shard[key] for shard in runs.about)] for key in ("runs", "seconds", "start_up")}
    return pd.DataFrame(
        {"orderer": runs.series.orderer, "purpose": runs.series.purpose, "jobs": len(runs.about)} | totals
    )


def _grid(swept: dict[tuple[str, Cell], Floats]) -> pd.DataFrame:
    rows = []
    for (orderer, cell), curve in swept.items():
        saving = savings(swept.get(("random", cell), curve * np.nan), curve).saving.mean()
        rows.append({"orderer": orderer} | asdict(cell) | {"performance": curve.mean(), "average": saving})
    return pd.DataFrame(rows)
