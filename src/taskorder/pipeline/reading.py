"""From a series' shards to what a result folder keeps of it."""

from collections.abc import Iterable
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from taskorder.analysis import orders
from taskorder.analysis.choice import Tried, best_cell
from taskorder.analysis.evidence import over_repeats
from taskorder.analysis.landscape import chosen_by_other_seeds
from taskorder.analysis.matrices import MEASURES
from taskorder.arrays import Floats
from taskorder.cells import Cell
from taskorder.files import Damaged
from taskorder.orderers import BASELINE, YARDSTICKS
from taskorder.pipeline.benchmark import Case
from taskorder.pipeline.costs import Work
from taskorder.pipeline.series import Simulation
from taskorder.store.samples import Sample, sample_of
from taskorder.store.shards import Matrices, Runs, Shard, column, read_shards


@dataclass
class Digest:
    """It is small, so that only one series at a time is in memory whole."""

    about: dict[str, Any]
    """The first shard's metadata."""
    versions: list[dict[str, str]]
    frames: dict[str, pd.DataFrame] = field(default_factory=dict)
    tried: list[Tried] = field(default_factory=list)
    """Each cell's mean curve on each split."""
    unscored: int = 0
    retained: Floats | None = None
    """A landscape's, for each split, repeat and order."""
    sample: Sample = field(default_factory=list)


def read_all(wanted: Iterable[Work], files: list[Path]) -> dict[str, Digest]:
    """By folder. Raises Damaged with every shard that cannot be used."""
    digests, damaged = {}, []
    for work in wanted:
        cells = work.series.settled_cells() if isinstance(work.series, Simulation) else None
        try:
            shards = read_shards(work.series.among(files), work.series.identity, cells)
            digests[work.series.folder] = _digest(work, shards)
        except Damaged as error:
            damaged += error.paths
    if damaged:
        raise Damaged(damaged)
    return digests


def preferred_cell(case: Case, digests: dict[str, Digest]) -> Cell:
    """The cell that the sweep, as it stands now, prefers."""
    deciding = [digests[work.series.folder] for work in case.deciding]
    about, measure = deciding[0].about, case.benchmark.config["tuning"]["measure"]
    if about["unfit"]:  # its final runs will say so too
        return case.cells[0]
    tried = (each for digest in deciding for each in digest.tried)
    tasks = None if case.scenario.retention else len(about["tasks"])
    return best_cell(case.learner, tried, measure, tasks, about["features"]).cell


def _digest(work: Work, shards: list[Shard]) -> Digest:
    series, digest = work.series, Digest(shards[0].about, [shard.about["versions"] for shard in shards])
    if digest.about["unfit"]:
        return digest
    runs, orderer = Runs.of(shards, work.splits, work.repeats), getattr(series, "orderer", BASELINE)
    if series.purpose in ("final", "reference"):
        digest.sample = sample_of(shards, work.splits, work.repeats)
    digest.unscored = int(runs.scalars["unscored"].max())
    zero_codes = runs.scalars["zero_codes"].mean(axis=(1, 2))
    digest.tried = list(map(Tried, runs.cells, runs.curves.mean(axis=2), zero_codes))
    timing = {"orderer": orderer, "purpose": series.purpose, "jobs": len(shards)}
    timing["runs"] = sum(len(shard.table) for shard in shards)
    timing |= {key: sum(shard.about[key] for shard in shards) for key in ("seconds", "start_up", "checks")}
    digest.frames["timing"] = pd.DataFrame([timing])
    if series.purpose in ("final", "reference") and orderer == BASELINE:
        digest.frames["served"] = _served(shards, work, runs.cells)
    if series.purpose == "spread":
        digest.frames["spread"] = orders.spread(runs.curves[0])
    elif series.purpose == "landscape":
        _landscape(digest, Matrices.of(shards, work.splits, work.repeats))
    elif series.purpose == "final" and isinstance(series, Simulation) and series.scenario.retention:
        matrices = _matrices(Matrices.of(shards, work.splits, work.repeats))
        digest.frames["matrices"] = matrices.assign(orderer=orderer, other_rows=_other_rows(shards, work).ravel())
    elif series.purpose == "final" and isinstance(series, Simulation):
        names = _names(digest.about)
        first_round = runs.orders.reshape(-1, runs.orders.shape[-1])[:, : series.scenario.pool_size(len(names))]
        digest.frames["picks"] = orders.picks(first_round, names).assign(orderer=orderer)
        curves, other_rows = _curves(runs), over_repeats(_other_rows(shards, work))
        digest.frames["curves"] = curves.assign(orderer=orderer, other_rows=other_rows[curves.split])
    return digest


def _other_rows(shards: list[Shard], work: Work) -> Floats:
    """For each split and repeat."""
    return column(shards, "other_rows", work.splits, work.repeats)[0]


def _names(about: dict[str, Any]) -> list[str]:
    """Where classes are dealt, each split has other tasks."""
    return [f"task {number + 1}" for number in range(len(about["tasks"]))] if about["dealt"] else about["tasks"]


def _served(shards: list[Shard], work: Work, cells: list[Cell]) -> pd.DataFrame:
    """Each task's mean over the repeats that scored it."""
    served, chance = (column(shards, name, work.splits, work.repeats) for name in ("served", "chance"))
    frames, names = [], np.array(_names(shards[0].about), dtype=object)
    for cell, scores, by_chance in zip(cells, map(over_repeats, served), chance[:, :, 0], strict=True):
        split, task = scored = np.nonzero(~np.isnan(scores))
        line = cell["line"] if work.series.purpose == "reference" else ""
        values = {"performance": scores[scored], "chance": by_chance[scored]}
        frames.append(pd.DataFrame({"line": line, "split": split, "task": names[task]} | values))
    return pd.concat(frames)


def _curves(runs: Runs) -> pd.DataFrame:
    """Each split's mean over its repeats."""
    means = runs.curves[0].mean(axis=1)
    split, step = np.indices(means.shape).reshape(2, -1)
    scalars = {
        name: pd.DataFrame(runs.scalars[name][0]).mean(axis=1).to_numpy()[split]
        for name in ("zero_codes", "backward_transfer", "labels")
    }
    return pd.DataFrame({"split": split, "step": step + 1, "performance": means.ravel()} | scalars)


def _measures(runs: Matrices) -> pd.DataFrame:
    """A row for each run."""
    split, repeat, _ = np.indices(runs.trainings.shape).reshape(3, -1)
    columns = {"split": split, "repeat": repeat, "order": list(runs.names.reshape(len(split), -1))}
    return pd.DataFrame(columns | {name: measure(runs.scores).ravel() for name, measure in MEASURES.items()})


def _matrices(runs: Matrices) -> pd.DataFrame:
    matrices = [list(matrix) for matrix in runs.scores.reshape(-1, *runs.scores.shape[-2:])]
    return _measures(runs).assign(matrix=matrices, trainings=runs.trainings.ravel(), labels=runs.labels.ravel())


def _landscape(digest: Digest, runs: Matrices) -> None:
    """With several seeds, it also gives the runs of the two yardsticks."""
    digest.frames["landscape"], digest.retained = _measures(runs), MEASURES["retained"](runs.scores)
    if runs.scores.shape[1] > 1:
        split, repeat, _ = np.indices((*runs.scores.shape[:2], 1))
        found = []
        for name, sign in zip(YARDSTICKS, (1, -1), strict=True):
            at = split, repeat, chosen_by_other_seeds(sign * digest.retained)[..., None]
            chosen = Matrices(*(array[at] for array in vars(runs).values()))
            found.append(_matrices(chosen).assign(orderer=name, trainings=np.nan))
        digest.frames["matrices"] = pd.concat(found)
