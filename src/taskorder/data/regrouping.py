"""Class orders: the same classes, in other tasks of the same sizes."""

import functools
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from itertools import chain
from typing import NamedTuple

import numpy as np

from taskorder.core.arrays import Floats
from taskorder.core.errors import TaskOrderError, TooFewRows
from taskorder.core.problem import Problem
from taskorder.core.seeds import stream
from taskorder.core.tasks import Task, TaskSet, pooled
from taskorder.data.deal import JOIN

Group = tuple[int, ...]
_DRAWS = 1_000  # after so many that were drawn before, there are taken to be no other class orders


class Classes(NamedTuple):
    names: Sequence[str]
    groups: list[Group]
    """Each task's, in the order of their labels."""

    @classmethod
    def of(cls, tasks: TaskSet) -> "Classes":
        many = tasks if len(tasks.classes) > 2 else ()
        return cls(tasks.classes, [tuple(np.unique(task.y).astype(int).tolist()) for task in many])

    def require_movable(self, retention: bool) -> None:
        if not retention:
            raise TaskOrderError("Class orders are for the retention protocol. Set the protocol to retention.")
        every = list(chain(*self.groups))
        if not every or len(set(every)) < len(every):
            raise TaskOrderError(
                "Classes can be moved only where each belongs to one task. Make the tasks with classes_per_task."
            )


NO_CLASSES = Classes((), [])


class Regrouping:
    """Tasks of any classes, numbered as they are first asked for. The tasks that it is given have the first numbers.

    `parts` are their rows, such as `train`, with the labels that a learner gets.
    """

    def __init__(self, classes: Classes, problem: Problem, **parts: Sequence[Task]) -> None:
        classes.require_movable(problem.retention)
        self.classes, self.parts, self.size = classes, parts, len(classes.groups)
        self.groups, self.names = list(classes.groups), [task.name for task in parts["train"]]
        self.first = problem.pinned(self.names)
        self._free = [group for number, group in enumerate(self.groups) if number not in self.first]
        self._numbers = {group: number for number, group in enumerate(self.groups)}
        self._own = dict(problem.own)
        self.problem = replace(problem, own=self._own)
        """It knows the classes of every task that has a number."""
        self.task = functools.lru_cache(6 * self.size)(self._task)
        self._pooled = functools.cache(self._all_rows)
        for part in parts:  # so that no group can come up later that has no rows
            lacking = [classes.names[each] for each in np.setdiff1d(list(chain(*self.groups)), self._labels(part))]
            if len(lacking) >= min(map(len, self.groups)):
                raise TooFewRows(
                    f"The classes {', '.join(lacking[:5])} have no {part} rows, and so cannot be moved. "
                    "Add rows, groups or times, or leave them out."
                )

    def order(self, groups: Iterable[Iterable[int]]) -> tuple[int, ...]:
        """A class's place in its group counts only under a shared head."""
        return tuple(self._number(tuple(own if self.problem.heads == "shared" else sorted(own))) for own in groups)

    def _number(self, group: Group) -> int:
        if group not in self._numbers:
            self._numbers[group] = len(self.groups)
            self.groups.append(group)
            self.names.append(JOIN.join(self.classes.names[each] for each in group))
            if self._own:
                self._own[self.names[-1]] = group
        return self._numbers[group]

    def _task(self, number: int, part: str = "train") -> Task:
        if number < self.size:
            return self.parts[part][number]
        every, group = self._pooled(part), self.groups[number]
        rows = every[np.flatnonzero(np.isin(every.y, group))]
        places = (rows.y[:, None] == group).argmax(axis=1).astype(float)
        return rows._as(self.names[number], rows.X, rows.y if self.problem.heads == "class" else places)

    def _all_rows(self, part: str) -> Task:
        """Shuffled, and labelled by class."""
        every = pooled(self.parts[part])
        return every._as(every.name, every.X, self._labels(part))[stream("regrouping").permutation(len(every))]

    def _labels(self, part: str) -> Floats:
        """Each row's class."""
        pairs = zip(self.parts[part], self.classes.groups, strict=True)
        by_class = self.problem.heads == "class"
        return np.concatenate([task.y if by_class else np.array(own, float)[task.y.astype(int)] for task, own in pairs])

    def means(self) -> dict[int, Floats]:
        """Of each class's training rows."""
        rows = self._pooled("train")
        return {own: rows.X[rows.y == own].mean(axis=0) for own in chain(*self.classes.groups) if own in rows.y}

    def random_orders(self, rng: np.random.Generator) -> Iterator[tuple[int, ...]]:
        """None twice."""
        every, sizes = list(chain(*self._free)), list(map(len, self._free))
        seen, repeats = set[tuple[int, ...]](), 0
        while repeats < _DRAWS:
            groups = np.split(rng.permutation(every), rng.permutation(sizes).cumsum()[:-1])
            order = self.first + self.order(group.tolist() for group in groups)
            repeats = repeats + 1 if order in seen else 0
            if not repeats:
                seen.add(order)
                yield order

    def swapped(self, order: Sequence[int], rng: np.random.Generator) -> tuple[int, ...]:
        """Two classes, drawn at random, change places."""
        one, other = rng.choice(list(chain(*self._free)), 2, replace=False).tolist()
        return self.order([{one: other, other: one}.get(own, own) for own in self.groups[task]] for task in order)

    def task_set(self, tasks: TaskSet, order: Sequence[int]) -> TaskSet:
        """All rows of the set that it was made from, in the tasks of this order. Classes keep their numbers."""
        rows, groups = pooled(tasks.tasks), {self.names[task]: self.groups[task] for task in order}
        own = {name: rows[np.flatnonzero(np.isin(rows.y, group))] for name, group in groups.items()}
        made = tasks._holding(each._as(name, each.X, each.y) for name, each in own.items())
        made._places, made.dealt = {each: place for group in groups.values() for place, each in enumerate(group)}, False
        return made
