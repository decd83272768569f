"""Large data, cut down so that the time of tuning does not grow with them."""

import numpy as np

from taskorder.core.arrays import Ints
from taskorder.core.seeds import stream
from taskorder.core.tasks import Task, TaskSet

TASKS, ROWS = 200, 1_000  # at most, for tuning and the small benchmark. ROWS is of each task


def sample(tasks: TaskSet, seed: int, keep: str | None = None) -> TaskSet:
    """The same set, if it is small enough. The task `keep` is in it in any case."""
    if len(tasks) <= TASKS and max(map(len, tasks)) <= ROWS:
        return tasks
    rng = stream(seed, "tuning", "sample")
    chosen = set(rng.permutation(len(tasks))[:TASKS].tolist())
    if tasks.dealt:  # each class must keep some rows, and all tasks must stay
        return tasks._holding(task[_of_each_class(task, rng)] for task in tasks)
    some = [task for number, task in enumerate(tasks) if number in chosen or task.name in (keep, *tasks.first)]
    return tasks._holding(task[_some(task, rng)] for task in some)


def _some(task: Task, rng: np.random.Generator) -> Ints:
    """The task still covers the same period."""
    rows = rng.permutation(len(task))
    if task._times is not None:
        rows = rows[np.argsort(~np.isin(rows, [task._times.argmin(), task._times.argmax()]), kind="stable")]
    return rows[:ROWS]


def _of_each_class(task: Task, rng: np.random.Generator) -> Ints:
    groups = [rng.permutation(np.flatnonzero(task.y == label)) for label in np.unique(task.y)]
    return np.concatenate([group[: max(4, ROWS // len(groups))] for group in groups])
