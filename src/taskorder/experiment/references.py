"""The reference lines: simple fits that a learner should beat before its order is worth a thought.

They go through the same runs as a learner, so each is paired with it in split, pool and scored tasks.
"""

import functools
import math
from collections.abc import Sequence
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from taskorder.analysis.choice import Choice
from taskorder.arrays import Floats
from taskorder.cells import Cell, combinations
from taskorder.experiment.tuning import Tuner
from taskorder.learners.contract import Learner
from taskorder.learners.engine import Batch, Engine
from taskorder.learners.fits import weights_of
from taskorder.learners.weighted import WeightedEngine
from taskorder.problem import Problem
from taskorder.seeds import Key
from taskorder.tasks import Task, pooled

RIDGES = [math.exp(power) for power in range(-5, 8)]
RIGID = math.exp(20)  # under this ridge, a weight stays where the pooled fit put it


class Lines(Learner):
    """A cell names its `line`, and gives that line's ridges."""

    def __init__(self) -> None:
        super().__init__("the reference lines", {})

    def engine(self, cell: Cell, problem: Problem, key: Key) -> Engine:
        return _ENGINES[cell["line"]](problem, cell)

    def chosen(self, tuner: Tuner, scales: Sequence[bool]) -> list[Cell]:
        """Each line's best cell, with the `scale` that suits it best."""
        found = [self._tuned(replace(tuner, scenario=replace(tuner.scenario, scale=scale))) for scale in scales]
        cells = [max(line, key=lambda choice: choice.performance).cell for line in zip(*found, strict=True)]
        return [*cells, self._centred(replace(tuner, scenario=replace(tuner.scenario, scale=True)), cells[0])]

    def _centred(self, tuner: Tuner, alone: Cell) -> Cell:
        """Each task alone, but with a ridge on its bias too. On standardised data, it shares only the target's mean."""
        alone = alone | {"line": "centred", "scale": True}
        biased = tuner.choose(self, [alone | {"own_bias_ridge": ridge} for ridge in (0.0, *RIDGES[4::2])]).cell
        return tuner.choose(self, [biased | {"ridge": ridge} for ridge in RIDGES]).cell

    def _tuned(self, tuner: Tuner) -> list[Choice]:
        """The partly pooled line starts from the best pooled fit.

        Its two ridges are searched together in coarse steps, and then each in fine ones.
        """

        def best(line: str, **axes: Sequence[float]) -> Choice:
            fixed = {"line": line, "scale": tuner.scenario.scale}
            return tuner.choose(self, [fixed | cell for cell in combinations(axes)])

        alone, together = best("single_task", ridge=RIDGES), best("pooled", pooled_ridge=RIDGES)
        partly = functools.partial(best, "partly_pooled", pooled_ridge=[together.cell["pooled_ridge"]])
        coarse = partly(ridge=[*RIDGES[2::3], RIGID], bias_ridge=RIDGES[2::3]).cell
        finer = partly(ridge=[*RIDGES, RIGID], bias_ridge=[coarse["bias_ridge"]]).cell
        return [alone, together, partly(ridge=[finer["ridge"]], bias_ridge=RIDGES)]


class _Alone(NamedTuple):
    theta: Floats


class _Line(WeightedEngine):
    """Nothing is fitted until a score is asked for. A snapshot is the tasks learned."""

    def __init__(self, problem: Problem, cell: Cell) -> None:
        super().__init__(problem)
        self.cell = cell

    def _learn(self, task: int) -> None:
        pass

    def snapshot(self) -> list[Task]:
        return [self.tasks[task] for task in self.learned]

    def _pooled(self, pool: list[Task]) -> Floats:
        return _pooled_fit(tuple(pool), self.problem, self.cell["pooled_ridge"])


@functools.lru_cache(maxsize=4)  # every cell of the partly pooled line starts from the same
def _pooled_fit(pool: tuple[Task, ...], problem: Problem, ridge: float) -> Floats:
    return weights_of(pooled(pool), problem, ridge)


class _SingleTask(_Line):
    def __init__(self, problem: Problem, cell: Cell) -> None:
        super().__init__(problem, cell)
        self.ridges = self.prepares_by = cell["ridge"], cell.get("own_bias_ridge", 0.0)

    def prepare(self, tasks: Sequence[Task]) -> _Alone:
        return _Alone(np.array([weights_of(task, self.problem, *self.ridges) for task in tasks]))

    def weights(self, snapshots: Sequence[list[Task]], batch: Batch) -> Floats:
        return np.array([batch.prepared.theta[batch.chosen]] * len(snapshots))


class _Pooled(_Line):
    def weights(self, snapshots: Sequence[list[Task]], batch: Batch) -> Floats:
        return np.array([[self._pooled(pool)] * len(batch.chosen) for pool in snapshots])


class _PartlyPooled(_Line):
    def weights(self, snapshots: Sequence[list[Task]], batch: Batch) -> Floats:
        tasks, ridges = [batch.tasks[i] for i in batch.chosen.tolist()], (self.cell["ridge"], self.cell["bias_ridge"])
        centres = map(self._pooled, snapshots)
        return np.array([[weights_of(task, self.problem, *ridges, centre) for task in tasks] for centre in centres])


_ENGINES: dict[str, type[_Line]] = {
    "single_task": _SingleTask,
    "centred": _SingleTask,
    "pooled": _Pooled,
    "partly_pooled": _PartlyPooled,
}
