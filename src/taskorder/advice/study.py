"""The small benchmark behind the advice. It takes the workflow's splits and pools, and runs in this process."""

import copy
from collections.abc import Iterator, Sequence
from dataclasses import replace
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
MOST_REPEATS, SECONDS = 5, 1.0  # as many repeats as the learner's own estimate fits into that time, and at least one
RANDOM_TRAININGS = 50  # under retention, for the random orders of one split


class Curves(NamedTuple):
    """Each is (splits, steps)."""

    random: Floats
    ordered: Floats


class Transfer(NamedTuple):
    metric: str
    ends: dict[str, Floats]
    """The scores of the learners and the lines after a whole pool: on each task, or in each split if tasks are few."""
    curves: Curves
    on_other_rows: Curves
    """The same orders, when the pool's tasks are learned from the rows that the orderer did not see."""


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


def of_transfer(
    request: Request, learner: Learner, orderer: Orderer, rivals: Sequence[Learner], goal: str | None
) -> Transfer:
    tasks = request.sample if goal is None else sample(request.tasks, request.seed, keep=goal)
    if len(tasks) < 3:
        raise TaskOrderError("That takes 3 tasks: two to order, and one to test on.")
    models = {each.name: _Model(each, request.cell(each), request.scenario(each)) for each in (learner, *rivals)}
    models |= _lines(request)
    own, repeats = models[learner.name], _repeats(learner, request.cell(learner), tasks)
    at_random: dict[str, list[Run]] = {name: [] for name in models}
    ordered, random_again, ordered_again = [], [], []
    for split in _splits(request):
        stages = {each: _stage(tasks, split, each, goal) for each in {model.scenario for model in models.values()}}
        stage = stages[own.scenario]
        other_rows = stage.on_other_rows(stream(*split, "other rows"))
        for repeat in range(repeats):
            for name, model in models.items():
                at_random[name].append(model.run(stages[model.scenario], AT_RANDOM, split, repeat, model is not own))
            ordered.append(own.run(stage, orderer, split, repeat))
            same_order = _following([stage.train[task].name for task in ordered[-1].order])
            random_again.append(own.run(other_rows, AT_RANDOM, split, repeat))
            ordered_again.append(own.run(other_rows, same_order, split, repeat))
    return Transfer(
        stage.metric.name,
        {name: _ends(runs) for name, runs in at_random.items()},
        Curves(_by_split(at_random[learner.name]), _by_split(ordered)),
        Curves(_by_split(random_again), _by_split(ordered_again)),
    )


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


def _stage(tasks: TaskSet, key: Key, scenario: Scenario, goal: str | None) -> _Stage:
    stage = _Stage.of(_fixed(tasks), key, replace(scenario, targeted=goal is not None))
    stage.goal = None if goal is None else tasks.names.index(goal)
    return stage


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


def _repeats(learner: Learner, cell: Cell, tasks: TaskSet) -> int:
    costs, half = learner.costs(cell, Shape(len(tasks), tasks._width, sum(map(len, tasks)))), len(tasks) / 2
    seconds = half * (4 * (costs.step + half * costs.score) + half / 2 * (costs.trial + half * costs.loss))
    return int(np.clip(SECONDS / (SPLITS * seconds), 1, MOST_REPEATS))


def _by_split(runs: Sequence[Run]) -> Floats:
    return np.array([run.curve for run in runs]).reshape(SPLITS, len(runs) // SPLITS, -1).mean(axis=1)


def _ends(runs: Sequence[Run]) -> Floats:
    """Splits reuse the same rows, so a lead by the luck of those rows recurs in all. Tasks are a harder test."""
    by_task = pd.DataFrame([run.served for run in runs]).sort_index(axis=1).mean().to_numpy()
    return by_task if len(by_task) >= FEWEST_FOR_A_VERDICT else _by_split(runs)[:, -1]
