"""A FILE's rows for a user's commands: split as for any learner within a budget, and kept in their own columns."""

import functools
import hashlib
from contextlib import suppress
from dataclasses import replace
from pathlib import Path

import numpy as np
import pandas as pd
import pyarrow as pa

from taskorder.core.errors import TaskOrderError
from taskorder.core.fingerprint import digest
from taskorder.core.tasks import TaskSet, pooled
from taskorder.data.deal import classes_of
from taskorder.data.named import load, published
from taskorder.data.protocols import as_learned
from taskorder.data.regrouping import Group, Regrouping
from taskorder.data.splits import Parts
from taskorder.data.tables import read
from taskorder.data.tables.choices import Choices
from taskorder.data.tables.columns import ColumnReader, Numbers
from taskorder.data.tables.image_folders import FILE
from taskorder.data.tables.sheets import Sheet
from taskorder.experiment.scenario import standardises
from taskorder.pipeline.plan.config import Config
from taskorder.pipeline.plan.datasets import Dataset


class Rows:
    """`parts` is what orderers see. `_numbered` says which rows of the table each task has in each split."""

    def __init__(self, dataset: Dataset, config: Config) -> None:
        self.dataset = dataset
        if dataset.shipped:
            tasks = load.unprojected(dataset.name, **dataset.options, numbered=True)
        else:
            tasks = read.unprojected(dataset.raw[0], **dataset.options, numbered=True)
        self.notes, self._coded = list(tasks.notes), None if tasks._coding else tasks
        parts = Parts.of(
            as_learned(tasks if tasks._coding else _numbered(tasks), "retention"), config["seed"], config["heads"]
        )
        self._numbered = parts.changed(lambda tasks: [task._as(task.name, task.X[:, -1:], task.y) for task in tasks])
        self.dealt, self.encoders, self.classes = (
            tasks.dealt,
            tasks._encoders,
            classes_of(as_learned(tasks, "retention")),
        )
        self._target = tasks._coding.choices.target if tasks._coding else "target"
        features = -1 if self._target else 0  # with no target, they tell an orderer nothing
        parts = parts.changed(lambda tasks: [task._as(task.name, task.X[:, :features], task.y) for task in tasks])
        scale = standardises((config | dataset.entry)["scale"], False, dataset.shipped)
        self.parts = parts.scaled(scale, tasks._components) if parts.problem.features else parts

    @property
    def _choices(self) -> Choices:
        return Choices.of(**self.dataset.options | {"first": None})

    @functools.cached_property
    def _table(self) -> pa.Table:
        if self._coded:
            return _of_features(self._coded)
        if isinstance(self._source, pd.DataFrame):
            return pa.Table.from_pandas(self._source, preserve_index=False)
        if not (sheet := self._sheet).of_images:
            return _own_columns(sheet, self._choices)
        return pa.table({"file": sheet.columns[FILE], "target": sheet.columns[self._target]})

    @functools.cached_property
    def _source(self) -> pd.DataFrame | Path:
        name = self.dataset.name
        return published.source(name, *load.raw_files(name))[0] if self.dataset.shipped else self.dataset.raw[0]

    @functools.cached_property
    def _sheet(self) -> Sheet:
        """With all columns, whichever are features."""
        assert isinstance(self._source, Path)
        choices = replace(self._choices, features=(), exclude=(), components=None)
        return read.read_sheet(self._source, choices)

    @functools.cached_property
    def _regrouped(self) -> Regrouping:
        return self._numbered.regrouping()

    def table(self, task: str | Group, split: str) -> pa.Table:
        """Of a task by its name, or of one that is made of other classes."""
        if isinstance(task, str):
            rows = next(own for own in getattr(self._numbered, split) if own.name == task)
        else:
            rows = self._regrouped.task(*self._regrouped.order([task]), split)
        table = self._table.take(rows.X[:, 0].astype(int))
        if self._coded or isinstance(self._source, pd.DataFrame) or not self._sheet.of_images:
            return table
        return table.append_column("image", [list(map(self._sheet.files.read, table["file"].to_pylist()))])

    def key(self, task: str | Group, split: str) -> str:
        """Of the values alone, so that neither an upgrade nor a change to other rows costs a training."""
        table = self.table(task, split)
        return digest(table.column_names, list(map(_values_hash, table.columns)))


def _values_hash(column: pa.ChunkedArray) -> str:
    if pa.types.is_floating(column.type) or pa.types.is_integer(column.type):
        return hashlib.sha256(column.to_numpy().tobytes()).hexdigest()
    return digest([hashlib.sha256(cell).hexdigest() if type(cell) is bytes else cell for cell in column.to_pylist()])


def _numbered(tasks: TaskSet) -> TaskSet:
    ends = np.cumsum(list(map(len, tasks)))
    rows = (np.column_stack([task.X, np.arange(end - len(task), end)]) for task, end in zip(tasks, ends, strict=True))
    return tasks._holding(task._as(task.name, X, task.y) for task, X in zip(tasks, rows, strict=True))


def _of_features(tasks: TaskSet) -> pa.Table:
    """For data that come from no table."""
    rows = pooled(tasks.tasks)
    columns = dict(zip(tasks.features, rows.X.T, strict=True))
    columns["task"] = np.repeat(tasks.names, list(map(len, tasks)))
    return pa.table(columns | {"target": np.array(tasks.classes)[rows.y.astype(int)] if tasks.classes else rows.y})


def _own_columns(sheet: Sheet, choices: Choices) -> pa.Table:
    """In a file of text, numbers become numbers, unless they are codes or are named as text."""
    columns = {name: sheet.columns[name] for name in sheet.header if name in sheet.columns}
    if all(isinstance(cells.dtype, pd.StringDtype) for cells in columns.values()):
        reader, spelt = (
            ColumnReader(replace(sheet, columns=dict(columns)), choices.decimal),
            choices.spelt_as(sheet.header),
        )
        codes = {*spelt.categorical, spelt.text}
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
