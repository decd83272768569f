"""Tuning in one process, under a random order. It runs what the workflow's sweep would, and chooses alike."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass

from taskorder.core.params import Params
from taskorder.core.tasks import TaskSet
from taskorder.experiment.choice import Choice, Tried, best_params
from taskorder.experiment.prepared_split import PreparedSplit, Preparer
from taskorder.experiment.runs import Simulated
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
    after_each_choice: Callable[[], object] = lambda: None

    def choose(self, learner: Learner, param_grid: Sequence[Params]) -> Choice:
        """Run these settings, and return the best."""
        choice = self.best(learner, self.runs(learner, param_grid))
        self.after_each_choice()
        return choice

    def runs(self, learner: Learner, param_grid: Sequence[Params]) -> Iterator[Simulated]:
        """Yield each setting's runs on the tuning splits."""
        return simulate(
            self.tasks,
            learner,
            AT_RANDOM,
            self.scenario,
            param_grid,
            self.seed,
            purpose="tuning",
            splits=range(self.splits),
            repeats=range(self.repeats),
            last_only=self.measure == "last",
            prepare=self.prepare,
        )

    def best(self, learner: Learner, runs: Iterable[Simulated]) -> Choice:
        """Return the best setting of these runs."""
        tried = [Tried(each.params, each.run.curve, each.run.zero_codes) for each in runs]
        return best_params(learner, tried, self.measure, *self.size)

    @property
    def size(self) -> tuple[int | None, int]:
        """As a learner's `preferred` takes it."""
        return None if self.scenario.retention else len(self.tasks), self.tasks._width
