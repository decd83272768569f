"""A learner as the loop sees it: rows arrive, a task is learned, and states are scored."""

import copy
from abc import ABC, abstractmethod
from collections.abc import Callable, Hashable, Iterable, Iterator, Mapping, Sequence
from typing import Any, NamedTuple, Self

import numpy as np

from taskorder.arrays import Floats, Ints
from taskorder.learners.fits import weights_of
from taskorder.learners.view import LearnerView
from taskorder.metrics import Metric
from taskorder.problem import Problem
from taskorder.seeds import Key
from taskorder.tasks import Task, kept_with_rows


class Batch(NamedTuple):
    """The tasks at the positions `chosen`, among some that were prepared together."""

    tasks: Sequence[Task] | Mapping[int, Task]
    prepared: Any
    chosen: Ints


class Tally:
    """A count of task trainings. It is no part of the learner's state, so no pickle has it."""

    trainings = 0

    def __reduce__(self) -> tuple[type, tuple[()]]:
        return Tally, ()


class Engine(ABC):
    """One run's learner. Tasks go by number."""

    prepares_by: Hashable = None
    """Engines of one learner that agree in this share what they prepare."""
    together = 1
    """How many twins `after_each` is best given at once. It changes no number."""
    anew: Callable[[Key], "Engine"] | None = None
    """Makes the same learner before its first task, under another seed, where that can be done."""

    def __init__(self, problem: Problem) -> None:
        self.problem, self.loss = problem, problem.loss
        self.tally = Tally()
        """The trainings that an orderer has asked for. All its twins share it."""
        self.spent = Tally()
        """Every training, of all the engines that one learner has started."""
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
        self._count(task)

    def _count(self, task: int) -> None:
        self.learned[task] = len(self.tasks[task])
        self.steps += 1
        self.spent.trainings += 1

    def learn_jointly(self, tasks: Ints) -> None:
        """Learn all these tasks at once, if the learner says that it can."""
        raise NotImplementedError

    @abstractmethod
    def _learn(self, task: int) -> None: ...

    def copy(self) -> Self:
        """A twin that shares nothing which either would change."""
        twin = copy.copy(self)
        twin.tasks, twin.learned = dict(self.tasks), dict(self.learned)
        return twin

    def without_rows(self) -> Self:
        """A twin that predicts alike, and whose pickle holds no training row that it can do without."""
        return self

    def after(self, tasks: Ints) -> Self:
        twin = self.copy()
        for task in tasks.tolist():
            twin.learn(task)
        return twin

    def after_each(self, twins: Sequence[Self], tasks: Sequence[int]) -> list[Self]:
        """For each of these twins of this engine, a copy that has gone on to learn its task."""
        return [twin.after(np.array([task])) for twin, task in zip(twins, tasks, strict=True)]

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
    def present_scores(self, numbers: Ints, places: Ints, metric: Metric) -> Floats:
        """The scores of the learner's own `predict` on tasks that have these places among the metric's.

        A task that is not learned gets no help from its training rows. If it cannot be predicted so, it scores NaN.
        """

    def learned_scores(self, numbers: Ints, places: Ints, metric: Metric) -> Floats:
        """The same for learned tasks, as the transfer protocol's backward transfer has them."""
        return self.present_scores(numbers, places, metric)

    def predict(self, task: int | None, rows: Task) -> Floats | None:
        """For a built-in model: the margins of new rows of a task received, or of one of which nothing is known."""
        raise NotImplementedError

    @property
    def needs_task(self) -> bool:
        """Whether a prediction depends on which task its rows are of."""
        return True

    def zero_codes(self, batch: Batch) -> float:
        """The share of these tasks to which the learner gives no model at all."""
        return 0.0

    def labels_used(self) -> float | None:
        """The share of the learned rows whose label it asked for, if it may go without some."""
        return None

    # What orderers ask, through the view, whose methods of the same names say what each gives.

    def view(self, numbering: Mapping[int, int] | None = None) -> LearnerView:
        return LearnerView(self, numbering)

    def theta(self, tasks: Ints) -> Floats:
        return np.array([_alone(self.tasks[task], self.problem) for task in tasks.tolist()])

    def losses(self, tasks: Ints) -> Floats:
        return self.training_losses(tasks)

    @abstractmethod
    def training_losses(self, tasks: Ints) -> Floats: ...

    def present_losses(self, tasks: Ints) -> Floats:
        """A learner that has a model for each task serves it from its rows."""
        return self.training_losses(tasks)

    def losses_after(self, candidates: Ints, tasks: Ints) -> Floats:
        return np.array([twin.losses(tasks).mean() for twin in self._twins(candidates)])

    def _twins(self, tasks: Ints) -> Iterator[Self]:
        return (self.after(task) for task in tasks[:, None])


@kept_with_rows
def _alone(rows: Task, problem: Problem) -> Floats:
    return weights_of(rows, problem, ridge=1.0)
