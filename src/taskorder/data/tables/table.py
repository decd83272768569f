"""From a table to tasks: the target, the features, and the rule for every doubtful case."""

import re
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd

from taskorder import limits
from taskorder.arrays import Bools, Floats, Ints
from taskorder.data.deal import ClassesPerTask
from taskorder.data.tables.columns import Categories, Column, as_categories, fault, few, gaps, type_columns
from taskorder.data.tables.numbers import MISSING
from taskorder.data.tables.sheets import Sheet, header_key
from taskorder.data.tables.target import read_target
from taskorder.errors import TaskOrderError, unknown
from taskorder.tasks import Loss, Task, TaskSet

_ID_NAME = re.compile(r"(.* )?(id|uid|uuid|index|key)|row|unnamed: \d+")


@dataclass(frozen=True)
class Choices:
    """What the user said about the columns. `read_tasks` explains each."""

    task: str
    target: str
    features: Sequence[str] | None
    exclude: Sequence[str]
    categorical: Sequence[str]
    loss: Loss | None
    missing: str
    decimal: str | None
    classes_per_task: ClassesPerTask | None


def match(name: str, columns: Sequence[str]) -> str:
    found = [name] if name in columns else [c for c in columns if header_key(c) == header_key(name)]
    if len(found) > 1:
        raise TaskOrderError(f"'{name}' could mean the columns {', '.join(found)}. Spell it exactly.")
    if not found:
        raise unknown("column", name, columns[:50])
    return found[0]


def to_tasks(sheet: Sheet, choices: Choices) -> TaskSet:
    header, notes = list(sheet.frame.columns), sheet.notes
    task, target = match(choices.task, header), match(choices.target, header)
    chosen, excluded, categorical = (
        [match(name, header) for name in names]
        for names in (choices.features or (), choices.exclude, choices.categorical)
    )
    if task == target or target in chosen or task in chosen:
        raise TaskOrderError("The task, the target and the features must be different columns.")
    names = [name for name in dict.fromkeys(chosen or header) if name not in (task, target, *excluded)]
    if sheet.frame.empty:
        raise TaskOrderError("There are no rows.")
    _drop_total(sheet, task)

    rows, owners = sheet.frame.index, as_categories(sheet.frame[task], fold_case=False)
    limits.check_size(len(owners.levels), 0)
    columns: dict[str, Column] = {task: owners}
    for name, column in type_columns(sheet, [target, *names], categorical, choices.decimal).items():
        asked_for = name in (target, *chosen, *categorical)
        if isinstance(column, TaskOrderError):
            if asked_for or not _ID_NAME.fullmatch(header_key(name)):
                raise column
            notes.append(f"Left out '{name}': it looks like an ID. Name it among the features to keep it.")
        elif not asked_for and (reason := _useless(name, column)):
            notes.append(f"Left out '{name}': {reason}")
        else:
            columns[name] = _without_missing_words(column) if name == target else column
            if isinstance(column, Categories) and column.respelt:
                notes.append(f"In '{name}', taken as other spellings of a category: {few(column.respelt)}.")

    order = np.flatnonzero(_complete(columns, rows, choices.missing, notes))
    order = order[np.argsort(owners.codes[order], kind="stable")]
    del columns[task]
    y, classes = read_target(columns.pop(target), order, rows, target, choices.loss, owners.codes[order], notes)
    X, features = _features(columns, order, len(owners.levels), notes)
    sizes = np.bincount(owners.codes[order], minlength=len(owners.levels))
    if emptied := [name for name, size in zip(owners.levels, sizes, strict=True) if not size]:
        notes.append(f"Left out tasks with no complete row: {few(emptied)}.")
    ends = np.cumsum(sizes)[:-1]
    tasks = filter(len, map(Task, owners.levels, np.split(X, ends), np.split(y, ends)))
    return TaskSet(tasks, "logistic" if classes else "squared", features, notes, classes)


def _drop_total(sheet: Sheet, task: str) -> None:
    last = sheet.frame.iloc[-1]
    for name in dict.fromkeys([task, sheet.frame.columns[0]]):
        if (
            header_key(last[name]) in ("total", "totals", "sum", "grand total")
            and (sheet.frame[name] == last[name]).sum() == 1
        ):
            sheet.notes.append(f"Left out the last row, '{last[name]}', as a row of totals.")
            sheet.frame = sheet.frame.iloc[:-1]
            return


def _useless(name: str, column: Column) -> str:
    if gaps(column).all():
        return "it is empty."
    if isinstance(column, Categories):
        distinct, size = len(column.levels), len(column.codes)
        like_id = (
            distinct > max(20, size / 2)
            or distinct == size > 5
            or (_ID_NAME.fullmatch(header_key(name)) and distinct > 20)
        )
    else:
        counts_rows = len(column) > 5 and (np.diff(column) == 1).all()
        like_id = counts_rows or (_ID_NAME.fullmatch(header_key(name)) and (column == column.round()).all())
    return "it looks like an ID. Name it among the features to keep it." if like_id else ""


def _without_missing_words(target: Column) -> Column:
    """Beside two classes, a word such as NA marks an empty cell and not a third class."""
    if isinstance(target, Categories) and len(target.levels) > 2:
        absent = [code for code, level in enumerate(target.levels) if level.casefold() in MISSING]
        target.codes[np.isin(target.codes, absent)] = -1
    return target


def _complete(columns: dict[str, Column], rows: pd.Index, missing: str, notes: list[str]) -> Bools:
    complete = np.ones(len(rows), dtype=bool)
    for name, column in columns.items():
        if not (bad := gaps(column)).any():
            continue
        if missing != "drop":
            what = (
                "empty"
                if isinstance(column, Categories) or np.isnan(column[bad.argmax()])
                else "infinite, or too large"
            )
            more = f" (so are {bad.sum() - 1} more)" if bad.sum() > 1 else ""
            fix = "Fill it in, or set missing to 'drop' to leave such rows out."
            raise fault(rows, int(bad.argmax()), name, f"the cell is {what}{more}. {fix}")
        notes.append(f"Left out {bad.sum()} rows where '{name}' is empty or infinite.")
        complete &= ~bad
    if not complete.any():
        raise TaskOrderError("No row is complete. Exclude the columns that are mostly empty.")
    return complete


def _features(columns: dict[str, Column], order: Ints, tasks: int, notes: list[str]) -> tuple[Floats, list[str]]:
    """Text is coded one-hot over the whole table, so alike for every task."""
    plan: list[tuple[str, str, int | None]] = []
    for name, column in columns.items():
        if not isinstance(column, Categories):
            plan.append((name, name, None))
            continue
        levels = sorted((column.levels[code].casefold(), code) for code in np.unique(column.codes[order]))
        if len(levels) > limits.CATEGORIES:
            raise TaskOrderError(
                f"Column '{name}' has {len(levels):,} categories, and the limit is {limits.CATEGORIES}. Exclude it."
            )
        plan += [(f"{name}={column.levels[code]}", name, code) for _, code in levels]
        notes.append(f"Categories of '{name}', one-hot: {few([column.levels[code] for _, code in levels])}.")
    if not plan:
        raise TaskOrderError("No column is left as a feature. Add one, or name one among the features.")
    if numeric := [name for name, _, code in plan if code is None]:
        notes.append(f"Numbers: {few(numeric, 30)}.")
    limits.check_size(tasks, len(plan), rows=len(order))
    X = np.empty((len(order), len(plan)))
    for j, (_, name, code) in enumerate(plan):
        column = columns[name]
        X[:, j] = column.codes[order] == code if isinstance(column, Categories) else column[order]
    return X, [feature for feature, _, _ in plan]


def remarks(tasks: TaskSet) -> list[str]:
    """On tasks that are kept, but that the user should know about."""
    folded = Counter(name.casefold() for name in tasks.names)
    groups = {
        "Tasks with fewer than 4 rows are kept, but say little": [t.name for t in tasks if len(t) < 4],
        "Tasks with one class are learned, but have no AUC": [
            t.name for t in tasks if len(tasks.classes) == 2 and t.y.min() == t.y.max()
        ],
        "Tasks that differ only in letter case are kept apart": [n for n in tasks.names if folded[n.casefold()] > 1],
    }
    size = f"Read {len(tasks):,} tasks, {sum(map(len, tasks)):,} rows and {len(tasks.features)} features."
    return [*(f"{text}: {few(names)}." for text, names in groups.items() if names), size]
