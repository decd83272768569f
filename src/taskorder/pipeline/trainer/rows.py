"""A FILE's rows for a user's commands: which of them each task has in each split, and the files that hold them."""

import functools
import hashlib
from collections.abc import Sequence
from pathlib import Path

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq

from taskorder.core.arrays import Ints
from taskorder.core.files import atomic_write
from taskorder.core.names import few
from taskorder.core.tasks import Task, TaskSet, pooled
from taskorder.data.deal import classes_of
from taskorder.data.named import load
from taskorder.data.protocols import as_learned
from taskorder.data.regrouping import Group, Regrouping
from taskorder.data.split_names import Side
from taskorder.data.splits import Parts
from taskorder.data.tables import read
from taskorder.data.tables.cells.sheets import Original, Sheet
from taskorder.data.tables.choices import Choices
from taskorder.data.tables.files.image_folders import FILE
from taskorder.experiment.scenario import standardises
from taskorder.pipeline.plan.config import Config
from taskorder.pipeline.plan.datasets import Dataset
from taskorder.pipeline.trainer.spec import JSON_LINES, SPLITS
from taskorder.pipeline.trainer.values import Values, as_json_lines, table_hash
from taskorder.report.tables import Table

MAX_FILES_SHOWN = 30


class Rows:
    """`parts` is what orderers see. The commands get the file's own values."""

    def __init__(self, dataset: Dataset, config: Config) -> None:
        if dataset.shipped:
            tasks = load.unprojected(dataset.name, **dataset.options, numbered=True)
        else:
            tasks = read.unprojected(dataset.raw[0], **dataset.options, numbered=True)
        self.dealt = tasks.dealt
        self.encoders = tasks._encoders
        self.classes = classes_of(as_learned(tasks, "retention"))
        self._notes = list(tasks.notes)
        self._sheet: Sheet = tasks._sheet or _sheet_of_features(tasks)
        if self._sheet.of_images:
            self._sheet.originals = [_listing(self._sheet, tasks._coding.choices.target)]
        self._values = Values(self._sheet, Choices.of(**dataset.options | {"first": None}))

        numbered = as_learned(tasks if tasks._sheet else _numbered(tasks), "retention")
        sides = np.zeros(len(self._sheet.rows), dtype=np.int64) if self._sheet.sides is None else self._sheet.sides
        self._sides = sides
        parts = Parts.of(numbered, config["seed"], config["heads"], [sides[_places(task)] for task in numbered])
        unused = sum(map(len, numbered)) - sum(map(len, (*parts.train, *parts.validation, *parts.test)))
        if unused:
            self._notes.append(
                f"{unused:,} rows are in no split, since their subject, their time and their input call for different "
                "ones. To use them, set time or group to 'none'."
            )
        self._numbered = parts.changed(lambda tasks: [task._as(task.name, task.X[:, -1:], task.y) for task in tasks])
        parts = parts.changed(lambda tasks: [task._as(task.name, task.X[:, :-1], task.y) for task in tasks])
        scale = standardises((config | dataset.entry)["scale"], False, dataset.shipped)
        self.parts = parts.scaled(scale, tasks._components) if parts.problem.features else parts

    @property
    def notes(self) -> list[str]:
        """What was inferred in reading, and what Parquet has changed in the tables that were made so far."""
        keys = list(self._values.optional_keys)
        nulls = f"In Parquet, a row that lacks {few(keys)} has null there. To keep such keys out, write 'rows: jsonl'."
        return [*self._notes, nulls] if keys else self._notes

    @property
    def passed_over(self) -> list[str]:
        return self._sheet.passed_over

    def places(self, task: str | Group, split: str) -> Ints:
        """Return the places in the file of a task's rows, by its name or by the classes that it is made of."""
        if isinstance(task, str):
            rows = next(each for each in getattr(self._numbered, split) if each.name == task)
        else:
            rows = self._regrouped.task(*self._regrouped.order([task]), split)
        places = _places(rows)
        return np.sort(places) if self._sides[places].all() else places  # the user's own split keeps its order

    def users_splits(self, task: str) -> list[str]:
        """Return the splits of a task that the user made. We cut the others from its training rows."""
        own = {"validation": Side.VALIDATION, "test": Side.TEST}
        return [split for split in SPLITS[1:] if (self._sides[self.places(task, split)] == own[split]).any()]

    @functools.cached_property
    def _regrouped(self) -> Regrouping:
        return self._numbered.regrouping()

    def table(self, places: Ints) -> pa.Table:
        table = self._values.table(places)
        if not self._sheet.of_images:
            return table
        return table.append_column("image", [list(map(self._sheet.files.read, table["file"].to_pylist()))])

    def _json_lines(self, places: Ints) -> bytes:
        if self._sheet.of_images:
            return as_json_lines(self.table(places).to_pylist())
        return as_json_lines(self._values.records(places))

    def key(self, task: str | Group, split: str, format_: str) -> str:
        """Return a hash of these rows alone, so that a change to other rows costs no training."""
        places = self.places(task, split)
        if format_ == JSON_LINES:
            return hashlib.sha256(self._json_lines(places)).hexdigest()[:16]
        return table_hash(self.table(places))

    def write(self, places: Ints, format_: str, path: Path) -> None:
        with atomic_write(path) as temporary:
            if format_ == JSON_LINES:
                temporary.write_bytes(self._json_lines(places))
            else:
                pq.write_table(self.table(places), temporary)

    def require_mixable(self, tasks: Sequence[str], format_: str) -> None:
        """Refuse tasks whose training rows cannot stand in one file."""
        if format_ != JSON_LINES:
            self._values.table(np.concatenate([self.places(task, "train") for task in tasks]))


def _places(rows: Task) -> Ints:
    return rows.X[:, -1].astype(np.int64)


def _numbered(tasks: TaskSet) -> TaskSet:
    """Return tasks that came from no table, with each row's place as a last feature."""
    ends = np.cumsum(list(map(len, tasks)))
    rows = (np.column_stack([task.X, np.arange(end - len(task), end)]) for task, end in zip(tasks, ends, strict=True))
    return tasks._holding(task._as(task.name, X, task.y) for task, X in zip(tasks, rows, strict=True))


def _sheet_of_features(tasks: TaskSet) -> Sheet:
    """Return a sheet for tasks that came from no table."""
    rows = pooled(tasks.tasks)
    columns = dict(zip(tasks.features, rows.X.T, strict=True))
    columns["task"] = np.repeat(tasks.names, list(map(len, tasks)))
    columns["target"] = np.array(tasks.classes)[rows.y.astype(int)] if tasks.classes else rows.y
    original = Original(list(columns), len(rows), pa.table(columns))
    return Sheet(original.header, {}, pd.RangeIndex(len(rows)), originals=[original])


def _listing(sheet: Sheet, target: str) -> Original:
    """Return the file and the class of each image of a folder."""
    table = pa.table({"file": sheet.columns[FILE], "target": sheet.columns[target]})
    return Original(table.column_names, len(table), table)


def overview(rows: Rows, tasks: Sequence[str]) -> str:
    """Say what was read: each task's rows in each split, who made that split, and what was passed over."""
    lines = []
    for task in tasks:
        own = rows.users_splits(task)
        origins = {0: "taskorder", 1: f"you ({''.join(own)}) and taskorder", 2: "you"}
        lines.append([task, origins[len(own)], *(f"{len(rows.places(task, split)):,}" for split in SPLITS)])
    text = Table("", ["Task", "Split by", "Train", "Validation", "Test"], [lines], left=2).plain()
    return f"{text}\nIgnored files: {few(rows.passed_over, MAX_FILES_SHOWN)}." if rows.passed_over else text
