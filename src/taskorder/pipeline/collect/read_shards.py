"""From a run group's shards to what a result folder keeps of it."""

from collections.abc import Iterable
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from taskorder.analysis import orders
from taskorder.analysis.evidence import over_repeats
from taskorder.analysis.landscape import chosen_by_other_seeds, disparities, final_scores
from taskorder.analysis.matrices import MEASURES
from taskorder.core.arrays import Floats
from taskorder.core.files import Damaged
from taskorder.core.params import Params
from taskorder.experiment.choice import Tried, best_params
from taskorder.orderers import BEST_AND_WORST, RANDOM
from taskorder.pipeline.plan.benchmark import CasePlan
from taskorder.pipeline.plan.costs import Work
from taskorder.pipeline.plan.groups import Simulation
from taskorder.store.samples import Sample, sample_of
from taskorder.store.shards import Matrices, Runs, Shard, column, read_shards


@dataclass
class GroupResult:
    """It is small, so that only one run group at a time is in memory whole."""

    about: dict[str, Any]
    """The first shard's metadata."""
    versions: list[dict[str, str]]
    frames: dict[str, pd.DataFrame] = field(default_factory=dict)
    tried: list[Tried] = field(default_factory=list)
    """Each setting's mean curve on each split."""
    unscored: int = 0
    retained: Floats | None = None
    """A landscape's, for each split, repeat and order."""
    disparity: dict[str, dict[str, float]] = field(default_factory=dict)
    sample: Sample = field(default_factory=list)


def read_all(wanted: Iterable[Work], files: list[Path]) -> dict[str, GroupResult]:
    """By folder. Raises Damaged with every shard that cannot be used."""
    groups, damaged = {}, []
    for work in wanted:
        param_grid = work.group.settled_params() if isinstance(work.group, Simulation) else None
        try:
            shards = read_shards(work.group.among(files), work.group.identity, param_grid)
            groups[work.group.folder] = _read(work, shards)
        except Damaged as error:
            damaged += error.paths
    if damaged:
        raise Damaged(damaged)
    return groups


def preferred_params(case: CasePlan, groups: dict[str, GroupResult]) -> Params:
    """The setting that the sweep, as it stands now, prefers."""
    deciding = [groups[work.group.folder] for work in case.deciding]
    about, measure = deciding[0].about, case.benchmark.config["tuning"]["measure"]
    if about["unfit"]:  # its final runs will say so too
        return case.param_grid[0]
    tried = (each for found in deciding for each in found.tried)
    tasks = None if case.scenario.retention else len(about["tasks"])
    return best_params(case.learner, tried, measure, tasks, about["features"]).params


def _read(work: Work, shards: list[Shard]) -> GroupResult:
    group, found = work.group, GroupResult(shards[0].about, [shard.about["versions"] for shard in shards])
    if found.about["unfit"]:
        return found
    runs, orderer = Runs.of(shards, work.splits, work.repeats), getattr(group, "orderer", RANDOM)
    if group.purpose in ("final", "reference"):
        found.sample = sample_of(shards, work.splits, work.repeats)
    found.unscored = int(runs.scalars["unscored"].max())
    zero_codes = runs.scalars["zero_codes"].mean(axis=(1, 2))
    found.tried = list(map(Tried, runs.param_grid, runs.curves.mean(axis=2), zero_codes))
    timing = {"orderer": orderer, "purpose": group.purpose, "jobs": len(shards)}
    timing["runs"] = sum(len(shard.table) for shard in shards)
    timing |= {key: sum(shard.about[key] for shard in shards) for key in ("seconds", "start_up", "checks")}
    found.frames["timing"] = pd.DataFrame([timing])
    if group.purpose in ("final", "reference") and orderer == RANDOM:
        found.frames["served"] = _served(shards, work, runs.param_grid)
    if group.purpose == "spread":
        found.frames["spread"] = orders.spread(runs.curves[0])
    elif group.purpose == "landscape":
        _landscape(found, Matrices.of(shards, work.splits, work.repeats))
    elif group.purpose == "final" and isinstance(group, Simulation) and group.scenario.retention:
        matrices = _matrices(Matrices.of(shards, work.splits, work.repeats))
        found.frames["matrices"] = matrices.assign(orderer=orderer, other_rows=_other_rows(shards, work).ravel())
    elif group.purpose == "final" and isinstance(group, Simulation):
        names = _names(found.about)
        pool = group.scenario.pool_size(len(names), len(found.about["first"]))
        first_round = runs.orders.reshape(-1, runs.orders.shape[-1])[:, :pool]
        found.frames["picks"] = orders.picks(first_round, names).assign(orderer=orderer)
        curves, other_rows = _curves(runs), over_repeats(_other_rows(shards, work))
        found.frames["curves"] = curves.assign(orderer=orderer, other_rows=other_rows[curves.split])
    return found


def _other_rows(shards: list[Shard], work: Work) -> Floats:
    """For each split and repeat."""
    return column(shards, "other_rows", work.splits, work.repeats)[0]


def _names(about: dict[str, Any]) -> list[str]:
    """Where classes are dealt, each split has other tasks."""
    return [f"task {number + 1}" for number in range(len(about["tasks"]))] if about["dealt"] else about["tasks"]


def _served(shards: list[Shard], work: Work, param_grid: list[Params]) -> pd.DataFrame:
    """Each task's mean over the repeats that scored it."""
    served, chance = (column(shards, name, work.splits, work.repeats) for name in ("served", "chance"))
    frames, names = [], np.array(_names(shards[0].about), dtype=object)
    for params, scores, by_chance in zip(param_grid, map(over_repeats, served), chance[:, :, 0], strict=True):
        split, task = scored = np.nonzero(~np.isnan(scores))
        line = params["line"] if work.group.purpose == "reference" else ""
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


def _landscape(found: GroupResult, runs: Matrices) -> None:
    """With several seeds, it also gives the runs of best_order and worst_order."""
    found.frames["landscape"], found.retained = _measures(runs), MEASURES["retained"](runs.scores)
    splits, _, orders = np.indices(runs.trainings.shape).reshape(3, -1)
    found.disparity = disparities(final_scores(runs.scores, runs.names), orders, splits)
    if runs.scores.shape[1] > 1:
        split, repeat, _ = np.indices((*runs.scores.shape[:2], 1))
        frames = []
        for name, sign in zip(BEST_AND_WORST, (1, -1), strict=True):
            at = split, repeat, chosen_by_other_seeds(sign * found.retained)[..., None]
            chosen = Matrices(*(array[at] for array in vars(runs).values()))
            frames.append(_matrices(chosen).assign(orderer=name, trainings=np.nan))
        found.frames["matrices"] = pd.concat(frames)
