"""A data set by name."""

from taskorder.data import builtin, download, published
from taskorder.data.catalog import CATALOG
from taskorder.errors import TaskOrderError, unknown
from taskorder.tasks import TaskSet


def load_dataset(name: str) -> TaskSet:
    """One of the data sets that `taskorder list` shows.

    A raw file is taken from the folder TASKORDER_DATA, or else downloaded once into resources/raw.

    >>> load_dataset("digit_pairs")
    TaskSet(45 tasks, 64 features, 1797 rows, logistic loss)
    """
    if name not in CATALOG:
        raise unknown("data set", name, CATALOG)
    entry = CATALOG[name]
    if not entry.file:
        return getattr(builtin, name)()
    try:
        path = download.find(entry.file, entry.sha256)
        if path is None:
            download.fetch(entry.urls, entry.sha256, path := download.RAW / entry.file)
    except TaskOrderError as error:
        advice = download.advice(entry.file, entry.urls)
        raise TaskOrderError(f"{entry.title} is not available. {error} {advice}") from None
    return published.read(name, path)
