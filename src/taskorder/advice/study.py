"""The small benchmark behind the advice. It takes the workflow's splits and pools, and runs in this process."""

import copy
from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import product
from typing import NamedTuple

import numpy as np
import pandas as pd

from taskorder.advice.request import Request
from taskorder.analysis.intervals import FEWEST_FOR_A_VERDICT
from taskorder.analysis.standings import CENTRED
from taskorder.arrays import Floats, Ints
from taskorder.cells import Cell
from taskorder.data.catalog import Shape
from taskorder.data.sample import sample
from taskorder.errors import TaskOrderError
from taskorder.experiment import retention, transfer
from taskorder.experiment.loop import Arrival
from taskorder.experiment.references import Lines
from taskorder.experiment.runs import Run
from taskorder.experiment.scenario import Scenario
from taskorder.experiment.simulate import streams
from taskorder.experiment.stage import Stage
from taskorder.experiment.tuning import AT_RANDOM
from taskorder.learners.contract import Learner
from taskorder.learners.engine import Engine
from taskorder.orderers.contract import Orderer
from taskorder.seeds import Key, stream
from taskorder.tasks import TaskSet

SPLITS = FEWEST_FOR_A_VERDICT
RANDOM_TRAININGS = 50  # under retention, for the random orders of one split

_Runs = dict[tuple[Key, int], Run]
"""By split and repeat."""


class Curves(NamedTuple):
    """Each is (splits, steps)."""

    random: Floats
    ordered: Floats


class Retention(NamedTuple):
    metric: str
    retained: Curves
    """Each is (splits,)."""
    orders: list[Sequence[str]]


class _Model(NamedTuple):
    """A learner or a reference line, tuned."""

    learner: Learner
    cell: Cell
    scenario: Scenario

    def run(self, stage: Stage, orderer: Orderer, split: Key, repeat: int, last_only: bool = False) -> Run:
        return transfer.run(stage, self.learner, orderer, self.cell, *streams(split, repeat, orderer), last_only)


class TransferStudy:
    """It starts with few repeats of each split, and can be asked for more."""

    def __init__(
        self, request: Request, learner: Learner, orderer: Orderer, rivals: Sequence[Learner], goal: str | None
    ) -> None:
        self.tasks = request.sample if goal is None else sample(request.tasks, request.seed, keep=goal)
        if len(self.tasks) < 3:
            raise TaskOrderError("That takes 3 tasks: two to order, and one to test on.")
        self.request, self.orderer, self.goal = request, orderer, goal
        self.models = {
            each.name: _Model(each, request.cell(each), request.scenario(each)) for each in (learner, *rivals)
        }
        self.models |= _lines(request)
        self.own, self.repeats = self.models[learner.name], 0
        self.at_random: dict[str, _Runs] = {name: {} for name in self.models}
        self.ordered: _Runs = {}
        self.metric = ""
        self.ends: dict[str, Floats] = {}
        """The scores of the learners and the lines after a whole pool, paired."""

    def extend(self, seconds: float, most: int) -> None:
        """To as many repeats as the learner's own estimate fits into that time: at least one, and at most `most`.

        The other models run only the first time.
        """
        new = range(self.repeats, int(np.clip(seconds / (SPLITS * self._seconds_of_a_repeat()), 1, most)))
        models = {self.own.learner.name: self.own} if self.ends else self.models
        for split in _splits(self.request) if new else ():
            stages = {each: self._stage(split, each) for each in {model.scenario for model in models.values()}}
            stage = stages[self.own.scenario]
            self.ordered |= {(split, repeat): self.own.run(stage, self.orderer, split, repeat) for repeat in new}
            for (name, model), repeat in product(models.items(), new):
                run = model.run(stages[model.scenario], AT_RANDOM, split, repeat, last_only=model is not self.own)
                self.at_random[name][split, repeat] = run
            self.metric = stage.metric.name
        self.ends = self.ends or {name: _ends(runs) for name, runs in self.at_random.items()}
        self.repeats += len(new)

    @property
    def curves(self) -> Curves:
        return Curves(_by_split(self.at_random[self.own.learner.name]), _by_split(self.ordered))

    def on_other_rows(self) -> Curves:
        """The same orders, when the pool's tasks are learned from the rows that the orderer did not see."""
        random: _Runs = {}
        ordered: _Runs = {}
        for split in _splits(self.request):
            stage = self._stage(split, self.own.scenario).on_other_rows(stream(*split, "other rows"))
            for at in ((split, repeat) for repeat in range(self.repeats)):
                same_order = _following([stage.train[task].name for task in self.ordered[at].order])
                random[at], ordered[at] = (self.own.run(stage, orderer, *at) for orderer in (AT_RANDOM, same_order))
        return Curves(_by_split(random), _by_split(ordered))

    def _stage(self, split: Key, scenario: Scenario) -> "_Stage":
        stage = _Stage.of(_fixed(self.tasks), split, replace(scenario, targeted=self.goal is not None))
        stage.goal = None if self.goal is None else self.tasks.names.index(self.goal)
        return stage

    def _seconds_of_a_repeat(self) -> float:
        tasks, half, rows = self.tasks, len(self.tasks) / 2, sum(map(len, self.tasks))
        costs = self.own.learner.costs(self.own.cell, Shape(len(tasks), tasks._width, rows))
        seconds = half * (2 * (costs.step + half * costs.score) + half / 2 * (costs.trial + half * costs.loss))
        return seconds if tasks.loss == "squared" else 4 * seconds + 1e-5 * rows  # each fit is a search over the rows


def of_retention(request: Request, learner: Learner, orderer: Orderer) -> Retention:
    """One seed for each split. A single random order would be noisy, so Random is the mean of several."""
    scenario, cell = request.scenario(learner), request.cell(learner)
    random, ordered = [], []
    for key in _splits(request):
        stage, (draw, rng) = _Stage.of(_fixed(request.sample), key, scenario), streams(key, 0, orderer)
        orders = retention.landscape_orders(len(stage.train), RANDOM_TRAININGS, stream(*key, "landscape"))
        random.append(np.mean([run.curve[-1] for run in retention.landscape(stage, learner, cell, draw, orders)]))
        ordered.append(retention.run(stage, learner, orderer, cell, draw, rng))
    retained = Curves(np.array(random), np.array([run.curve[-1] for run in ordered]))
    return Retention(stage.metric.name, retained, [run.names or () for run in ordered])


class _Stage(Stage):
    """It may have one goal for which all other tasks are the pool, and may give the pool other rows to learn."""

    goal: int | None = None
    learned_from: Stage | None = None

    def draw(self, rng: np.random.Generator) -> tuple[Ints, Ints]:
        if self.goal is None:
            return super().draw(rng)
        if not self.scorable[self.goal]:
            raise TaskOrderError(f"Task '{self.train[self.goal].name}' has too few rows to be tested on. Add rows.")
        return rng.permutation(np.delete(np.arange(len(self.train)), self.goal)), np.array([self.goal])

    def arrivals(self, engine: Engine, pool: Ints) -> Iterator[Arrival]:
        return Stage.arrivals(self.learned_from or self, engine, pool)

    def on_other_rows(self, rng: np.random.Generator) -> "_Stage":
        """A pool's test rows are never scored, so they are free for this. A task with none keeps its own."""
        pairs = zip(self.train, self.split.test, strict=True)
        rows = [test[rng.permutation(len(test))] if len(test) else train for train, test in pairs]
        twin = copy.copy(self)
        twin.learned_from = Stage(replace(self.split, train=rows), self.scenario)
        return twin


def _fixed(tasks: TaskSet) -> TaskSet:
    """The advice is about the tasks as they are dealt now."""
    fixed = tasks._holding(tasks)
    fixed.dealt = False
    return fixed


def _splits(request: Request) -> Iterator[Key]:
    return request.listener.track("Benchmarking", [(request.seed, "final", n) for n in range(SPLITS)], SPLITS)


def _following(names: Sequence[str]) -> Orderer:
    places = {name: place for place, name in enumerate(names)}
    return Orderer("again", lambda view: [-places[view.tasks[task].name] for task in view.candidates.tolist()])


def _lines(request: Request) -> dict[str, _Model]:
    lines, scenario = Lines(), Scenario(heads=request.heads)
    cells = lines.chosen(request.tuner(scenario), sorted({request.scales(raw) for raw in (False, True)}))
    found = {cell["line"]: _Model(lines, cell, replace(scenario, scale=cell["scale"])) for cell in cells}
    standardised = replace(scenario, scale=True)
    return found | {CENTRED: _Model(lines, lines.centred(request.tuner(standardised), cells[0]), standardised)}


def _by_split(runs: _Runs) -> Floats:
    return np.array([runs[at].curve for at in sorted(runs)]).reshape(SPLITS, len(runs) // SPLITS, -1).mean(axis=1)


def _ends(runs: _Runs) -> Floats:
    """Splits reuse the same rows, so a lead by the luck of those rows recurs in all. Tasks are a harder test.

    So these are each task's mean scores, and each split's only where tasks are few.
    """
    by_task = pd.DataFrame([run.served for run in runs.values()]).sort_index(axis=1).mean().to_numpy()
    return by_task if len(by_task) >= FEWEST_FOR_A_VERDICT else _by_split(runs)[:, -1]
