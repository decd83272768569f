"""Tuning in one process, under a random order. It runs what the workflow's sweep would, and chooses alike."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass

from taskorder.core.params import Params
from taskorder.core.tasks import TaskSet
from taskorder.experiment.choice import Choice, Tried, best_params
from taskorder.experiment.prepared_split import PreparedSplit, Preparer
from taskorder.experiment.scenario import Scenario
from taskorder.experiment.simulate import simulate
from taskorder.learners.base.learner import Learner
from taskorder.orderers import RANDOM
from taskorder.orderers.base import Orderer
from taskorder.orderers.stepwise import random

AT_RANDOM = Orderer(RANDOM, random.scores)


@dataclass(frozen=True)
class Tuner:
    """`splits`, `repeats` and `measure` are the config's, under `tuning`."""

    tasks: TaskSet
    scenario: Scenario
    seed: int
    splits: int
    repeats: int
    measure: str
    prepare: Preparer = PreparedSplit.of

    def choose(
        self, learner: Learner, param_grid: Sequence[Params], after_run: Callable[[], object] | None = None
    ) -> Choice:
        block = self.seed, "tuning", range(self.splits), range(self.repeats), self.measure == "last"
        runs = simulate(self.tasks, learner, AT_RANDOM, self.scenario, param_grid, *block, prepare=self.prepare)
        tried = []
        for params, _, _, run in runs:
            tried.append(Tried(params, run.curve, run.zero_codes))
            if after_run:
                after_run()
        return best_params(learner, tried, self.measure, *self.size)

    @property
    def size(self) -> tuple[int | None, int]:
        """As a learner's `preferred` takes it."""
        return None if self.scenario.retention else len(self.tasks), self.tasks._width
