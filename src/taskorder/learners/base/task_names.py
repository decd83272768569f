"""Which task a model's rows are of: one name, a name for each row, or a DataFrame's index."""

from collections.abc import Hashable, Iterator
from typing import Any

from taskorder.core.errors import TaskOrderError

INDEX = "task"
"""A DataFrame's index of this name says which task each row is of."""


class _NotGiven:
    def __repr__(self) -> str:
        return "<not given>"


NOT_GIVEN: Any = _NotGiven()


def in_index(X: Any, default: Any) -> Any:
    names = getattr(getattr(X, "index", None), "names", ())
    return X.index.get_level_values(INDEX).tolist() if INDEX in names else default


def one_task(X: Any, task: Any) -> Any:
    """That which is given, or else that of the index. If the index has several, they are all returned."""
    names = in_index(X, None) if task is None else None
    return task if not names else names[0] if len(set(names)) == 1 else names


def rows_by_task(task: Any, *arrays: Any) -> Iterator[tuple[Hashable, Any]]:
    """Each task's name and its rows."""
    if isinstance(task, Hashable):
        yield task, slice(None)
        return
    if not len(task) or any(len(array) != len(task) for array in arrays):
        raise TaskOrderError(f"There are {len(task)} task names. Give one name, or one for each row.")
    rows: dict[Hashable, list[int]] = {}
    for row, name in enumerate(task):
        rows.setdefault(name, []).append(row)
    yield from rows.items()
