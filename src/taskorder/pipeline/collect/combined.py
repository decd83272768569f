"""Several result folders of few runs as one, so that their learners stand side by side. Nothing is judged again."""

import copy
import os
from collections import Counter
from collections.abc import Sequence
from pathlib import Path
from typing import Any, NamedTuple

import pandas as pd

from taskorder.core.errors import TaskOrderError
from taskorder.core.metrics import USERS_ERROR, USERS_SCORE, Metric, metric_named
from taskorder.core.objective import Objective
from taskorder.core.path_names import distinct_names
from taskorder.core.scales import mixed_scales
from taskorder.store.folder import write_folder, write_verdicts
from taskorder.store.results import COLUMNS, Results, load_results


class Combined(NamedTuple):
    frames: dict[str, pd.DataFrame]
    verdicts: list[dict[str, Any]]
    provenance: dict[str, Any]

    def write(self, folder: Path) -> None:
        write_verdicts(folder, self.verdicts)
        write_folder(folder, self.frames, self.provenance)


class _Source(NamedTuple):
    """One of the folders. Each has a single data set."""

    folder: Path
    results: Results

    @property
    def dataset(self) -> str:
        return next(iter(self.results.provenance["datasets"]))

    @property
    def about(self) -> dict[str, Any]:
        return self.results.provenance["datasets"][self.dataset]

    @property
    def metric(self) -> Metric:
        return metric_named(self.about["metric"])

    @property
    def goal(self) -> dict[str, object]:
        """What must be the same in all folders, by what a message calls it."""
        tasks = {task for order in self.results.landscape.order for task in order}
        for account in self.about["learners"].values():
            tasks.update(task for entry in account.get("strategies", ()) for task in entry["validation"])
        objective = Objective.from_provenance(self.about)
        counts_as = {task: (objective.divisor(task), objective.weight(task)) for task in tasks}
        return {"tasks": tasks, "direction": self.metric.sign, "tasks' scales, weights or directions": counts_as}


def combine(folders: Sequence[Path], out: Path) -> Combined:
    """Return the folders as one that is to stand in `out`. Learners of one name are told apart by their folders."""
    sources = [_read(folder, out) for folder in folders]
    first = sources[0]
    for source in sources[1:]:
        _require_comparable(first, source)
    metric = first.metric
    if any(source.metric != metric for source in sources):  # as for an accuracy beside a trainer's own score
        metric = USERS_ERROR if metric.lower_is_better else USERS_SCORE
    counts = Counter(learner for source in sources for learner in source.about["learners"])

    frames: dict[str, list[pd.DataFrame]] = {name: [] for name in COLUMNS["retention"]}
    verdicts = []
    accounts: dict[str, Any] = {}
    for source, title in zip(sources, distinct_names(folders, "folder"), strict=True):
        learners = source.about["learners"]
        names = {learner: f"{title}/{learner}" if counts[learner] > 1 else learner for learner in learners}
        for name, parts in frames.items():
            frame = getattr(source.results, name)
            parts.append(frame.assign(dataset=first.dataset, learner=frame.learner.map(names)))
        for entry in source.results.verdicts:
            verdicts.append(
                entry | {"dataset": first.dataset, "learner": names[entry["learner"]], "metric": metric.name}
            )
        accounts |= {names[learner]: _seen_from(out, source.folder, account) for learner, account in learners.items()}
    joined = {name: pd.concat(parts, ignore_index=True) for name, parts in frames.items()}
    joined["summary"]["metric"] = metric.name
    return Combined(joined, verdicts, _provenance(sources, accounts, metric))


def _read(folder: Path, out: Path) -> _Source:
    if not folder.is_dir():
        raise TaskOrderError(f"{folder} is not a result folder. Give one table of scores, or only result folders.")
    if folder.resolve() == out.resolve():
        raise TaskOrderError(f"The report would replace the results in {folder}. Choose another --out.")
    results = load_results(folder)
    if "few_runs" not in results.provenance:
        raise TaskOrderError(
            f"{folder} holds a benchmark on many splits, and only the folders of a trainer, a budget or a report can "
            "be combined. To set learners side by side on many splits, give them all to `taskorder compare`."
        )
    if "matrix" not in results.landscape:
        raise TaskOrderError(
            f"{folder} is from an earlier release, which judged runs by other rules. Run its command again first. "
            "A trainer then reuses its stored scores."
        )
    return _Source(folder, results)


def _require_comparable(first: _Source, other: _Source) -> None:
    for what, value in first.goal.items():
        if other.goal[what] != value:
            raise TaskOrderError(
                f"{first.folder} and {other.folder} differ in their {what}, so their scores cannot be compared. "
                "Leave one out, or run it again with the other's settings."
            )
    retained = {
        str(source.folder): list(source.metric.sign * source.results.landscape.retained) for source in (first, other)
    }
    if mixed_scales(retained, (), first.metric.lower_is_better):
        raise TaskOrderError(
            f"The scores of {first.folder} and {other.folder} are evidently on different scales, as fractions and "
            "percentages are. Have both give the same."
        )


def _seen_from(out: Path, folder: Path, account: dict[str, Any]) -> dict[str, Any]:
    """Return a learner's account with the paths in its own folder made to hold from `out`."""
    account = copy.deepcopy(account)
    for entry in (account.get("winner", {}), account.get("start", {}), *account.get("strategies", ())):
        for key in ("checkpoint", "log"):
            if entry.get(key):
                entry[key] = os.path.relpath(folder.resolve() / entry[key], out.resolve())
    return account


def _provenance(sources: Sequence[_Source], accounts: dict[str, Any], metric: Metric) -> dict[str, Any]:
    """Return the first folder's, with the learners of all."""
    first = sources[0]
    notes = [note for source in sources for note in source.about["notes"]]
    splits = {(source.about["data_hash"], source.results.provenance["seed"]) for source in sources}
    if len(splits) > 1:
        notes.append("The folders differ in their data or their seed, so check that they have the same test rows.")
    orderers = [name for source in sources for name in source.results.provenance["config"]["orderers"]]
    provenance = {key: value for key, value in first.results.provenance.items() if key not in ("format", "versions")}
    about = first.about | {"metric": metric.name, "learners": accounts, "notes": list(dict.fromkeys(notes))}
    return provenance | {
        "config": provenance["config"] | {"learners": list(accounts), "orderers": list(dict.fromkeys(orderers))},
        "datasets": {first.dataset: about},
        "notices": [],
    }
