"""What does not depend on the order, worked out once for a split."""

import functools
from collections.abc import Callable, Iterator
from typing import Any, Self

import numpy as np

from taskorder.core.arrays import Floats, Ints
from taskorder.core.errors import TaskOrderError
from taskorder.core.metrics import Chance
from taskorder.core.seeds import Key, stream
from taskorder.core.tasks import TaskSet
from taskorder.data.splits import Split, split_tasks
from taskorder.experiment.loop import Arrival
from taskorder.experiment.scenario import Scenario
from taskorder.learners.base.roles import Batch, LoopEngine
from taskorder.numerics.evaluators import evaluator_of


class PreparedSplit:
    """Each round's rows, what an engine prepares of them, and the test rows' evaluator. No orderer ever holds one."""

    goal: int | None = None
    """The one task to score, if all others are to be the pool."""

    def __init__(self, rows: Split, scenario: Scenario) -> None:
        self.scenario, self.rows, self.problem, self.train = scenario, rows, rows.problem, rows.train
        self.first = rows.problem.pinned([task.name for task in rows.train])
        self.evaluator = evaluator_of(rows.problem)(rows.test, rows.unit)
        self.scorable = self.evaluator.scorable
        if not self.scorable.any():
            raise TaskOrderError("No task can be scored. One needs two rows, or two of each class. Add rows.")
        if scenario.retention and not self.scorable.all():
            name = rows.train[int(self.scorable.argmin())].name
            raise TaskOrderError(f"Task '{name}' has too few rows to keep one for testing. Add rows, or leave it out.")
        chunk, extra = np.divmod([len(task) for task in rows.train], scenario.rounds)
        self._ends = [r * chunk + np.minimum(r, extra) for r in range(scenario.rounds + 1)]
        self._rounds = [[t[:end] for t, end in zip(rows.train, ends, strict=True)] for ends in self._ends[1:]]
        self._prepared_for: object = None
        self._prepared: list[Any] = []
        self._for_pools: dict[bytes, PreparedSplit] = {}

    @classmethod
    def of(cls, tasks: TaskSet, key: Key, scenario: Scenario) -> Self:
        return cls(split_tasks(tasks, key, scenario.scale, scenario.heads, scenario.protocol), scenario)

    def draw(self, rng: np.random.Generator) -> tuple[Ints, Ints]:
        """A repeat's pool, in order of arrival, and the tasks to score. Drawn again if there are none."""
        if self.goal is not None:
            if not self.scorable[self.goal]:
                raise TaskOrderError(f"Task '{self.train[self.goal].name}' has too few rows to be tested on. Add rows.")
            return rng.permutation(np.delete(np.arange(len(self.train)), self.goal)), np.array([self.goal])
        size, first = self.scenario.pool_size(len(self.train), len(self.first)), np.array(self.first, dtype=np.int64)
        if not self.scorable[free := np.delete(np.arange(len(self.train)), first)].any():
            raise TaskOrderError("Only the tasks that come first can be scored. Add rows.")
        while True:
            shuffled = np.concatenate([first, rng.permutation(free)])
            scored = shuffled[size:] if size < len(shuffled) else shuffled
            scored = scored[self.scorable[scored]]
            if len(scored):
                return shuffled[:size], scored[:1] if self.scenario.targeted else scored

    def for_pool(self, pool: Ints) -> "PreparedSplit":
        """With any scaling that is still to be done learned on these tasks. The last two are kept."""
        if self.rows.scaling and (key := pool.tobytes()) not in self._for_pools:
            scaled = PreparedSplit(self.rows.scaled([self.train[task] for task in np.sort(pool)]), self.scenario)
            self._for_pools = dict(list(self._for_pools.items())[-1:]) | {key: scaled}
        return self._for_pools.get(pool.tobytes(), self)

    @functools.cached_property
    def swapped(self) -> "PreparedSplit":
        """Its training rows are those that no orderer has seen."""
        return PreparedSplit(self.rows.swapped(stream("swapped")), self.scenario)

    @functools.cached_property
    def chance(self) -> Floats:
        """Each task's score when all its test rows get the mean of its training rows, or their commonest class.

        One head over the classes of all tasks is not told the task, so there it is the commonest of all.
        """
        problem = self.problem
        is_untold = problem.retention and problem.many and problem.heads == "class"
        all_targets = np.concatenate([task.y for task in self.train])
        scores = np.full(len(self.train), np.nan)
        for task in np.flatnonzero(self.scorable).tolist():
            guess = self._guess(all_targets if is_untold else self.train[task].y)
            margins = np.multiply.outer(guess, np.ones(len(self.rows.test[task])))
            scores[task] = self.evaluator.of_predictions(margins, task)
        return scores

    def _guess(self, y: Floats) -> Any:
        """Return the margins of a model that knows only these targets."""
        if self.evaluator.metric.chance == Chance.MEAN:
            return y.mean()
        if self.problem.many:
            return np.bincount(y.astype(int), minlength=self.problem.classes)
        return y.mean() - 0.5

    def by_position(self, tasks: Ints, scores: Floats) -> Floats:
        """NaN for all other tasks."""
        every = np.full(len(self.train), np.nan)
        every[tasks] = scores
        return every

    def batch(self, engine: LoopEngine, tasks: Ints, round_: int = -1) -> Batch:
        """These tasks of the split as they stand in a round. What was prepared is kept while it serves."""
        if self._prepared_for != (key := (type(engine), engine.prepares_by)):
            self._prepared, self._prepared_for = [engine.prepare(rows) for rows in self._rounds], key
        return Batch(self._rounds[round_], self._prepared[round_], tasks)

    def arrivals(self, engine: LoopEngine, pool: Ints) -> Iterator[Arrival]:
        """Round by round, the tasks that get a chunk, a batch at a time. A task's number is its place in the pool."""
        size = self.scenario.batch or len(pool)
        for round_ in range(self.scenario.rounds):
            numbers = np.flatnonzero(self._ends[round_ + 1][pool] > self._ends[round_][pool])
            for start in range(0, len(numbers), size):
                some = numbers[start : start + size]
                yield Arrival(some, self.batch(engine, pool[some], round_))


Preparer = Callable[[TaskSet, Key, Scenario], PreparedSplit]
"""`PreparedSplit.of`, or something that keeps its results."""
