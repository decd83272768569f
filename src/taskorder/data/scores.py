"""Runs that were made elsewhere, from a table with a row for each score, or with a column for each task."""

import re
from collections import defaultdict
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from taskorder.core.arrays import Floats
from taskorder.core.errors import TaskOrderError
from taskorder.core.metrics import Metric
from taskorder.core.names import few
from taskorder.data.score_units import in_our_units
from taskorder.data.tables.cells import text
from taskorder.data.tables.cells.columns import ColumnReader, Numbers
from taskorder.data.tables.cells.sheets import Sheet
from taskorder.data.tables.choices import Choices, header_key
from taskorder.data.tables.files.endings import title_of
from taskorder.data.tables.files.formats import read_file

NAMES, NUMBERS = ("learner", "run", "trained", "task"), ("step", "score")
_NOTHING = {*text.MISSING, *text.MISSING_OR_NAMES, "-1"}


class Scores(NamedTuple):
    metric: Metric
    runs: dict[str, list[dict[str, Any]]]
    """By learner. Each has its `order` by name, its `matrix`, and the number of its seed as `repeat`."""
    notes: list[str]


def read_scores(path: Path, lower_is_better: bool = False, scales: Sequence[str] = (), **options: Any) -> Scores:
    """Read the runs of a table.

    Each of `scales` says what scores are out of, as "100" for all or as "NAME=100" for one task or learner.
    `options` are those of `read_tasks` that settle an ambiguous file.
    """
    if path.is_dir():
        raise TaskOrderError(
            f"{path} is not a finished result folder. If its run was stopped, run the same command again. If it holds "
            "your own logs, gather them in one table: "
            "see docs/guides/report-on-my-runs.md, under 'From a folder of logs'."
        )
    if not path.is_file():
        raise TaskOrderError(f"{path} is not a file. Check the path.")
    try:
        sheet = read_file(path, Choices.of(task="trained", **options))
        table = _without_untrained(_table(sheet, options.get("decimal"), title_of(path.name)), sheet.notes)
        runs: dict[str, list[dict[str, Any]]] = {}
        for learner, run in _runs(table):
            runs.setdefault(learner, []).append(run)
        _require_whole(runs)
        metric = in_our_units(runs, lower_is_better, scales, sheet.notes)
    except TaskOrderError as error:
        raise TaskOrderError(f"{path}: {error}") from None
    return Scores(metric, runs, sheet.notes)


def _table(sheet: Sheet, decimal: str | None, title: str) -> pd.DataFrame:
    """Return a row for each score. A table with no column `task` and no column `score` has a column for each task."""
    spelt = {header_key(name): name for name in sheet.header}
    if "learner" not in spelt and "method" in spelt:
        spelt["learner"] = spelt["method"]
    is_wide = spelt.keys().isdisjoint(("task", "score"))
    if not is_wide and (lacking := [name for name in (*NAMES, *NUMBERS) if name not in spelt]):
        raise TaskOrderError(f"It has no column '{lacking[0]}'. It needs learner, run, step, trained, task and score.")
    reader = ColumnReader(sheet, decimal)
    table = pd.DataFrame({"row": sheet.rows, "learner": title, "run": "1", "step": range(len(sheet.rows))})
    for key in spelt.keys() & {*NAMES, "seed"}:
        column = reader.categories(spelt[key], fold_case=False)
        table[key] = np.array([*(re.sub(r"^(\d+)\.0$", r"\1", name) for name in column.levels), None])[column.codes]
    numbers = {key: spelt[key] for key in NUMBERS if key in spelt}
    tasks = _task_columns(sheet, set(table.trained.dropna())) if is_wide else {}
    cells = {name: sheet.columns[name] for name in (*numbers.values(), *tasks.values())}
    columns = {name: reader.column(name) for name in cells}  # one column may show another's decimal mark

    def values(name: str) -> Floats:
        column = columns[name]
        if isinstance(column, Numbers) and column.kind == "numbers":
            return column.values
        is_odd = pd.to_numeric(cells[name], errors="coerce").isna() & ~cells[name].isin(text.MISSING)
        at = int(is_odd.argmax())
        raise sheet.fault(at, name, f"'{cells[name].iloc[at]}' is not a number. Correct it.")

    for key, name in numbers.items():
        table[key] = values(name)
    for key in table.columns.intersection(["learner", "run", "task", "step"]):
        if (empty := table[key].isna()).any():
            raise sheet.fault(int(empty.argmax()), key, "the cell is empty. Fill it in.")
    if not is_wide:
        return table
    trained = set(table.trained)
    scored = {task: name for task, name in tasks.items() if task in trained or columns[name].kind == "numbers"}
    if words := [name for task, name in tasks.items() if task not in scored]:
        sheet.notes.append(f"Left out the columns {few(words)}. If one tells learners apart, name it learner.")
    return pd.concat([table.assign(task=task, score=values(name)) for task, name in scored.items()], ignore_index=True)


def _task_columns(sheet: Sheet, trained: set[str]) -> dict[str, str]:
    """Return each task's column in a table that has one for each, by the task's name as `trained` spells it."""
    spellings = {header_key(task): task for task in trained}
    others = {*NAMES, *NUMBERS, "seed", "method"}
    names = [name for name in sheet.header if header_key(name) not in others and not name.startswith("Unnamed: ")]
    columns = {name if name in trained else spellings.get(header_key(name), name): name for name in names}
    if trained.isdisjoint(columns):
        raise TaskOrderError("It needs the columns task and score, or a column for each task that 'trained' names.")
    return columns


def _without_untrained(table: pd.DataFrame, notes: list[str]) -> pd.DataFrame:
    """Leave out the tasks that no run trains, such as a test of general ability, and note how their scores change."""
    is_trained = table.task.isin(table.trained.dropna())
    untrained = table[~is_trained].dropna(subset="score").sort_values("step", kind="stable")
    runs = untrained.groupby(["task", "learner", "run", *table.columns.intersection(["seed"])], dropna=False)
    means = runs.score.agg(["first", "last"]).groupby(["task", "learner"]).mean()
    for task, scores in means.groupby("task"):
        changes = [f"from {first:.4g} to {last:.4g} for {learner}" for (_, learner), first, last in scores.itertuples()]
        notes.append(
            f"'{task}' is never trained, so it does not count in what is retained. "
            f"Over a run, its mean score goes {few(changes)}."
        )
    return table[is_trained]


def _runs(table: pd.DataFrame) -> Iterator[tuple[str, dict[str, Any]]]:
    """A run that names no seed is taken to have one of its own."""
    keys = ["learner", "run", *["seed"] * ("seed" in table)]
    records = list(table[["row", "step", "trained", "task", "score"]].itertuples(index=False))
    groups = table[keys].reset_index(drop=True).groupby(keys, sort=False, dropna=False)
    seeds = dict[object, int]()
    numbered = "seed" in table and table.seed.astype(str).str.fullmatch(r"\d{1,18}").all()
    for number, ((learner, run, *seed), rows) in enumerate(groups):
        named = [each for each in seed if pd.notna(each)]
        where = "".join([f"Learner '{learner}', run '{run}'", *(f", seed {each}" for each in named)])
        try:
            order, matrix = _matrix([records[place] for place in rows.index])
        except TaskOrderError as error:
            raise TaskOrderError(f"{where}: {error}") from None
        repeat = int(named[0]) if numbered else seeds.setdefault(named[0] if named else number, len(seeds))
        yield str(learner), {"order": order, "matrix": matrix, "repeat": repeat, "where": where}


def _require_whole(runs: dict[str, list[dict[str, Any]]]) -> None:
    """In a lower triangle, a missing last row leaves no trace but that the run lacks a task which others have."""
    every = [run for own in runs.values() for run in own]
    longest = max((run["order"] for run in every), key=len)
    for run in (run for run in every if len(run["order"]) < len(longest)):
        lacking = [name for name in longest if name not in run["order"]]
        which = f", and lacks '{lacking[0]}'" if len(lacking) == len(longest) - len(run["order"]) else ""
        raise TaskOrderError(
            f"{run['where']}: it has {len(run['order'])} steps where others have {len(longest)}{which}. "
            "Add the missing step, or leave the run out."
        )
    if len(tasks := {name for run in every for name in run["order"]}) == len(longest) + 1:
        (lacking_one,) = tasks - set(every[0]["order"])
        raise TaskOrderError(
            f"{every[0]['where']}: it lacks '{lacking_one}', and every other run lacks a task too. Add their last step."
        )


def _matrix(rows: list[Any]) -> tuple[tuple[str, ...], Floats]:
    """A first step at which nothing is trained holds the scores from before any training."""
    scores: dict[tuple[float, str], float] = {}
    trained = defaultdict[float, dict[str, None]](dict)
    for row in rows:
        if (row.step, row.task) in scores:
            places = [each.row for each in rows if (each.step, each.task) == (row.step, row.task)]
            raise TaskOrderError(f"task '{row.task}' has several scores at step {row.step:g}, in rows {few(places)}.")
        scores[row.step, row.task] = row.score
        at_step = trained.setdefault(row.step, {})
        if isinstance(row.trained, str):
            at_step[row.trained] = None
    tasks = list(dict.fromkeys(row.task for row in rows))
    steps = sorted(trained)
    first_trained = next(iter(trained[steps[0]]), None)
    if first_trained is not None and first_trained.casefold() not in _NOTHING - set(map(str.casefold, tasks)):
        steps.insert(0, -np.inf)
    for step in steps[1:]:
        if len(trained[step]) != 1:
            names = few(list(trained[step])) or "none"
            raise TaskOrderError(f"step {step:g} must name one task as trained, but names {names}.")
    order = [name for step in steps[1:] for name in trained[step]]
    if len(set(order)) < len(order):
        twice = max(order, key=order.count)
        raise TaskOrderError(
            f"task '{twice}' is trained at {order.count(twice)} steps. Keep only the last of those steps."
        )
    if never := [name for name in tasks if name not in order]:
        raise TaskOrderError(f"task '{never[0]}' is scored but never trained, so a step is missing. Add its rows.")
    if len(order) < 2:
        raise TaskOrderError("it has only one task. A run needs two or more.")
    matrix = np.array([[scores.get((step, task), np.nan) for task in order] for step in steps], dtype=float)
    if len(gaps := np.argwhere(np.tri(len(steps), len(order), -1, dtype=bool) & ~np.isfinite(matrix))):
        step, task = gaps[-1]
        raise TaskOrderError(
            f"task '{order[task]}' has no score at step {steps[step]:g}. Add it, or leave out a run that diverged."
        )
    return tuple(order), np.where(np.isfinite(matrix), matrix, np.nan)
