"""Tuning in one process, under a random order. It runs what the workflow's sweep would, and chooses alike."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass

from taskorder.analysis.choice import Choice, Tried, best_cell
from taskorder.cells import Cell
from taskorder.experiment.scenario import Scenario
from taskorder.experiment.simulate import simulate
from taskorder.experiment.stage import Stage, Staging
from taskorder.learners.contract import Learner
from taskorder.orderers import BASELINE, random
from taskorder.orderers.contract import Orderer
from taskorder.tasks import TaskSet

AT_RANDOM = Orderer(BASELINE, random.scores)


@dataclass(frozen=True)
class Tuner:
    """`splits`, `repeats` and `measure` are the config's, under `tuning`."""

    tasks: TaskSet
    scenario: Scenario
    seed: int
    splits: int
    repeats: int
    measure: str
    staged: Staging = Stage.of

    def choose(self, learner: Learner, cells: Sequence[Cell], after_run: Callable[[], object] | None = None) -> Choice:
        block, tried = (self.seed, "tuning", range(self.splits), range(self.repeats)), []
        for cell, _, _, run in simulate(
            self.tasks, learner, AT_RANDOM, self.scenario, cells, *block, self.measure == "last", staged=self.staged
        ):
            tried.append(Tried(cell, run.curve, run.zero_codes))
            if after_run:
                after_run()
        return best_cell(learner, tried, self.measure, *self.size)

    @property
    def size(self) -> tuple[int | None, int]:
        """As a learner's `preferred` takes it."""
        return None if self.scenario.retention else len(self.tasks), self.tasks._width
