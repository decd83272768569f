"""The labels that a learner gets under each kind of heads."""

from collections.abc import Sequence

import numpy as np

from taskorder.arrays import Floats
from taskorder.problem import Problem
from taskorder.tasks import Task, TaskSet


def pose(tasks: TaskSet, heads: str, protocol: str) -> tuple[Sequence[Task], Problem]:
    """Under "class" a label is the class. Under "shared" and "task" it is the class's place within its task."""
    features = len(tasks.features)
    if len(tasks.classes) <= 2:
        return tasks.tasks, Problem(tasks.loss, features, 2, heads, protocol)
    own = [np.unique(task.y) for task in tasks]
    used = np.unique(np.concatenate(own))
    if heads == "class" and len(used) > 2:
        return tasks.tasks, Problem(tasks.loss, features, len(tasks.classes), heads, protocol)
    if len(used) <= 2 or _some_merely_lack_a_class(own, used):
        own = [used] * len(own)
    placed = [Task(task.name, task.X, classes.searchsorted(task.y)) for task, classes in zip(tasks, own, strict=True)]
    apart = {}
    if heads == "task" and any(len(classes) < len(used) for classes in own):
        apart = {task.name: tuple(map(int, classes)) for task, classes in zip(tasks, own, strict=True)}
    return placed, Problem(tasks.loss, features, max(2, *map(len, own)), heads, protocol, apart)


def _some_merely_lack_a_class(own: Sequence[Floats], used: Floats) -> bool:
    """Tasks have classes in common, but not equally many. A class must then keep one label in all of them."""
    sizes = list(map(len, own))
    return sum(sizes) > len(used) and min(sizes) < max(sizes)
