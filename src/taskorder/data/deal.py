"""Tasks made from one labelled table, by dealing its classes out."""

import re
from collections import Counter
from collections.abc import Iterable, Sequence
from numbers import Integral

import numpy as np

from taskorder.core.errors import TaskOrderError, unknown
from taskorder.core.tasks import TaskSet, pooled

JOIN = "+"  # between the classes in a task's name

ClassesPerTask = int | str | Sequence[str | Sequence[object]]


def deal(table: TaskSet, classes_per_task: ClassesPerTask) -> TaskSet:
    """So many classes to a task, in sorted order; or the groups listed, as in "cat+dog,car+ship"."""
    if isinstance(classes_per_task, str) and re.fullmatch(r"\s*-?\d+\s*", classes_per_task):
        classes_per_task = int(classes_per_task)
    if isinstance(classes_per_task, Integral):
        return _in_groups(table, _even(range(len(table.classes)), int(classes_per_task)), dealt=True)
    groups = _listed(classes_per_task, table.classes)
    tasks = _in_groups(table, groups, dealt=False)
    if unlisted := [name for name in table.classes if name not in tasks.classes]:
        tasks.notes += (f"Left out the classes that no group lists: {', '.join(unlisted)}.",)
    return tasks


def deal_anew(tasks: TaskSet, rng: np.random.Generator) -> TaskSet:
    count = len(tasks.classes)
    return _in_groups(tasks, _even(rng.permutation(count).tolist(), count // len(tasks)), dealt=True)


def _even(classes: Sequence[int], size: int) -> list[Sequence[int]]:
    count = len(classes)
    if not 0 < size < count or count % size:
        sizes = [str(each) for each in range(2, count) if not count % each]
        fix = f"Set classes_per_task to {' or '.join(sizes[:4])}, or list" if sizes else "List"
        raise TaskOrderError(
            f"{count} classes do not divide evenly into two or more tasks of {size}. "
            f"{fix} the groups, as in a{JOIN}b,c{JOIN}d{JOIN}e."
        )
    return [classes[start : start + size] for start in range(0, count, size)]


def _listed(given: object, classes: Sequence[str]) -> list[list[int]]:
    parts = given.split(",") if isinstance(given, str) else given
    if not isinstance(parts, Iterable):
        raise TaskOrderError(f"classes_per_task must be a whole number, or groups as in a{JOIN}b,c{JOIN}d.")
    groups = []
    for part in parts:
        if isinstance(part, str):
            part = _members(part, classes)
        members = part if isinstance(part, Iterable) else [part]
        groups.append([str(member).strip() for member in members])
    if len(groups) < 2 or not all(groups):
        raise TaskOrderError(f"List two or more groups of classes, as in a{JOIN}b,c{JOIN}d, or give a whole number.")
    for name, count in Counter(name for group in groups for name in group).items():
        if name not in classes:
            raise unknown("class", name, classes[:50])
        if count > 1:
            raise TaskOrderError(f"The class '{name}' is listed {count} times. Put it in one group.")
    return [list(map(classes.index, group)) for group in groups]


def _members(group: str, classes: Sequence[str]) -> list[str]:
    """A class's own name may hold a plus, as C++ does."""
    pieces, found = group.split(JOIN), []
    while pieces:
        size = next((n for n in range(len(pieces), 1, -1) if JOIN.join(pieces[:n]).strip() in classes), 1)
        found.append(JOIN.join(pieces[:size]))
        del pieces[:size]
    return found


def _in_groups(table: TaskSet, groups: Sequence[Sequence[int]], dealt: bool) -> TaskSet:
    """Classes are numbered again as they are dealt, so a class's place in its task is that in its group."""
    rows, order = pooled(table.tasks), [label for group in groups for label in group]
    numbers = np.zeros(len(table.classes))
    numbers[order] = range(len(order))
    tasks = []
    for group in groups:
        own = rows[np.flatnonzero(np.isin(rows.y, group))]
        name = JOIN.join(table.classes[label] for label in group)
        tasks.append(own._as(name, own.X, numbers[own.y.astype(int)]))
    made = table._holding(filter(len, tasks))
    made.classes, made.dealt = tuple(table.classes[label] for label in order), dealt
    return made
