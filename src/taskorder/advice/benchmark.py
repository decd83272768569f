"""The small benchmark behind the advice. It makes the workflow's first runs in this process, and judges them alike."""

import functools
from collections import defaultdict
from collections.abc import Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from dataclasses import replace
from typing import NamedTuple

import pandas as pd

from taskorder.advice import effort
from taskorder.advice.learners import suitable
from taskorder.advice.projection import MAX_FEATURES
from taskorder.advice.tuning import Tuning
from taskorder.analysis.evidence import Evidence
from taskorder.analysis.intervals import FEWEST_FOR_A_VERDICT
from taskorder.analysis.judge import judge
from taskorder.analysis.verdicts import Reason, Verdicts
from taskorder.core.errors import TaskOrderError
from taskorder.core.params import Params
from taskorder.core.seeds import Key
from taskorder.core.tasks import TaskSet
from taskorder.data.deal import shape_of
from taskorder.data.sample import sample
from taskorder.experiment import order_free
from taskorder.experiment.prepared_split import PreparedSplit, Preparer
from taskorder.experiment.references import Lines
from taskorder.experiment.runs import Simulated
from taskorder.experiment.scenario import RANDOM_TRAININGS, Scenario
from taskorder.experiment.simulate import simulate
from taskorder.experiment.tuning import AT_RANDOM
from taskorder.learners.base.learner import Learner
from taskorder.orderers import RANDOM
from taskorder.orderers.base import Orderer
from taskorder.pipeline.collect.cases import ResultFrames
from taskorder.pipeline.collect.evidence import evidence_of
from taskorder.pipeline.load.frames import frames_of
from taskorder.pipeline.runtime.write_shards import table_of
from taskorder.store.shards import RunArrays

SPLITS = FEWEST_FOR_A_VERDICT
SPREAD_ORDERS = 3
"""Under transfer, so many random orders of one pool show the spread in each split."""
FEWEST_TASKS = 3
PLAIN = (Reason.GAIN, Reason.LOSS, Reason.CHANCE, Reason.BOUNDED)
"""More repeats would not change a verdict that has one of these reasons."""


class _Tuned(NamedTuple):
    """A learner or a reference line, with its setting."""

    learner: Learner
    params: Params
    scenario: Scenario


class _Group(NamedTuple):
    """A run group, as the workflow would have it. The reference lines have no learner."""

    purpose: str
    learner: str
    orderer: str = RANDOM


_REFERENCES = _Group("reference", "")


class SmallBenchmark:
    """Sets one orderer against Random on ten splits. Under transfer it adds repeats until the verdict is plain."""

    def __init__(self, tuning: Tuning, learner: Learner, orderer: Orderer) -> None:
        self.setup = tuning.setup
        self.orderer = orderer
        self.is_retention = self.setup.problem.retention
        rivals = _rivals(tuning, learner)
        self.tasks = self._tasks()
        self.tuned = _tuned(tuning, learner)
        self.rivals = [_tuned(tuning, rival) for rival in rivals]
        self.lines = [] if self.is_retention else _tuned_lines(tuning)
        self.repeats = 0
        self._runs: dict[_Group, list[Simulated]] = defaultdict(list)

    def _tasks(self) -> TaskSet:
        """Return the tasks to run on, or refuse them."""
        setup = self.setup
        goal = setup.request.goal
        if goal is not None and goal not in setup.tested.names:
            raise TaskOrderError(f"Task '{goal}' has no rows before the cut in time.")
        tasks = setup.sample if goal is None else sample(setup.tested, setup.request.seed, keep=goal)
        if len(tasks) - len(tasks.first) < FEWEST_TASKS and not self.is_retention:
            raise TaskOrderError(f"Testing an order takes {FEWEST_TASKS} tasks: two to order, and one to test on.")
        tasks = tasks._holding(tasks)
        if not self.orderer.moves_classes:  # the advice is about the tasks as they are dealt now
            tasks.dealt = False
        return tasks

    def verdicts(self) -> Verdicts:
        """Run the benchmark, and return its verdicts."""
        if self.is_retention:
            self.extend(1)
            return judge(self.evidence)
        verdicts = self._look(effort.FIRST_LOOK)
        if verdicts.reason in PLAIN:
            return verdicts
        verdicts = self._look(effort.SECOND_LOOK, verdicts)
        may_yet_last = verdicts.reason == Reason.NOISE and (verdicts.gain_low or 0) > 0
        return self._look(effort.LAST_LOOK, verdicts) if may_yet_last else verdicts

    def _look(self, look: effort.Look, so_far: Verdicts | None = None) -> Verdicts:
        repeats = effort.repeats(look, self.tuned.learner, self.tasks)
        if so_far and repeats <= self.repeats:
            return so_far
        self.extend(repeats)
        return judge(self.evidence)

    def extend(self, repeats: int) -> None:
        """Make the runs that are missing for so many repeats of each split."""
        lines: list[Future[list[Simulated]]] = []
        with ThreadPoolExecutor(1) as other_core:  # the order-free lines are a few large calls of LAPACK
            for split in self.setup.listener.track("Benchmarking", range(SPLITS), SPLITS):
                prepare = functools.cache(self._prepared)
                for repeat in range(self.repeats, repeats):  # the runs of one repeat share their pool and its scaling
                    self._run_repeat(split, repeat, prepare)
                if self.is_retention:
                    seed = self.setup.request.seed
                    scenario = replace(self.tuned.scenario, scale=self.setup.standardises(takes_raw_data=False))
                    rows = prepare(self.tasks, (seed, "final", split), scenario)
                    lines.append(other_core.submit(order_free.runs, rows, seed, split))
        for future in lines:
            self._runs[_REFERENCES] += future.result()
        self.repeats = repeats

    def _run_repeat(self, split: int, repeat: int, prepare: Preparer) -> None:
        def run(group: _Group, model: _Tuned, orderer: Orderer = AT_RANDOM, repeats: Sequence[int] = (repeat,)) -> None:
            self._runs[group] += simulate(
                self.tasks,
                model.learner,
                orderer,
                replace(model.scenario, targeted=self.setup.request.goal is not None),
                [model.params],
                self.setup.request.seed,
                purpose="final" if group == _REFERENCES else group.purpose,
                splits=[split],
                repeats=repeats,
                last_only=model is not self.tuned,
                budget=RANDOM_TRAININGS,
                prepare=prepare,
            )

        name = self.tuned.learner.name
        run(_Group("final", name), self.tuned)
        if self.orderer.name != RANDOM:
            run(_Group("final", name, self.orderer.name), self.tuned, self.orderer)
        for rival in self.rivals:
            run(_Group("final", rival.learner.name), rival)
        for line in self.lines:
            run(_REFERENCES, line)
        if repeat == 0 and self.is_retention:
            run(_Group("landscape", name), self.tuned)
        elif repeat == 0:
            run(_Group("spread", name), self.tuned, repeats=range(SPREAD_ORDERS))

    def _prepared(self, tasks: TaskSet, key: Key, scenario: Scenario) -> PreparedSplit:
        split = PreparedSplit.of(tasks, key, scenario)
        if self.setup.request.goal is not None:
            split.goal = tasks.names.index(self.setup.request.goal)
        return split

    @property
    def orders(self) -> list[Sequence[str]]:
        """Under retention, the orderer's order in each split."""
        group = _Group("final", self.tuned.learner.name, self.orderer.name)
        return [each.run.names or () for each in self._runs[group]]

    @property
    def evidence(self) -> Evidence:
        """The evidence of the runs so far, by way of the frames that the workflow would make of them."""
        whole = ResultFrames()
        for group, runs in self._runs.items():
            if group.orderer == RANDOM or self.orderer.traits.role == "ranked":
                repeats = SPREAD_ORDERS if group.purpose == "spread" else self.repeats
                arrays = RunArrays(table_of(runs), SPLITS, repeats)
                frames = frames_of(arrays, group.purpose, group.orderer, self.is_retention, range(len(self.tasks)))
                whole.add(frames, learner=group.learner)
        lines: pd.DataFrame = whole.frames.pop("lines").drop(columns="learner")
        if not self.is_retention:
            whole.frames["curves"] = whole.frames["curves"].join(lines, on="split")
        # A single random order would be noisy, so under retention the few of the landscape stand for Random.
        about = shape_of(self.tasks) | {"metric": self.setup.metric.name, "landscape": {"every": True}}
        protocol = self.setup.request.protocol
        return evidence_of(whole.frames, self.setup.dataset, about, protocol, self.tuned.learner.name, [self.orderer])


def _tuned(tuning: Tuning, learner: Learner) -> _Tuned:
    return _Tuned(learner, tuning.params(learner), tuning.setup.scenario(learner))


def _rivals(tuning: Tuning, learner: Learner) -> list[Learner]:
    """Return other learners that might do better. On many features they would take too long to tune."""
    setup = tuning.setup
    if setup.problem.retention or setup.tasks._width > MAX_FEATURES:
        return []
    return tuning.tunable([rival for rival in suitable(setup) if rival.name != learner.name])


def _tuned_lines(tuning: Tuning) -> list[_Tuned]:
    """Return the reference lines. They try any scaling that a learner may get."""
    setup = tuning.setup
    lines = Lines()
    scenario = Scenario(heads=setup.request.heads)
    scales = sorted({setup.standardises(takes_raw_data) for takes_raw_data in (False, True)})
    with setup.listener.job("Tuning the reference lines", lines.searches(scales)) as advance:
        chosen = lines.chosen(replace(tuning.tuner(scenario), after_each_choice=advance), scales)
    return [_Tuned(lines, params, replace(scenario, scale=params["scale"])) for params in chosen]
