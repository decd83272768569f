"""Tuning for one request. It makes the runs of the workflow's sweep in this process, and each of them only once."""

import functools
import time
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from typing import NamedTuple

from taskorder.advice.setup import Setup
from taskorder.core.errors import TaskOrderError
from taskorder.core.params import Params, params_text
from taskorder.experiment.choice import Choice
from taskorder.experiment.prepared_split import PreparedSplit
from taskorder.experiment.runs import Simulated
from taskorder.experiment.scenario import Scenario
from taskorder.experiment.tuning import Tuner
from taskorder.learners.base.learner import Learner
from taskorder.learners.user.isolation import one_thread
from taskorder.pipeline.plan.config import defaults
from taskorder.report.phrases import listing


class _Tried(NamedTuple):
    simulated: Simulated
    seconds: float
    """Of CPU time."""


class Tuning:
    """Chooses settings and learners by the workflow's rule, and on its tuning splits."""

    def __init__(self, setup: Setup) -> None:
        self.setup = setup
        config = defaults(setup.preset)["tuning"]
        self.splits: int = config["splits"]
        self.repeats: int = config["repeats"]
        self.measure: str = config["measure"]
        self._tried: dict[str, list[_Tried]] = defaultdict(list)
        """By the learner's name."""
        self._prepare = functools.lru_cache(2 * self.splits)(PreparedSplit.of)  # with and without scaling

    def tuner(self, scenario: Scenario) -> Tuner:
        setup = self.setup
        return Tuner(setup.sample, scenario, setup.request.seed, self.splits, self.repeats, self.measure, self._prepare)

    def params(self, learner: Learner) -> Params:
        """Return the learner's best setting. Nothing is run if there is only one to choose."""
        options = self._options(learner)
        return options[0] if len(options) == 1 else self.choice(learner).params

    def choice(self, learner: Learner) -> Choice:
        """Return the learner's best setting, with its score."""
        return self.tuner(self.setup.scenario(learner)).best(learner, self.runs(learner, self._options(learner)))

    def best(self, learners: Sequence[Learner]) -> Learner:
        """Return the learner that tunes best."""
        if len(learners) == 1:
            return learners[0]
        best = max(self.tunable(learners) or learners, key=lambda learner: self.choice(learner).performance)
        names = listing([learner.name for learner in learners])
        self.setup.listener.note(f"Chose the learner {best.name}, which had the best tuning score among {names}.")
        return best

    def tunable(self, learners: Sequence[Learner]) -> list[Learner]:
        """Return the learners that do not fail on these data, as a network does that diverges."""
        tunable = []
        for learner in learners:
            with suppress(TaskOrderError):
                self.choice(learner)
                tunable.append(learner)
        return tunable

    def runs(self, learner: Learner, param_grid: Sequence[Params]) -> list[Simulated]:
        """Return the runs of these settings, a setting after another. Only those that are missing are made."""
        missing = [params for params in param_grid if not self._of_setting(learner, params)]
        if missing:
            runs = self.tuner(self.setup.scenario(learner)).runs(learner, missing)
            count = self.splits * self.repeats * len(missing)
            with one_thread():
                tried = list(_timed(self.setup.listener.track(f"Tuning {learner.name}", runs, count)))
            self._tried[learner.name] += tried
        return [each.simulated for params in param_grid for each in self._of_setting(learner, params)]

    def has_run(self, learner: Learner) -> bool:
        return bool(self._tried[learner.name])

    def seconds(self, learner: Learner, param_grid: Sequence[Params]) -> float:
        """Return the CPU time that the runs of these settings have taken."""
        return sum(each.seconds for params in param_grid for each in self._of_setting(learner, params))

    def _of_setting(self, learner: Learner, params: Params) -> list[_Tried]:
        return [each for each in self._tried[learner.name] if each.simulated.params == params]

    def _options(self, learner: Learner) -> list[Params]:
        """Return the settings that may be chosen. They keep the grid's order, in which neighbours share their work."""
        param_grid = self.setup.param_grid(learner)
        preferred = learner.preferred(param_grid, *self.tuner(self.setup.scenario(learner)).size)
        return [params for params in param_grid if params in preferred]


def _timed(runs: Iterable[Simulated]) -> Iterator[_Tried]:
    start = time.process_time()
    for simulated in runs:
        end = time.process_time()
        yield _Tried(simulated, end - start)
        start = end


def note_choice(setup: Setup, learner: Learner, params: Params, name: str = "") -> None:
    """Note which setting was chosen. The learner's `name` is given where there are several."""
    whose = f" for {name}" if name else ""
    data = ", on standardised data" if setup.standardises(learner.takes_raw_data) else ""
    setup.listener.note(
        f"Tuning chose {params_text(params)}{whose} from {len(setup.param_grid(learner))} settings{data}."
    )
