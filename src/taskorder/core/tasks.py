"""The one data model: a task, and a set of tasks with the same features."""

import copy
import functools
from collections import Counter
from collections.abc import Callable, Hashable, Iterable, Iterator, Mapping, Sequence
from typing import Any, Literal, TypeVar
from weakref import WeakKeyDictionary

import numpy as np
from numpy.typing import ArrayLike

from taskorder.core import limits
from taskorder.core.arrays import Floats, Ints, read_only
from taskorder.core.errors import TaskOrderError, unknown
from taskorder.core.names import split_list

T = TypeVar("T")

Loss = Literal["squared", "logistic"]
LOSSES: tuple[Loss, ...] = ("squared", "logistic")
FEW_ROWS = 4  # a task with fewer says little


class Task:
    """One task's rows, which are read only.

    Args:
        name: The task's name.
        X: The features, with a row for each example and no bias column.
        y: The targets. A class goes by its number, from 0.

    Example:
        >>> task = Task("north", [[1.0], [2.0], [3.0]], [2, 4, 6])
        >>> len(task), task[:2].y.tolist()
        (3, [2.0, 4.0])
    """

    __slots__ = ("X", "__weakref__", "_columns", "_groups", "_times", "name", "y")

    def __init__(self, name: str, X: ArrayLike, y: ArrayLike) -> None:
        self.name, self._columns = str(name), column_labels(X)
        self._times: Floats | None = None
        self._groups: Ints | None = None
        try:
            self.X: Floats = read_only(np.asarray(X, dtype=np.float64, order="C"))
            self.y: Floats = read_only(np.asarray(y, dtype=np.float64, order="C"))
        except (TypeError, ValueError) as error:
            raise TaskOrderError(f"Task '{name}' must hold numbers only ({error}).") from None
        if self.X.ndim != 2 or self.y.shape != self.X.shape[:1]:
            raise TaskOrderError(
                f"Task '{name}' has X of shape {self.X.shape} and y of shape {self.y.shape}. "
                "Give X as rows by features, and y as one value for each row."
            )

    def __len__(self) -> int:
        return len(self.y)

    def __repr__(self) -> str:
        return f"Task({self.name!r}, {len(self)} rows)"

    def __deepcopy__(self, memo: object) -> "Task":
        return self

    def __getitem__(self, rows: slice | Ints) -> "Task":
        times, groups = (None if each is None else each[rows] for each in (self._times, self._groups))
        return Task(self.name, self.X[rows], self.y[rows])._at(times, groups)

    def _at(self, times: Any, groups: Any) -> "Task":
        """Gives a new task's rows their times and their groups, or None. The benchmark splits them by those.

        Groups may have a second column, for inputs that several groups share (see `dependence.with_equal`).
        """
        self._times, self._groups = times, groups
        return self

    def _as(self, name: str, X: Floats, y: Floats) -> "Task":
        """The same rows with other values."""
        return Task(name, X, y)._at(self._times, self._groups)


class TaskSet:
    """Tasks that share their features. Its attribute `first` names the tasks that every order starts with.

    Args:
        tasks: The tasks, each with a name of its own.
        loss: "squared" for a regression. With "logistic", a target is the number of its class, from 0.
        features: The features' names. By default they are x1, x2 and so on.
        notes: What a reader inferred on the way.
        classes: The classes' names. Tasks may have different classes.
        dealt: Whether each split of the benchmark deals the classes into tasks anew. The `first` tasks keep theirs.

    Example:
        >>> tasks = TaskSet([Task("north", [[1.0], [2.0]], [2, 4]), Task("south", [[3.0]], [5])], "squared")
        >>> tasks.names, len(tasks["north"])
        (['north', 'south'], 2)
    """

    first: tuple[str, ...] = ()
    _components: int | None = None
    """The features are still to be projected on so many, learned on training rows."""
    _coding: Any = None
    """How they were made from a table."""
    _sheet: Any = None
    """For a user's script, the table with all its columns."""
    _encoders: Mapping[str, Mapping[str, str]] = {}
    """The name and the revision of each column's encoder."""
    _shipped: Any = None
    """The catalog's entry, if they were loaded by name."""
    _may_be_labels = False
    """Whether the target was taken for amounts, but runs over a few whole numbers as labels do."""
    _target_note = ""
    """The one of the `notes` that says so. It is dropped if the target is taken for labels after all."""
    _places: dict[int, int] | None = None
    """Each class's place within its task, if that does not go by the classes' numbers."""
    _scaled_on_pool = False
    """Whether each run learns the scaling on its own pool, and not on all of a split's training rows."""

    def __init__(
        self,
        tasks: Iterable[Task],
        loss: Loss,
        features: Sequence[str] = (),
        notes: Sequence[str] = (),
        classes: Sequence[str] = (),
        dealt: bool = False,
    ) -> None:
        self.tasks = tuple(tasks)
        if loss not in LOSSES:
            raise unknown("loss", loss, LOSSES)
        if not self.tasks:
            raise TaskOrderError("There are no tasks. Give at least one.")
        self.loss = loss
        self.features = tuple(features) or tuple(f"x{j + 1}" for j in range(self.tasks[0].X.shape[1]))
        self.notes = tuple(notes)
        name, count = Counter(self.names).most_common(1)[0]
        if count > 1:
            raise TaskOrderError(f"{count} tasks are named '{name}'. Give each a name of its own.")
        first = next((task._columns for task in self.tasks if task._columns), ())
        for task in self.tasks:
            check_task(task, len(self.features), loss)
            check_column_order(task.name, task._columns, first)
        self.classes, self.dealt = _class_names(self.tasks, classes) if loss == "logistic" else (), dealt

    @property
    def names(self) -> list[str]:
        return [task.name for task in self.tasks]

    @property
    def _width(self) -> int:
        """The features that a learner gets."""
        return self._components or len(self.features)

    def _holding(self, tasks: Iterable[Task]) -> "TaskSet":
        """The same set with other rows."""
        other = copy.copy(self)
        other.tasks = tuple(tasks)
        return other

    def __len__(self) -> int:
        return len(self.tasks)

    def __iter__(self) -> Iterator[Task]:
        return iter(self.tasks)

    def __getitem__(self, key: int | str) -> Task:
        """A task, by position or by name."""
        if not isinstance(key, str):
            return self.tasks[key]
        if key not in self.names:
            raise unknown("task", key, self.names)
        return self.tasks[self.names.index(key)]

    def __repr__(self) -> str:
        rows = sum(map(len, self.tasks))
        return f"TaskSet({len(self)} tasks, {len(self.features)} features, {rows} rows, {self.loss} loss)"


def pinned_names(first: str | Sequence[object], names: Sequence[str]) -> tuple[str, ...]:
    """Those that a user gives, as a list or with commas. "none" is none, unless a task is called so."""
    given = [first] if isinstance(first, str) or not isinstance(first, Iterable) else first
    listed = ([name] if name in names else split_list(name) for name in map(str, given))
    wanted = tuple(dict.fromkeys(name for each in listed for name in each))
    if wanted == ("none",) and "none" not in names:
        return ()
    for name in (name for name in wanted if name not in names):
        raise unknown("task to come first,", name, names[:20])
    return wanted


def with_first(tasks: TaskSet, first: str | Sequence[object] | None) -> TaskSet:
    """With None, those that come first stay as they are."""
    pinned = tasks._holding(tasks)
    pinned.first = tasks.first if first is None else pinned_names(first, tasks.names)
    return pinned


def present_first(first: Sequence[str], names: Sequence[str]) -> tuple[str, ...]:
    """Of tasks that are about to be ordered."""
    if (present := tuple(name for name in first if name in names)) and len(names) - len(present) < 2:
        raise TaskOrderError("Fewer than 2 tasks are left to order after those that come first. Set first to 'none'.")
    return present


def is_uneven(tasks: TaskSet) -> bool:
    """Whether some task has over twice the usual number of rows, which alone can make it the better start."""
    sizes = [len(task) for task in tasks if task.name not in tasks.first]
    return bool(max(sizes) > 2 * np.median(sizes))


def pooled(tasks: Sequence[Task]) -> Task:
    """All the tasks' rows as one task."""
    X = np.concatenate([task.X for task in tasks]) if len(tasks) > 1 else tasks[0].X
    rows = Task("pooled", X, np.concatenate([task.y for task in tasks]))
    marks = zip(*((task._times, task._groups) for task in tasks), strict=True)
    return rows._at(*(None if any(own is None for own in each) else np.concatenate(each) for each in marks))


def kept_with_rows(function: Callable[..., T]) -> Callable[..., T]:
    """Work out `function(rows, *arguments)` once, and forget it when the rows are gone."""
    kept: WeakKeyDictionary[Task, dict[Hashable, T]] = WeakKeyDictionary()

    @functools.wraps(function)
    def remembering(rows: Task, *arguments: Hashable) -> T:
        known = kept.setdefault(rows, {})
        if arguments not in known:
            known[arguments] = function(rows, *arguments)
        return known[arguments]

    return remembering


def check_task(task: Task, features: int, loss: Loss) -> None:
    """Refuse a task that cannot be learned."""
    if not len(task):
        raise TaskOrderError(f"Task '{task.name}' has no rows. Give it some, or leave it out.")
    if task.X.shape[1] != features:
        raise TaskOrderError(
            f"Task '{task.name}' has {task.X.shape[1]} features where {features} are expected. "
            "Give every task the same features."
        )
    if not (np.isfinite(task.X).all() and np.isfinite(task.y).all()):
        row, column = np.argwhere(~np.isfinite(np.column_stack([task.X, task.y])))[0]
        where = "the target" if column == features else f"feature {column + 1}"
        raise TaskOrderError(
            f"Task '{task.name}', row {row + 1}: {where} is missing or infinite. Fill it, or remove the row."
        )
    if loss == "logistic" and ((task.y < 0) | (task.y % 1 != 0)).any():
        raise TaskOrderError(f"Task '{task.name}' has targets other than 0, 1, 2 and so on. Number the classes from 0.")


def _class_names(tasks: Sequence[Task], given: Sequence[str]) -> tuple[str, ...]:
    count = max(2, 1 + int(max(task.y.max() for task in tasks)))
    limits.check_limit("classes", count, limits.CLASSES, "Number the classes from 0, or merge some")
    if 0 < len(given) < count:
        raise TaskOrderError(f"There are {count} classes and {len(given)} names. Give each class a name.")
    return tuple(map(str, given if len(given) else range(count)))


def column_labels(X: object) -> tuple[Hashable, ...]:
    """Those of a DataFrame. An array has none."""
    return tuple(getattr(X, "columns", ()))


def check_column_order(task: Hashable, columns: Sequence[Hashable], expected: Sequence[Hashable]) -> None:
    """Features go by position, so a column that has moved would be taken for another."""
    if tuple(columns) != tuple(expected) and set(columns) == set(expected):
        found, wanted = next(pair for pair in zip(columns, expected, strict=False) if pair[0] != pair[1])
        raise TaskOrderError(
            f"Task '{task}' has its columns in another order: '{found}' stands where '{wanted}' stood before. "
            "Give the columns in the same order every time."
        )
