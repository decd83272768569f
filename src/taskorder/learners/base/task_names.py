"""Which task a model's rows are of: one name, a name for each row, or a DataFrame's index."""

import difflib
import inspect
import traceback
from collections.abc import Hashable, Iterable, Iterator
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


def require_no_index_dropped() -> None:
    """Refuse rows that come with no task, if a Pipeline that calls us was given their tasks in its index.

    Most transformers return a bare array, and only the pipeline's own call still knows what it was given.
    """
    for frame, _ in traceback.walk_stack(inspect.currentframe()):
        is_pipelines = frame.f_globals.get("__name__", "").endswith("learn.pipeline")  # or imblearn's
        if is_pipelines and len(set(in_index(frame.f_locals.get("X"), ()))) > 1:
            raise TaskOrderError(
                f"A step of the pipeline dropped the index '{INDEX}', so all rows would count as one task. "
                'Keep it with pipeline.set_output(transform="pandas").'
            )


def unknown_task(name: Hashable, known: Iterable[Hashable]) -> TaskOrderError:
    """Return the error for a task that a model has not met, which is most often a misspelt one."""
    (nearest,) = difflib.get_close_matches(str(name), list(map(str, known)), 1, 0)
    return TaskOrderError(
        f"Unknown task '{name}'. The nearest is '{nearest}'. For a new task, give task=None, or transfer its rows."
    )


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
