"""Users' own tasks, from a table, a folder or a MATLAB file."""

import os
import re
import zipfile
from collections import Counter
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any, TypeAlias

import pandas as pd

from taskorder.core.errors import TaskOrderError
from taskorder.core.files import Damaged
from taskorder.core.limits import check_size
from taskorder.core.names import few
from taskorder.core.tasks import FEW_ROWS, Loss, Task, TaskSet, with_first
from taskorder.data import prepared
from taskorder.data.deal import ClassesPerTask, deal, members_of
from taskorder.data.encoders.files import Files
from taskorder.data.encoders.models import TEXTS
from taskorder.data.scaling import Scaling, to_be_projected
from taskorder.data.tables.cells.sheets import Sheet, from_frame
from taskorder.data.tables.choices import Choices, header_key
from taskorder.data.tables.coding import Coding
from taskorder.data.tables.files.endings import holds_images
from taskorder.data.tables.files.folders import read_folder
from taskorder.data.tables.files.formats import read_file
from taskorder.data.tables.files.image_folders import image_choices, read_images
from taskorder.data.tables.files.matlab import holds_tasks, read_cells
from taskorder.data.tables.table import to_tasks
from taskorder.store.parquet import read_metadata

Source: TypeAlias = str | os.PathLike[str] | pd.DataFrame

_CODED = ("features", "exclude", "categorical", "loss", "classes_per_task", "components", "text", "images", "encoder")


def read_tasks(
    source: Source,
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
    first: str | Sequence[str] | None = None,
    time: str | None = None,
    group: str | None = None,
    components: int | None = None,
    text: str | None = None,
    images: str | None = None,
    encoder: str | os.PathLike[str] | None = None,
    like: TaskSet | None = None,
) -> TaskSet:
    """Read tasks from one long table, a folder with a table for each task, a .mat file, or images.

    Args:
        source: A path or a DataFrame. A folder or a zip of images is laid out as class/file or task/class/file.
        task: The column that says which task a row belongs to.
        target: The column to predict.
        features: The columns to use. By default, all other columns are features.
        exclude: The columns to leave out.
        categorical: The columns whose numbers are only codes.
        loss: "squared" or "logistic". By default, the target's values decide.
        missing: "refuse" rows with empty cells, or "drop" them.
        decimal: The decimal mark, where the file leaves it open.
        encoding: The file's encoding, such as "cp1250".
        sheet: The sheet of a workbook.
        classes_per_task: Deals the classes of a table with no task column into tasks: so many to each in sorted order,
            as in 2 or [50, 10, 10], or in groups, as in "cat+dog,car+ship" or [["cat", "dog"], ["car", "ship"]].
        first: The tasks that every order starts with. By default, a first task with more classes than the others.
        time: A column of dates or numbers. Rows are sorted by it, and tests are on the later ones. One is looked for
            unless this is "none".
        group: A column of subjects, whose rows stay on one side of a split. One is looked for unless this is "none".
        components: Replaces the features by so many principal components, learned on all rows read.
        text: A column of texts.
        images: A column of images, or of their paths.
        encoder: For texts or images: a Hugging Face model's name or folder, "words" or "pixels".
        like: Tasks that were read before. The new table gets their task, target and time columns, features, classes,
            encoder and components.

    Returns:
        The tasks. Their `notes` say what was inferred.

    Example:
        >>> table = pd.DataFrame({"shop": ["007", "NA", "007"], "day": ["Sat", "Sat", "Sun"], "sold": [3, 1, 4]})
        >>> tasks = read_tasks(table, task="shop", target="sold")
        >>> tasks.names, tasks.features
        (['007', 'NA'], ('day=Sat', 'day=Sun'))
        >>> read_tasks(pd.DataFrame({"shop": ["new"], "day": ["Sun"], "sold": [2]}), like=tasks)[0].X
        array([[0., 1.]])
    """
    options: dict[str, Any] = {"task": task, "target": target, "time": time, "classes_per_task": classes_per_task}
    options |= {"features": features, "exclude": exclude, "categorical": categorical, "components": components}
    options |= {"loss": loss, "missing": missing, "decimal": decimal, "encoding": encoding, "sheet": sheet}
    options |= {"group": group, "text": text, "images": images, "encoder": encoder}
    if like is not None:
        return with_first(_read_like(source, Choices.of(**options), like), first)
    tasks = unprojected(source, first, **options)
    if not tasks._components:
        return tasks
    projection = Scaling.learn(tasks.tasks, None, components=tasks._components)
    tasks._coding = tasks._coding and replace(tasks._coding, projection=projection)
    return projection.of_set(tasks)


def unprojected(source: Source, first: str | Sequence[str] | None = None, **options: Any) -> TaskSet:
    """As `read_tasks`, but components are left to be learned on training rows."""
    choices = Choices.of(**options)
    if choices.classes_per_task is None:
        return with_first(_reviewed(_read(source, choices, None), choices), first)
    if choices.task or choices.loss == "squared":
        raise TaskOrderError("classes_per_task makes the tasks from classes. Give no task column, and no loss.")
    table = _read(source, replace(choices, categorical=[*choices.categorical, choices.target]), None)
    tasks = deal(table, choices.classes_per_task)
    tasks._coding = replace(table._coding, labels=list(dict.fromkeys([*tasks.classes, *table.classes])))
    return with_first(_reviewed(tasks, choices), first)


def _read_like(source: Source, given: Choices, like: TaskSet) -> TaskSet:
    if not isinstance(earlier := getattr(like, "_coding", None), Coding):
        raise TaskOrderError("'like' takes tasks that read_tasks has read from a table. Give those.")
    if clash := [key for key in _CODED if getattr(given, key)]:
        raise TaskOrderError(
            f"With 'like', the earlier table decides the features and the classes. Leave '{clash[0]}' out."
        )
    old = earlier.choices
    target = given.target or old.target
    categorical = [target if name == old.target else name for name in old.categorical]
    time = "" if "time" in given.off else given.time or old.time
    choices = replace(given, target=target, time=time, categorical=categorical, off=["time", *given.off, *old.off])
    text = next((name for name, own in earlier.encoders.items() if own.kind == TEXTS), "")
    choices = replace(choices, features=old.features, components=old.components, text=text)
    if not given.task and not _is_folder_without(source, old.task, choices):
        choices = replace(choices, task=old.task)
    if not choices.task:
        choices = replace(choices, classes_per_task=old.classes_per_task)
    tasks = _read(source, choices, earlier)
    if choices.classes_per_task is not None:
        tasks = deal(tasks, [members_of(name, like.classes) for name in like.names])
    tasks._coding, tasks.first = earlier, tuple(name for name in like.first if name in tasks.names)
    return _reviewed(earlier.projection.of_set(tasks) if earlier.projection else tasks, given)


def _is_folder_without(source: Source, column: str, choices: Choices) -> bool:
    if not isinstance(source, str | os.PathLike) or not (path := Path(source).expanduser()).is_dir():
        return False
    if holds_images(path, choices.target):
        return False
    return header_key(column) not in map(header_key, read_folder(path, choices, files_are_tasks=False).header)


def _read(source: Source, choices: Choices, earlier: Coding | None) -> TaskSet:
    if not isinstance(source, pd.DataFrame | str | os.PathLike):
        raise TaskOrderError(f"Give a path or a DataFrame of pandas, not this {type(source).__name__}.")
    path = None if isinstance(source, pd.DataFrame) else Path(source).expanduser()
    if path and not path.exists():
        raise TaskOrderError(f"{path} does not exist. Check the path.")
    if path and (holds_tasks(path, choices) if path.suffix.lower() == ".mat" else "sizes" in read_metadata(path)):
        return _ready_made(path, choices, earlier)
    in_folder, dealt = bool(path and path.is_dir()), choices.classes_per_task is not None
    of_images = bool(path and holds_images(path, choices.target))
    needed = {} if of_images else {"task": not (in_folder or dealt), "target": dealt or not choices.numbered}
    absent = [role for role in needed if needed[role] and not getattr(choices, role)]
    if absent:
        if path and _is_unread_archive(path):
            raise TaskOrderError(
                f"{path} is a damaged zip, or an archive of another kind. Unpack it, and give the folder."
            )
        message = f"Name the {' and the '.join(absent)} column, as in --{absent[0]} COLUMN."
        if absent == ["task"]:
            message += " If there is no task column, group the classes into tasks with --classes-per-task N."
        raise TaskOrderError(message)
    try:
        reading = replace(choices, features=(), exclude=(), components=None) if choices.numbered else choices
        sheet = _read_sheet(path, reading) if path else from_frame(source, reading)
        if of_images:
            choices = image_choices(sheet, choices, is_first=not earlier)
        if dealt:
            sheet.columns[""] = pd.Series("all", index=range(len(sheet.rows)))
        return to_tasks(sheet, choices, earlier)
    except (TaskOrderError, OSError) as error:
        raise TaskOrderError(f"{f'{path}: ' if path else ''}{getattr(error, 'strerror', None) or error}") from None


def _is_unread_archive(path: Path) -> bool:
    return bool(re.search(r"(?i)\.(zip|tar(\.\w+)?|tgz|7z|rar)$", path.name)) and not zipfile.is_zipfile(path)


def _read_sheet(path: Path, choices: Choices) -> Sheet:
    if holds_images(path, choices.target):
        return read_images(path, choices)
    if not path.is_dir():
        return replace(read_file(path, choices), files=Files(path.parent))
    files_are_tasks = not choices.task and choices.classes_per_task is None
    return replace(read_folder(path, choices, files_are_tasks), files=Files(path))


def _ready_made(path: Path, choices: Choices, earlier: Coding | None) -> TaskSet:
    """Prepared data, or a MATLAB file, whose features are called x1, x2 and so on."""
    is_matlab = path.suffix.lower() == ".mat"
    asked: dict[str, object] = {"like": earlier, "time": choices.time, "group": choices.group}
    asked |= {"text": choices.text, "images": choices.images, "encoder": choices.encoder}
    asked["classes_per_task"] = choices.classes_per_task is not None
    asked |= {"categorical": choices.categorical, "missing": is_matlab and choices.missing == "drop"}
    if not is_matlab:
        asked |= {"features": choices.features, "exclude": choices.exclude}
    if options := [key for key, value in asked.items() if value]:
        raise TaskOrderError(f"{path} has tasks of its own, and '{options[0]}' is for a table. Export it as one.")
    if not is_matlab:
        try:
            return prepared.load(path)
        except Damaged as error:  # as Damaged, the workflow would take the user's file for its own, and remove it
            raise TaskOrderError(str(error)) from None
    tasks = read_cells(path, choices.target or None, choices.loss)
    names = replace(choices, task="", target="").candidates(tasks.features)
    kept = list(map(tasks.features.index, names))
    notes = list(tasks.notes)
    if tasks.loss == "squared":
        notes.append("The targets are numbers, so the tasks are regressions.")
    return TaskSet((Task(t.name, t.X[:, kept], t.y) for t in tasks), tasks.loss, names, notes, tasks.classes)


def _reviewed(tasks: TaskSet, choices: Choices) -> TaskSet:
    """With remarks on tasks that are kept, but that the user should know about."""
    folded = Counter(name.casefold() for name in tasks.names)
    untested = [task.name for task in tasks if task._times is not None and task._times.min() == task._times.max()]
    groups = {
        f"Tasks with fewer than {FEW_ROWS} rows are kept, but their scores are unreliable": [
            t.name for t in tasks if len(t) < FEW_ROWS
        ],
        "Tasks with one class are learned, but have no AUC": [
            t.name for t in tasks if len(tasks.classes) == 2 and t.y.min() == t.y.max()
        ],
        "Tasks with only one time are learned, but have no later rows to test on": untested,
        "Tasks in which a class comes only in the later half may be tested on it untrained": [
            t.name for t in tasks if choices.time and tasks.classes and set(t.y) - set(t.y[: (len(t) + 1) // 2])
        ],
        "Tasks that differ only in letter case are kept apart": [n for n in tasks.names if folded[n.casefold()] > 1],
    }
    if len(untested) == len(tasks) > 1:
        raise TaskOrderError(f"No task has two different times. Choose another time than '{choices.time}'.")
    width = len(tasks.features) - tasks.features.count("")
    remarks = [f"{text}: {few(names)}." for text, names in groups.items() if names]
    rows = sum(map(len, tasks))
    size = f", {rows:,} rows and {width} features" if width else f" and {rows:,} rows"
    remarks.append(f"Read {len(tasks):,} tasks{size}.")
    tasks.notes += tuple(remark for remark in remarks if remark not in tasks.notes)  # prepared data have them already
    tasks = to_be_projected(tasks, choices.components)
    check_size(len(tasks), tasks._width)
    return tasks
