"""Training as the prefix tree sees it: from a state and a task to a new state, and from a state to scores."""

from collections.abc import Sequence
from typing import TYPE_CHECKING, Literal, Protocol, TypeVar

import numpy as np

from taskorder.core.arrays import Floats, Ints

if TYPE_CHECKING:  # planning counts trainings, and loads no compiler
    from taskorder.learners.base.roles import RetentionEngine
    from taskorder.numerics.metrics import Metric

State = TypeVar("State")
Rows = Literal["validation", "test"]


class Trainer(Protocol[State]):
    """One learner under one seed. A state is never changed, and may be a model in memory or the name of a file."""

    start: State
    stack_size: int
    """How many trainings it is best given at once."""

    def train(self, states: Sequence[State], tasks: Sequence[int]) -> list[State]:
        """For each state, the one that has gone on to learn its task."""

    def score(self, state: State, rows: Rows) -> Floats:
        """Each task's score, where higher is better. It is NaN for a task that cannot yet be predicted."""


class EngineTrainer:
    """A state is a copy of an engine that has received the tasks. It can score only on the rows that it is given."""

    def __init__(self, engine: "RetentionEngine", tasks: Ints, **metrics: "Metric") -> None:
        self.start, self.stack_size, self.tasks, self.metrics = engine, engine.stack_size, tasks, metrics

    def train(self, states: Sequence["RetentionEngine"], tasks: Sequence[int]) -> list["RetentionEngine"]:
        return self.start.after_each(states, tasks)

    def score(self, state: "RetentionEngine", rows: Rows) -> Floats:
        return state.present_scores(self.tasks, np.arange(len(self.tasks)), self.metrics[rows])
