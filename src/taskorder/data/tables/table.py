"""From a sheet to tasks: the rows that `Assignment` gives each task, with their features."""

from dataclasses import replace

import numpy as np
import pandas as pd

from taskorder.core import limits
from taskorder.core.arrays import Floats
from taskorder.core.errors import TaskOrderError
from taskorder.core.names import few
from taskorder.core.tasks import Task, TaskSet
from taskorder.data.tables import coding
from taskorder.data.tables.cells.columns import Categories, ColumnReader
from taskorder.data.tables.cells.contents import Contents
from taskorder.data.tables.cells.sheets import Sheet, column_names
from taskorder.data.tables.choices import Choices
from taskorder.data.tables.coding import Coding, Part
from taskorder.data.tables.rows.assignment import Assignment, complete
from taskorder.data.tables.selection import select
from taskorder.data.tables.target import amounts_note, may_be_labels


def to_tasks(sheet: Sheet, given: Choices, earlier: Coding | None) -> TaskSet:
    """Return the sheet's tasks. For a script, the last feature is each row's place in the sheet."""
    cells = dict(sheet.columns) if given.numbered else {}  # reading a column takes it out of the sheet
    assigned = Assignment(sheet, given, earlier)
    choices = assigned.choices
    target = assigned.target
    parts, X = _for_script(assigned) if choices.numbered else _features(assigned, earlier)
    times = assigned.times()
    groups = assigned.groups(_uncoded(X, parts))
    if not target.is_known:  # features then tell an orderer nothing
        parts = {}
        X = X[:, :0]
    features = [feature for part in parts.values() for feature in part.features]
    if choices.numbered:
        X = np.column_stack([X, assigned.rows])
        features.append("")

    kept = _by_task(assigned, Task("", X, target.y)._at(times, groups))
    tasks = TaskSet(kept, target.loss, features, sheet.notes, target.labels)
    is_open = target.is_known and target.loss == "squared" and not (choices.loss or earlier)
    if is_open and may_be_labels(target.y):
        tasks._may_be_labels = True
        tasks._target_note = amounts_note(choices.target, target.y, None)
    columns = assigned.candidates | {choices.target: assigned.target_column}
    categorical = [name for name, column in columns.items() if column and column.kind == "categories"]
    files = [file for column in columns.values() if isinstance(column, Contents) for file in column.files]
    as_read = replace(choices, features=list(parts), categorical=categorical, loss=target.loss)
    tasks._coding = Coding(as_read, parts, target.labels, None, files)
    tasks._encoders = {
        name: {"name": encoder.name, "revision": encoder.revision} for name, encoder in tasks._coding.encoders.items()
    }
    if choices.numbered:
        tasks._sheet = replace(sheet, columns=cells, sides=assigned.sheet_sides)
    return tasks


def _by_task(assigned: Assignment, rows: Task) -> list[Task]:
    sizes = np.bincount(assigned.owners, minlength=len(assigned.task_names))
    tasks = []
    emptied = []
    for name, size, end in zip(assigned.task_names, sizes, np.cumsum(sizes).tolist(), strict=True):
        if size:
            own = rows[end - size : end]
            tasks.append(own._as(name, own.X, own.y))
        else:
            emptied.append(name)
    if emptied:
        assigned.notes.append(f"Left out tasks with no complete row: {few(emptied)}.")
    return tasks


def _features(assigned: Assignment, earlier: Coding | None) -> tuple[dict[str, Part], Floats]:
    """Return how each column is coded, and the features of the assigned rows."""
    choices = assigned.choices
    notes = assigned.notes if assigned.target.is_known else []
    columns = assigned.candidates
    if choices.numbered and not choices.encoder:
        columns = {name: column for name, column in columns.items() if not isinstance(column, Contents)}
    if earlier:
        parts = earlier.parts
        extra = [name for name in assigned.sheet.header if name not in {*columns, *choices.roles}]
        if extra and not assigned.sheet.of_images:
            notes.append(f"Left out what was no feature in the earlier table: {few(extra)}.")
    else:
        parts = {name: coding.part_of(name, columns[name], assigned.rows, choices.encoder, notes) for name in columns}
    width = sum(len(part.features) for part in parts.values())
    if not width and choices.numbered:
        return {}, np.empty((len(assigned.rows), 0))
    if not width:
        left = [f"'{name}'" for name, column in assigned.unused.items() if isinstance(column, Categories)]
        fix = f"If one of {few(left)} holds texts or images, name it by --text or --images" if left else "Add one"
        raise TaskOrderError(f"No column is left as a feature. {fix}, or name one among the features.")
    if numeric := [name for name, part in parts.items() if part.kind == "numbers"]:
        notes.append(f"Numeric features: {few(numeric, 30)}.")
    limits.check_size(len(assigned.task_names), width, len(assigned.rows), choices.components)
    return parts, coding.features(columns, list(parts.values()), assigned.rows, notes)


def _for_script(assigned: Assignment) -> tuple[dict[str, Part], Floats]:
    """Return the features, or none if they cannot be made. Only orderers and stand-ins would use them."""
    wanted = np.isin(np.arange(len(assigned.sheet.rows)), assigned.rows)
    try:
        complete(assigned.candidates, assigned.sheet, assigned.choices, wanted)
        return _features(assigned, None)
    except TaskOrderError as error:
        if assigned.choices.encoder:
            raise
        if assigned.target.is_known:
            assigned.notes.append(
                "The columns could not be read as features, so the search works from your scores alone. "
                f"The reason: {error}"
            )
        return {}, np.empty((len(assigned.rows), 0))


def later_features(table: pd.DataFrame, earlier: Coding) -> Floats:
    """Return the features of rows that have the features' columns of an earlier table, and perhaps no other."""
    categorical = [name for name in earlier.choices.categorical if name in earlier.parts]
    header = column_names(table.columns)
    choices = Choices(features=list(earlier.parts), categorical=categorical, off=["time", "group"]).spelt_as(header)
    cells = dict(zip(header, (cells for _, cells in table.items()), strict=True))
    sheet = Sheet(header, cells, pd.RangeIndex(1, len(table) + 1))
    names = choices.candidates(header)
    rows = np.arange(len(table))
    columns = select(ColumnReader(sheet, None), choices, names, 0 * rows, earlier).used
    complete(columns, sheet, choices, rows >= 0)
    return coding.features({name: columns[name] for name in names}, list(earlier.parts.values()), rows, [], keep=False)


def _uncoded(X: Floats, parts: dict[str, Part]) -> list[Floats]:
    """Return the columns of X, with each one-hot block as one."""
    blocks = np.split(X, np.cumsum([len(part.features) for part in parts.values()])[:-1], axis=1)
    pairs = zip(blocks, parts.values(), strict=False)
    return [column for block, part in pairs for column in ([block.argmax(axis=1)] if part.levels else block.T)]
