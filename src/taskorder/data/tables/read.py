"""Users' own tasks, from a table, a folder or a MATLAB file."""

import os
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

import pandas as pd

from taskorder.data import prepared
from taskorder.data.deal import ClassesPerTask, deal
from taskorder.data.tables.columns import few, natural
from taskorder.data.tables.matlab import read_cells
from taskorder.data.tables.sheets import PARQUET, TEXT, WORKBOOK, Sheet, from_frame, header_key, read_sheet
from taskorder.data.tables.table import Choices, match, remarks, to_tasks
from taskorder.errors import TaskOrderError, unknown
from taskorder.files import Damaged
from taskorder.limits import check_size
from taskorder.store.parquet import read_metadata
from taskorder.tasks import LOSSES, Loss, Task, TaskSet

_FILE_COLUMN, _ONE_TASK = "<file>", "<table>"


def read_tasks(
    source: str | os.PathLike[str] | pd.DataFrame,
    task: str | None = None,
    target: str | None = None,
    *,
    features: Sequence[str] | None = None,
    exclude: Sequence[str] = (),
    categorical: Sequence[str] = (),
    loss: Loss | None = None,
    missing: str = "refuse",
    decimal: str | None = None,
    encoding: str | None = None,
    sheet: str | None = None,
    classes_per_task: ClassesPerTask | None = None,
) -> TaskSet:
    """Read one long table (CSV, TSV, Parquet, xlsx or a DataFrame), a folder of them, or a .mat file.

    `task` and `target` name columns; in a folder each file is a task. All other columns are features,
    unless `features` or `exclude` say otherwise. `categorical` names columns whose numbers are only
    codes. `loss` overrides what the target's values suggest. `missing="drop"` leaves out rows with
    empty cells. `decimal`, `encoding` and `sheet` settle a file that is ambiguous.

    A table with no task column needs `classes_per_task`, which deals its classes into tasks: so many to
    each in sorted order, or in the groups listed, as in "cat+dog,car+ship" or [["cat", "dog"], ["car", "ship"]].

    What was inferred is in the result's `notes`.

    >>> table = pd.DataFrame({"shop": ["007", "NA", "007"], "day": ["Sat", "Sat", "Sun"], "sold": [3, 1, 4]})
    >>> tasks = read_tasks(table, task="shop", target="sold")
    >>> tasks.names, tasks.features
    (['007', 'NA'], ('day=Sat', 'day=Sun'))
    """
    for name, value, valid in (
        ("loss", loss, LOSSES),
        ("rule for missing", missing, ("refuse", "drop")),
        ("decimal mark", decimal, ".,"),
    ):
        if value is not None and value not in list(valid):
            raise unknown(name, value, [f"'{each}'" for each in valid])
    features, exclude, categorical = (
        [n] if isinstance(n, str) else [] if n is None else list(map(str, n)) for n in (features, exclude, categorical)
    )
    task, target = ("" if name is None else str(name) for name in (task, target))
    choices = Choices(task, target, features, exclude, categorical, loss, missing, decimal, classes_per_task)
    if classes_per_task is not None and (task or loss == "squared"):
        raise TaskOrderError("classes_per_task makes the tasks from classes. Give no task column, and no loss.")
    if isinstance(source, pd.DataFrame):
        _need_names(choices)
        return _from_sheet(from_frame(source), choices)

    if not isinstance(source, str | os.PathLike):
        raise TaskOrderError(f"Give a path or a DataFrame, not a {type(source).__name__}.")
    path = Path(source).expanduser()
    if not path.exists():
        raise TaskOrderError(f"{path} is not there. Check the path.")
    if classes_per_task is not None and (path.is_dir() or path.suffix.lower() == ".mat" or _is_prepared(path)):
        raise TaskOrderError(f"{path} has tasks of its own. Give classes_per_task only for one table.")
    if path.suffix.lower() == ".mat":
        return _reviewed(_select(read_cells(path, target or None, loss), choices))
    try:
        if _is_prepared(path):
            return prepared.load(path)
        if path.is_dir():
            _need_names(choices := replace(choices, task=_FILE_COLUMN))
            if task:
                raise TaskOrderError("In a folder each file is a task. Leave the task column out, or exclude it.")
            return _from_sheet(_read_folder(path, choices.target, encoding, sheet), choices)
        _need_names(choices)
        return _from_sheet(read_sheet(path, list(filter(None, [task, target])), encoding, sheet), choices)
    except Damaged as error:  # as Damaged, the workflow would take the user's file for its own, and remove it
        raise TaskOrderError(str(error)) from None
    except (TaskOrderError, OSError) as error:
        raise TaskOrderError(f"{path}: {getattr(error, 'strerror', None) or error}") from None


def _is_prepared(path: Path) -> bool:
    return "sizes" in read_metadata(path)


def _need_names(choices: Choices) -> None:
    roles = ("task", "target") if choices.classes_per_task is None else ("target",)
    if absent := [role for role in roles if not getattr(choices, role)]:
        other = " With no task column, deal the classes by --classes-per-task N." if absent == ["task"] else ""
        raise TaskOrderError(f"Name the {' and the '.join(absent)} column, as in --{absent[0]} COLUMN.{other}")


def _from_sheet(sheet: Sheet, choices: Choices) -> TaskSet:
    if choices.classes_per_task is None:
        return _reviewed(to_tasks(sheet, choices))
    sheet.frame = sheet.frame.assign(**{_ONE_TASK: "all"})
    table = to_tasks(sheet, replace(choices, task=_ONE_TASK, categorical=[*choices.categorical, choices.target]))
    return _reviewed(deal(table, choices.classes_per_task))


def _reviewed(tasks: TaskSet) -> TaskSet:
    check_size(len(tasks), len(tasks.features))
    tasks.notes += tuple(remarks(tasks))
    return tasks


def _select(tasks: TaskSet, choices: Choices) -> TaskSet:
    """A MATLAB file's features are called x1, x2 and so on."""
    if choices.categorical or choices.missing == "drop":
        raise TaskOrderError("'categorical' and 'missing' are for tables. Export the MATLAB file as one.")
    names = [match(name, tasks.features) for name in choices.features or tasks.features]
    excluded = [match(name, tasks.features) for name in choices.exclude]
    kept = [tasks.features.index(name) for name in names if name not in excluded]
    notes = [*tasks.notes, *["Regression on the targets as they are."] * (tasks.loss == "squared")]
    selected = (Task(t.name, t.X[:, kept], t.y) for t in tasks)
    return TaskSet(selected, tasks.loss, [tasks.features[j] for j in kept], notes, tasks.classes)


def _read_folder(folder: Path, target: str, encoding: str | None, sheet: str | None) -> Sheet:
    """Files are taken in natural order, 2 before 10. Columns are matched by name."""
    visible = [path for path in folder.iterdir() if not path.name.startswith((".", "~$"))]
    visible.sort(key=lambda path: natural(path.name))
    files = [path for path in visible if path.is_file() and path.suffix.lower() in TEXT + WORKBOOK + PARQUET]
    if not files:
        raise TaskOrderError("It holds no CSV, TSV, Parquet or xlsx file.")
    if len({path.stem for path in files}) < len(files):
        raise TaskOrderError("Two files have the same name but for their ending. Keep one for each task.")
    check_size(len(files), 0)
    whole, frames, header = Sheet(pd.DataFrame()), {}, dict[str, str]()
    if others := sorted(path.name for path in set(visible) - set(files)):
        whole.notes.append(f"Left out what is not a table: {few(others)}.")
    for path in files:
        try:
            part = read_sheet(path, [target], encoding, sheet)
        except TaskOrderError as error:
            raise TaskOrderError(f"{path.name}: {error}") from None
        keys = {header_key(name): name for name in part.frame.columns}
        header = header or keys
        if odd := [(header | keys)[key] for key in header.keys() ^ keys.keys()]:
            raise TaskOrderError(
                f"{path.name} and {files[0].name} differ in the columns {few(sorted(odd))}. Make them alike."
            )
        frame = part.frame.rename(columns={name: header[key] for key, name in keys.items() if keys is not header})
        frames[path.name] = frame.assign(**{_FILE_COLUMN: path.stem})
        whole.notes += [f"{path.name}: {note}" for note in part.notes]
        whole.semicolons |= part.semicolons
    whole.frame = pd.concat(frames)
    return whole
