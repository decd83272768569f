"""What does not depend on the order, worked out once for a split and a ridge."""

from collections.abc import Iterator

import numpy as np

from taskorder.arrays import Floats, Ints
from taskorder.data.splits import Split
from taskorder.ella.coding import WORKSPACE, code_tasks
from taskorder.ella.fits import fit_tasks
from taskorder.ella.scoring import AUC, MinusRMSE
from taskorder.errors import TaskOrderError
from taskorder.experiment.loop import Arrival
from taskorder.experiment.scenario import Scenario


class Stage:
    """Single-task fits for each round, and the test rows' scorer. No orderer ever holds one."""

    def __init__(self, split: Split, ridge: float, scenario: Scenario) -> None:
        self.scenario, self.loss = scenario, split.loss
        self.score = AUC(split.test) if split.loss == "logistic" else MinusRMSE(split.test, split.unit)
        self.scorable = self.score.scorable
        if not self.scorable.any():
            raise TaskOrderError("No task can be scored. One needs two rows, or two of each class. Add rows.")
        chunk, extra = np.divmod([len(task) for task in split.train], scenario.rounds)
        self._ends = [r * chunk + np.minimum(r, extra) for r in range(scenario.rounds + 1)]
        self._rows = [[t[:end] for t, end in zip(split.train, ends, strict=True)] for ends in self._ends[1:]]
        self._fits = [fit_tasks(tasks, split.loss, ridge) for tasks in self._rows]
        self.fits = self._fits[-1]
        self.alone = self.score(self.fits.theta[None], np.arange(len(split.train)))[0]

    def draw(self, rng: np.random.Generator) -> tuple[Ints, Ints]:
        """A repeat's pool, in order of arrival, and the tasks to score. Drawn again if there are none."""
        size = self.scenario.pool_size(len(self.scorable))
        while True:
            shuffled = rng.permutation(len(self.scorable))
            scored = shuffled[size:] if self.scenario.held_out else shuffled
            scored = scored[self.scorable[scored]]
            if len(scored):
                return shuffled[:size], scored[:1] if self.scenario.targeted else scored

    def arrival(self, tasks: Ints, numbers: Ints, round_: int = -1) -> Arrival:
        """These tasks of the split as they stand in a round, under the numbers that the learner uses."""
        return Arrival(numbers, [self._rows[round_][task] for task in tasks], self._fits[round_].take(tasks))

    def arrivals(self, pool: Ints) -> Iterator[Arrival]:
        """Round by round, the tasks that get a chunk, a batch at a time. A task's number is its place in the pool."""
        size = self.scenario.batch or len(pool)
        for round_ in range(self.scenario.rounds):
            numbers = np.flatnonzero(self._ends[round_ + 1][pool] > self._ends[round_][pool])
            for start in range(0, len(numbers), size):
                batch = numbers[start : start + size]
                yield self.arrival(pool[batch], batch, round_)

    def performance(self, components: Floats, tasks: Ints, mu: float) -> tuple[Floats, float]:
        """The tasks' mean test score when coded on each basis, and the share of zero codes on the last."""
        turn, means = max(1, WORKSPACE // (len(tasks) * max(components.shape[1:]))), []
        for start in range(0, len(components), turn):
            part = np.ascontiguousarray(components[start : start + turn])
            codes = code_tasks(part, self.fits.D, self.fits.D_theta, tasks, float(mu))[0]
            means.append(self.score(codes @ part, tasks).mean(axis=1))
        return np.concatenate(means), float((~codes[-1].any(axis=1)).mean())
