"""A data set by name."""

from pathlib import Path
from typing import Any

from taskorder.core.errors import TaskOrderError, unknown
from taskorder.core.tasks import TaskSet
from taskorder.data.catalog import CATALOG, RawFile
from taskorder.data.deal import ClassesPerTask, deal
from taskorder.data.named import builtin, download, published
from taskorder.data.scaling import to_be_projected


def load_dataset(name: str, *, classes_per_task: ClassesPerTask | None = None) -> TaskSet:
    """One of the data sets that `taskorder list` shows. The split ones take `classes_per_task`, as `read_tasks` does.

    A raw file is taken from the folder TASKORDER_DATA, or else downloaded once into resources/raw.

    >>> load_dataset("digit_pairs")
    TaskSet(45 tasks, 64 features, 1797 rows, logistic loss)
    >>> load_dataset("split_digits").names
    ['0+1', '2+3', '4+5', '6+7', '8+9']
    """
    if name not in CATALOG:
        raise unknown("data set", name, CATALOG)
    entry = CATALOG[name]
    if classes_per_task is not None and not entry.classes_per_task:
        raise TaskOrderError(f"{entry.title} has tasks of its own, and takes no classes_per_task.")
    try:
        paths = list(map(_at_hand, entry.files))
    except TaskOrderError as error:
        raise TaskOrderError(f"{entry.title} is not available. {error} {download.advice(entry.files)}") from None
    tasks = published.read(name, *paths) if paths else getattr(builtin, name)()
    tasks._shipped = entry
    if not entry.classes_per_task:
        return tasks
    return deal(tasks, entry.classes_per_task if classes_per_task is None else classes_per_task)


def unprojected(name: str, components: int | None = None, **options: Any) -> TaskSet:
    """As `load_dataset`, with components that are left to be learned on training rows."""
    return to_be_projected(load_dataset(name, **options), components)


def _at_hand(file: RawFile) -> Path:
    path = download.find(file.name, file.sha256)
    if path is None:
        download.fetch(file.urls, file.sha256, path := download.RAW / file.name)
    return path
