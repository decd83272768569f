"""Training and test halves of every task."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from taskorder.arrays import Floats, Ints
from taskorder.data.deal import deal_anew
from taskorder.data.heads import pose
from taskorder.data.scaling import Scaling
from taskorder.problem import Problem
from taskorder.seeds import Key, stream
from taskorder.tasks import Task, TaskSet

EARLIER = 0.4, 0.6  # of timed rows, each split trains on a share between these, so that splits differ


@dataclass(frozen=True)
class Split:
    """`unit` turns an error in the scaled target back into the target's own units."""

    train: Sequence[Task]
    test: Sequence[Task]
    problem: Problem
    unit: float = 1.0


def split_tasks(tasks: TaskSet, key: Key, scale: bool, heads: str = "shared", protocol: str = "transfer") -> Split:
    """Halve each task: by time if its rows have one, or else by class where there are classes."""
    posed, problem = pose(deal_anew(tasks, stream(*key, "deal")) if tasks.dealt else tasks, heads, protocol)
    train, test, share = [], [], stream(*key, "time").uniform(*EARLIER)
    for number, task in enumerate(posed):
        rng = stream(*key, "rows", number)
        rows = rng.permutation(len(task))
        if task._times is None:
            first, second = _halves(rows, task.y if tasks.loss == "logistic" else np.zeros(len(task)))
        else:
            earlier = task._times[rows] <= _last_time(task._times, share)
            first, second = rows[earlier], rows[~earlier]
        train.append(task[rng.permutation(first)])
        test.append(task[second])
    if not (scale or tasks._components):
        return Split(train, test, problem)
    scaling = Scaling.learn(train, tasks.loss, scale, tasks._components)
    return Split(scaling(train), scaling(test), problem, scaling.unit)


def _halves(rows: Ints, labels: Floats) -> tuple[Ints, Ints]:
    """An odd row of a label goes to training."""
    if not labels.any():
        return rows[::2], rows[1::2]
    groups = [rows[labels[rows] == label] for label in np.unique(labels)]
    return np.concatenate([group[::2] for group in groups]), np.concatenate([group[1::2] for group in groups])


def _last_time(times: Floats, share: float) -> float:
    """Of the training rows. Rows of one time stay together, and the latest are left for testing."""
    values, counts = np.unique(times, return_counts=True)
    if len(values) == 1:
        return values[0]
    return values[np.abs(counts.cumsum()[:-1] - share * len(times)).argmin()]
