"""A learner as the loop sees it: rows arrive, a task is learned, and states are scored."""

import copy
from abc import ABC, abstractmethod
from collections.abc import Hashable, Iterable, Iterator, Mapping, Sequence
from typing import Any, NamedTuple, Self

import numpy as np

from taskorder.arrays import Floats, Ints
from taskorder.learners.fits import fit
from taskorder.learners.view import LearnerView
from taskorder.metrics import Metric
from taskorder.tasks import Loss, Task


class Batch(NamedTuple):
    """The tasks at the positions `chosen`, among some that were prepared together."""

    tasks: Sequence[Task] | Mapping[int, Task]
    prepared: Any
    chosen: Ints


class Engine(ABC):
    """One run's learner. Tasks go by number."""

    prepares_by: Hashable = None
    """Engines of one learner that agree in this share what they prepare."""

    def __init__(self, loss: Loss) -> None:
        self.loss = loss
        self.tasks: dict[int, Task] = {}
        """Each task's training rows so far."""
        self.learned: dict[int, int] = {}
        """How many of them have been learned."""
        self.steps = 0

    def prepare(self, tasks: Sequence[Task]) -> Any:
        """Whatever can be worked out for each task before any order is known."""
        return None

    def batch(self, tasks: Sequence[Task]) -> Batch:
        return Batch(tasks, self.prepare(tasks), np.arange(len(tasks)))

    def receive(self, numbers: Ints, batch: Batch) -> None:
        """Take in all the rows that these tasks have so far. Nothing is learned yet."""
        self.tasks.update(zip(numbers.tolist(), [batch.tasks[i] for i in batch.chosen.tolist()], strict=True))

    def learn(self, task: int) -> None:
        """Learn a task that was received, or learn it again with the rows that have come since."""
        self._learn(task)
        self.learned[task] = len(self.tasks[task])
        self.steps += 1

    @abstractmethod
    def _learn(self, task: int) -> None: ...

    def copy(self) -> Self:
        """A twin that shares nothing which either would change."""
        twin = copy.copy(self)
        twin.tasks, twin.learned = dict(self.tasks), dict(self.learned)
        return twin

    def after(self, tasks: Ints) -> Self:
        twin = self.copy()
        for task in tasks.tolist():
            twin.learn(task)
        return twin

    @abstractmethod
    def snapshot(self) -> Any:
        """What `scores` needs of the present state. It is handed over before the next step."""

    def trials(self, tasks: Ints) -> Iterable[Any]:
        """The snapshot that learning each task would give."""
        return (twin.snapshot() for twin in self._twins(tasks))

    @abstractmethod
    def scores(self, snapshots: Iterable[Any], batch: Batch, metric: Metric) -> Floats:
        """Test scores (snapshots, tasks), when each task is served from its training rows and not learned."""

    @abstractmethod
    def learned_scores(self, numbers: Ints, places: Ints, metric: Metric) -> Floats:
        """The present test scores of learned tasks, which have these places among the metric's."""

    def zero_codes(self, batch: Batch) -> float:
        """The share of these tasks to which the learner gives no model at all."""
        return 0.0

    # What orderers ask, through the view, whose methods of the same names say what each gives.

    def view(self, numbering: Mapping[int, int] | None = None) -> LearnerView:
        return LearnerView(self, numbering)

    def theta(self, tasks: Ints) -> Floats:
        return np.array([fit(self.tasks[task], self.loss, ridge=1.0)[0] for task in tasks.tolist()])

    def losses(self, tasks: Ints) -> Floats:
        return self.training_losses(tasks)

    @abstractmethod
    def training_losses(self, tasks: Ints) -> Floats: ...

    def losses_after(self, candidates: Ints, tasks: Ints) -> Floats:
        return np.array([twin.losses(tasks).mean() for twin in self._twins(candidates)])

    def _twins(self, tasks: Ints) -> Iterator[Self]:
        return (self.after(task) for task in tasks[:, None])
