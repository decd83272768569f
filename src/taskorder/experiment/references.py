"""The reference lines: simple fits that a learner should beat before its order is worth a thought.

They go through the same runs as a learner, so each is paired with it in split, pool and scored tasks.
"""

import functools
import math
from collections.abc import Sequence
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from taskorder.core.arrays import Floats
from taskorder.core.params import Params, combinations
from taskorder.core.problem import Problem
from taskorder.core.seeds import Key
from taskorder.core.tasks import Task, pooled
from taskorder.experiment.choice import Choice
from taskorder.experiment.tuning import Tuner
from taskorder.learners.base.engine import Engine
from taskorder.learners.base.learner import Learner
from taskorder.learners.base.linear import LinearEngine
from taskorder.learners.base.roles import Batch
from taskorder.numerics.fits import weights_of

RIDGES = [math.exp(power) for power in range(-5, 8)]
RIGID = math.exp(20)  # under this ridge, a weight stays where the pooled fit put it


class Lines(Learner):
    """A setting names its `line`, and gives that line's ridges."""

    def __init__(self) -> None:
        super().__init__("the reference lines", {})

    def engine(self, params: Params, problem: Problem, key: Key) -> Engine:
        return _ENGINES[params["line"]](problem, params)

    def chosen(self, tuner: Tuner, scales: Sequence[bool]) -> list[Params]:
        """Each line's best setting, with the `scale` that suits it best."""
        found = [self._tuned(replace(tuner, scenario=replace(tuner.scenario, scale=scale))) for scale in scales]
        param_grid = [max(line, key=lambda choice: choice.performance).params for line in zip(*found, strict=True)]
        return [*param_grid, self._centred(replace(tuner, scenario=replace(tuner.scenario, scale=True)), param_grid[0])]

    def searches(self, scales: Sequence[bool]) -> int:
        """Return how often `chosen` has the tuner choose: five times for each scale, and twice for the centred line."""
        return 5 * len(scales) + 2

    def _centred(self, tuner: Tuner, alone: Params) -> Params:
        """Each task alone, but with a ridge on its bias too. On standardised data, it shares only the target's mean."""
        alone = alone | {"line": "centred", "scale": True}
        biased = tuner.choose(self, [alone | {"own_bias_ridge": ridge} for ridge in (0.0, *RIDGES[4::2])]).params
        return tuner.choose(self, [biased | {"ridge": ridge} for ridge in RIDGES]).params

    def _tuned(self, tuner: Tuner) -> list[Choice]:
        """The partly pooled line starts from the best pooled fit.

        Its two ridges are searched together in coarse steps, and then each in fine ones.
        """

        def best(line: str, **axes: Sequence[float]) -> Choice:
            fixed = {"line": line, "scale": tuner.scenario.scale}
            return tuner.choose(self, [fixed | params for params in combinations(axes)])

        alone, pooled_fit = best("single_task", ridge=RIDGES), best("pooled", pooled_ridge=RIDGES)
        partly = functools.partial(best, "partly_pooled", pooled_ridge=[pooled_fit.params["pooled_ridge"]])
        coarse = partly(ridge=[*RIDGES[2::3], RIGID], bias_ridge=RIDGES[2::3]).params
        finer = partly(ridge=[*RIDGES, RIGID], bias_ridge=[coarse["bias_ridge"]]).params
        return [alone, pooled_fit, partly(ridge=[finer["ridge"]], bias_ridge=RIDGES)]


class _Alone(NamedTuple):
    theta: Floats


class _Line(LinearEngine):
    """Nothing is fitted until a score is asked for. A snapshot is the tasks learned."""

    def __init__(self, problem: Problem, params: Params) -> None:
        super().__init__(problem)
        self.params = params

    def _learn(self, task: int) -> None:
        pass

    def snapshot(self) -> list[Task]:
        return [self.tasks[task] for task in self.learned]

    def _pooled(self, pool: list[Task]) -> Floats:
        return _pooled_fit(tuple(pool), self.problem, self.params["pooled_ridge"])


@functools.lru_cache(maxsize=4)  # every setting of the partly pooled line starts from the same
def _pooled_fit(pool: tuple[Task, ...], problem: Problem, ridge: float) -> Floats:
    return weights_of(pooled(pool), problem, ridge)


class _SingleTask(_Line):
    def __init__(self, problem: Problem, params: Params) -> None:
        super().__init__(problem, params)
        self.ridges = self.prepares_by = params["ridge"], params.get("own_bias_ridge", 0.0)

    def prepare(self, tasks: Sequence[Task]) -> _Alone:
        return _Alone(np.array([weights_of(task, self.problem, *self.ridges) for task in tasks]))

    def weights(self, snapshots: Sequence[list[Task]], batch: Batch) -> Floats:
        return np.array([batch.prepared.theta[batch.chosen]] * len(snapshots))


class _Pooled(_Line):
    def weights(self, snapshots: Sequence[list[Task]], batch: Batch) -> Floats:
        return np.array([[self._pooled(pool)] * len(batch.chosen) for pool in snapshots])


class _PartlyPooled(_Line):
    def weights(self, snapshots: Sequence[list[Task]], batch: Batch) -> Floats:
        tasks = [batch.tasks[i] for i in batch.chosen.tolist()]
        ridges = self.params["ridge"], self.params["bias_ridge"]
        centres = map(self._pooled, snapshots)
        return np.array([[weights_of(task, self.problem, *ridges, centre) for task in tasks] for centre in centres])


_ENGINES: dict[str, type[_Line]] = {
    "single_task": _SingleTask,
    "centred": _SingleTask,
    "pooled": _Pooled,
    "partly_pooled": _PartlyPooled,
}
