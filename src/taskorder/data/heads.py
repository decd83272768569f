"""The labels that a learner gets under each kind of heads."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from taskorder.core.arrays import Floats
from taskorder.core.errors import TaskOrderError
from taskorder.core.problem import Problem
from taskorder.core.tasks import Task, TaskSet, present_first


def pose(tasks: TaskSet, heads: str, protocol: str) -> tuple[Sequence[Task], Problem]:
    """Under "class" a label is the class. Under "shared" and "task" it is the class's place within its task."""
    problem = Problem(tasks.loss, tasks._width, 2, heads, protocol, first=present_first(tasks.first, tasks.names))
    if len(tasks.classes) <= 2:
        return tasks.tasks, problem
    own, used = _classes(tasks)
    if heads == "class" and len(used) > 2:
        return tasks.tasks, replace(problem, classes=len(tasks.classes))
    if _mostly_common(own, used):
        own = [used] * len(own)
    elif max(map(len, own)) == 1:
        raise TaskOrderError(
            "Each task has one class, so a head for each task has nothing to tell apart. Set heads to class."
        )
    placed = []
    for task, classes in zip(tasks, own, strict=True):
        places = [tasks._places[int(each)] for each in classes] if tasks._places else range(len(classes))
        placed.append(task._as(task.name, task.X, np.array(places, dtype=float)[classes.searchsorted(task.y)]))
    apart = {}
    if heads == "task" and any(len(classes) < len(used) for classes in own):
        apart = {task.name: tuple(map(int, classes)) for task, classes in zip(tasks, own, strict=True)}
    return placed, replace(problem, classes=max(2, *map(len, own)), own=apart)


def doubt_about_head(tasks: TaskSet, heads: str) -> str:
    """What a shared head does where tasks have some classes in common, but not all. Otherwise empty."""
    if heads != "shared" or len(tasks.classes) <= 2:
        return ""
    own, used = _classes(tasks)
    if _mostly_common(own, used):
        if min(map(len, own)) == len(used):
            return ""
        return (
            f"The tasks have most of their classes in common, so each of the {len(used)} keeps one label in all tasks."
        )
    places: dict[float, int] = {}
    for label, place in ((label, place) for classes in own for place, label in enumerate(classes.tolist())):
        if places.setdefault(label, place) != place:
            return (
                f"The class '{tasks.classes[int(label)]}' has different places in different tasks, so the shared head "
                "is asked for two labels for it. To give each class one label, set heads to class."
            )
    return ""


def _classes(tasks: TaskSet) -> tuple[list[Floats], Floats]:
    """Each task's, and all."""
    own = [np.unique(task.y) for task in tasks]
    return own, np.unique(np.concatenate(own))


def _mostly_common(own: Sequence[Floats], used: Floats) -> bool:
    """Whether a task has over half of the classes, on average. One that lacks a class then merely has no rows of it."""
    return len(used) <= 2 or 2 * sum(map(len, own)) > len(own) * len(used)
