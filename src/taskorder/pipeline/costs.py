"""Rough time and memory of runs. They size jobs, and change no number."""

from collections.abc import Callable, Sequence
from typing import NamedTuple

from taskorder.cells import Cell
from taskorder.counts import orders_within, trainings_for_all
from taskorder.data.catalog import Shape
from taskorder.learners.contract import RATE, Learner
from taskorder.orderers.contract import Orderer
from taskorder.pipeline.series import Lesson, Series, Simulation

SAMPLE = 100  # of candidates and of tasks, at most, for an orderer that sees no test row


class Cost(NamedTuple):
    """Of one split and repeat, over all of a series' cells."""

    seconds: float
    held: int
    """How many numbers are in memory meanwhile."""
    kept: int
    """How many numbers it leaves."""


class Work(NamedTuple):
    """A series, and how much of it is wanted."""

    series: Series
    splits: int
    repeats: int
    costs: Callable[[], list[Cost]]
    """One for each cell that may yet be chosen."""


class Needs(NamedTuple):
    megabytes: int
    minutes: int


def needs(costs: Sequence[Cost], runs: int) -> Needs:
    """With room to spare: a slow node may take five times the estimate."""
    seconds, held, kept = map(max, zip(*costs, strict=True))
    return Needs(600 + 8 * (held + 4 * runs * kept) // 2**20, 10 + int(5 * runs * seconds / 60))


def of_simulation(shape: Shape, series: Simulation, learner: Learner, orderer: Orderer, cells: Sequence[Cell]) -> Cost:
    scenario, traits, pool = series.scenario, orderer.traits, series.scenario.pool_size(shape.tasks)
    steps, scored = pool * scenario.rounds, 1 if scenario.targeted else shape.tasks - pool or pool
    candidates = min(pool, scenario.batch or pool) / 2
    pairs = candidates * pool if traits.role == "peeks" else min(candidates, SAMPLE) * min(pool, SAMPLE)
    planned, runs = traits.trainings(pool, **orderer.parameters) if traits.trainings else 0, 1
    if series.purpose == "landscape":
        runs = orders_within(pool, series.budget)[0]
        planned = min(runs * pool, trainings_for_all(pool))
    seconds, held = 0.0, 0
    for costs in (learner.costs(cell, shape) for cell in cells):
        scoring = scored * (costs.read if scenario.retention else costs.score)
        step = costs.step + scoring / (steps if series.last_only else 1)
        if traits.work != "little":
            step += candidates * (costs.trial + (1 - 1 / scenario.rounds) * 2 * costs.step)
        if traits.work == "pairs":
            step += pairs * costs.loss
        training = costs.trial if planned == trainings_for_all(pool) else costs.step
        seconds += steps * step + planned * (training + pool * costs.read)
        held = max(held, costs.numbers * scenario.rounds)
    kept = steps * (pool + 10 if scenario.retention and not series.last_only else 2)
    return Cost(seconds, held + _rows_held(shape), runs * kept * len(cells))


def of_references(shape: Shape, tuning_splits: int) -> Cost:
    """A job holds every tuning split."""
    d = shape.features + 1
    seconds = 1e-4 * shape.tasks + 4 * (shape.rows * d * d + shape.tasks * d**3) / RATE
    return Cost(seconds, 2 * tuning_splits * shape.rows * d + _rows_held(shape), shape.tasks)


def of_lesson(shape: Shape, lesson: Lesson) -> Cost:
    training = lesson.training
    if lesson.curriculum:
        updates, models = 3 * len(lesson.curriculum["noise"]) * training["updates"], 1
    elif lesson.intrinsic:
        models = lesson.intrinsic["models"]
        updates = models * lesson.intrinsic["epochs"] * shape.rows // training["batch_size"]
    return Cost(1e-3 * updates, 6 * shape.rows * (shape.features + models * training["hidden"]), 100)


def _rows_held(shape: Shape) -> int:
    return 6 * shape.rows * (max(shape.features, shape.unprojected) + 1)
