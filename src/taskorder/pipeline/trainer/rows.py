"""A FILE's rows for a user's commands: split as for any learner within a budget, and kept in their own columns."""

from collections.abc import Sequence
from contextlib import suppress
from dataclasses import replace
from pathlib import Path

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq

from taskorder.core.errors import TaskOrderError
from taskorder.core.files import atomic_write
from taskorder.core.fingerprint import digest
from taskorder.core.tasks import Task, TaskSet
from taskorder.data.named import load
from taskorder.data.protocols import as_learned
from taskorder.data.splits import Parts
from taskorder.data.tables import read
from taskorder.data.tables.choices import Choices
from taskorder.data.tables.columns import ColumnReader, Numbers
from taskorder.experiment.scenario import standardises
from taskorder.pipeline.plan.config import Config
from taskorder.pipeline.plan.datasets import Dataset

SPLITS = ("train", "validation", "test")


class Rows:
    """`parts` is what orderers see, and `numbers` says which rows of the table each task has in each split."""

    def __init__(self, dataset: Dataset, config: Config) -> None:
        self.dataset = dataset
        if dataset.shipped:
            tasks = load.unprojected(dataset.name, **dataset.options)
        else:
            tasks = read.unprojected(dataset.raw[0], **dataset.options, numbered=True)
        self.notes, self._coded = list(tasks.notes), None if tasks._coding else tasks
        parts = Parts.of(
            as_learned(tasks if tasks._coding else _numbered(tasks), "retention"), config["seed"], config["heads"]
        )
        self.numbers = {split: {t.name: t.X[:, -1].astype(int) for t in getattr(parts, split)} for split in SPLITS}
        parts = parts.changed(lambda tasks: [task._as(task.name, task.X[:, :-1], task.y) for task in tasks])
        scale = standardises((config | dataset.entry)["scale"], False, dataset.shipped)
        self.parts = parts.scaled(scale, tasks._components) if parts.problem.features else parts

    def key(self, task: str, split: str) -> str:
        """It leaves out this package's code, so that an upgrade costs no training."""
        reading = [self.dataset.options.get(option) for option in ("sheet", "encoding", "decimal", "categorical")]
        return digest(self.dataset.sha256 or self.dataset.name, reading, self.numbers[split][task].tolist())

    def write(self, wanted: dict[Path, tuple[str, str]]) -> None:
        """Those of the files that are missing, each for a task and a split."""
        if missing := [path for path in wanted if not path.exists()]:
            table = _of_features(self._coded) if self._coded else _own_columns(self.dataset)
            for path, (task, split) in ((path, wanted[path]) for path in missing):
                with atomic_write(path) as temporary:
                    pq.write_table(table.take(self.numbers[split][task]), temporary)


def _numbered(tasks: TaskSet) -> TaskSet:
    ends = np.cumsum(list(map(len, tasks)))
    rows = (np.column_stack([task.X, np.arange(end - len(task), end)]) for task, end in zip(tasks, ends, strict=True))
    return tasks._holding(task._as(task.name, X, task.y) for task, X in zip(tasks, rows, strict=True))


def _of_features(tasks: TaskSet) -> pa.Table:
    """For data that come from no table."""
    each: Sequence[Task] = tasks.tasks
    y = np.concatenate([task.y for task in each])
    columns = dict(zip(tasks.features, np.concatenate([task.X for task in each]).T, strict=True))
    columns["task"] = np.repeat(tasks.names, list(map(len, each)))
    return pa.table(columns | {"target": np.array(tasks.classes)[y.astype(int)] if tasks.classes else y})


def _own_columns(dataset: Dataset) -> pa.Table:
    """All of them, whichever are features. In a file of text, numbers become numbers, unless they are codes."""
    choices = Choices.of(**dataset.options)
    sheet = read.read_sheet(dataset.raw[0], replace(choices, features=(), exclude=(), components=None))
    columns = {name: sheet.columns[name] for name in sheet.header if name in sheet.columns}
    if all(isinstance(cells.dtype, pd.StringDtype) for cells in columns.values()):
        reader, codes = ColumnReader(sheet, choices.decimal), choices.spelt_as(sheet.header).categorical
        for name, column in {name: reader.column(name) for name in columns if name not in codes}.items():
            is_code = columns[name].str.fullmatch(r"\s*(0\d+|\d{16,})\s*").any()
            if isinstance(column, Numbers) and column.kind != "dates" and not is_code:
                with suppress(TaskOrderError):  # it stays text
                    columns[name] = _typed(column.values)
    return pa.table({name: _as_arrow(cells) for name, cells in columns.items()})


def _typed(values: np.ndarray) -> pd.Series:
    if values.ndim > 1:
        return pd.Series(list(values))
    return pd.Series(values.astype(int) if (np.abs(values) < 2**53).all() and not (values % 1).any() else values)


def _as_arrow(cells: pd.Series) -> pa.Array:
    """A workbook's column may hold empty text among numbers, or be of no one type."""
    try:
        return pa.array(cells)
    except pa.ArrowException:
        filled = cells.mask(cells.astype(str) == "", None)
        with suppress(pa.ArrowException):
            return pa.array(filled)
        return pa.array(cells.astype(str))
