"""Training and test halves of every task, and the scaling that is learned from the training half."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from taskorder.arrays import Floats, location_and_scale
from taskorder.data.deal import deal_anew
from taskorder.data.heads import pose
from taskorder.problem import Problem
from taskorder.seeds import Key, stream
from taskorder.tasks import Loss, Task, TaskSet


@dataclass(frozen=True)
class Scaling:
    """Standardises features, and a regression target."""

    centre: Floats
    scale: Floats
    origin: float
    unit: float

    @classmethod
    def learn(cls, tasks: Sequence[Task], loss: Loss) -> "Scaling":
        centre, scale = location_and_scale(np.concatenate([task.X for task in tasks]))
        targets = np.concatenate([task.y for task in tasks])
        origin, unit = location_and_scale(targets) if loss == "squared" else (0.0, 1.0)
        return cls(centre, scale, float(origin), float(unit))

    def __call__(self, tasks: Sequence[Task]) -> list[Task]:
        return [Task(t.name, (t.X - self.centre) / self.scale, (t.y - self.origin) / self.unit) for t in tasks]


@dataclass(frozen=True)
class Split:
    """`unit` turns an error in the scaled target back into the target's own units."""

    train: Sequence[Task]
    test: Sequence[Task]
    problem: Problem
    unit: float = 1.0


def split_tasks(tasks: TaskSet, key: Key, scale: bool, heads: str = "shared", protocol: str = "transfer") -> Split:
    """Halve each task, by class where there are classes. An odd row goes to training."""
    posed, problem = pose(deal_anew(tasks, stream(*key, "deal")) if tasks.dealt else tasks, heads, protocol)
    train, test = [], []
    for number, task in enumerate(posed):
        rng = stream(*key, "rows", number)
        rows = rng.permutation(len(task))
        groups = [rows[task.y[rows] == label] for label in np.unique(task.y)] if tasks.loss == "logistic" else [rows]
        train.append(task[rng.permutation(np.concatenate([group[::2] for group in groups]))])
        test.append(task[np.concatenate([group[1::2] for group in groups])])
    if not scale:
        return Split(train, test, problem)
    scaling = Scaling.learn(train, tasks.loss)
    return Split(scaling(train), scaling(test), problem, scaling.unit)
