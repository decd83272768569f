"""Runs of the benchmark. A run's numbers depend on its identity alone, never on what runs beside it."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from itertools import groupby
from typing import NamedTuple

import numpy as np

from taskorder.arrays import Floats, Ints
from taskorder.data.splits import split_tasks
from taskorder.ella.basis import SINGULAR
from taskorder.ella.cell import Cell
from taskorder.ella.learner import Learner
from taskorder.errors import TaskOrderError
from taskorder.experiment.loop import learn_in_order
from taskorder.experiment.scenario import Scenario
from taskorder.experiment.stage import Stage
from taskorder.orderers.contract import Orderer
from taskorder.seeds import Key, stream
from taskorder.tasks import TaskSet


class Run(NamedTuple):
    """What one pass over a pool gave."""

    order: Ints
    """The tasks learned, as positions in the data set."""
    curve: Floats
    """The mean test score after each step."""
    single_task: float
    """The same tasks' mean score when each is learned alone."""
    zero_codes: float
    """The share of the scored tasks whose code is all zero at the last step."""
    unscored: int
    """How many tasks of the split have no test score."""
    backward_transfer: float | None


def simulate(
    tasks: TaskSet,
    orderer: Orderer,
    scenario: Scenario,
    cells: Sequence[Cell],
    seed: int,
    purpose: str,
    splits: Iterable[int],
    repeats: Sequence[int],
) -> Iterator[tuple[Cell, int, int, Run]]:
    """Every run of a block, with its cell, split and repeat.

    The purpose "tuning" has splits of its own. "spread" takes the splits of "final", but keeps the
    pool and basis of the first repeat, so that only the order varies.
    """
    for number in splits:
        key = (seed, "tuning" if purpose == "tuning" else "final", number)
        split = split_tasks(tasks, key, scenario.scale)
        for ridge, group in groupby(sorted(cells, key=lambda cell: cell.ridge), key=lambda cell: cell.ridge):
            stage = None
            for cell in group:
                try:
                    stage = stage or Stage(split, ridge, scenario)
                    for repeat in repeats:
                        rng = stream(*key, "order", repeat, orderer.name)
                        draw = (*key, "repeat", 0 if purpose == "spread" else repeat)
                        yield cell, number, repeat, run(stage, orderer, cell, draw, rng)
                except TaskOrderError as error:
                    raise TaskOrderError(f"{error} ({purpose} split {number}; {cell})") from error


def run(stage: Stage, orderer: Orderer, cell: Cell, draw: Key, rng: np.random.Generator) -> Run:
    """One run. `draw` names the streams of the pool and the basis, which all orderers share."""
    scenario, (pool, scored) = stage.scenario, stage.draw(stream(*draw, "pool"))
    learner = Learner(cell, stage.loss, stage.fits.theta.shape[1], (*draw, "basis"))
    target = len(pool) if scenario.targeted else None
    if target is not None:
        learner.receive(*stage.arrival(scored, np.array([target])))
    if orderer.name == "oracle":
        orderer = replace(orderer, parameters={"learner": learner, "stage": stage, "scored": scored})

    order, bases, when_learned = [], [], {}
    for task, _ in learn_in_order(learner, stage.arrivals(pool), orderer.start(), rng, target):
        order.append(task)
        bases.append(learner.components)
        if scenario.backward_transfer and stage.scorable[pool[task]]:
            when_learned[task] = learner.terms[task].code @ learner.components
    curve, zero_codes = stage.performance(np.array(bases), scored, cell.mu)
    if not np.isfinite(curve).all():
        raise TaskOrderError(SINGULAR)
    # A task with fewer rows than rounds skips the last rounds: the curve then ends level.
    curve = np.append(curve, np.full(scenario.rounds * len(pool) - len(curve), curve[-1]))

    when_learned.pop(order[-1], None)
    backward = _backward_transfer(stage, learner, pool, when_learned) if when_learned else None
    unscored = int((~stage.scorable).sum())
    return Run(pool[order], curve, float(stage.alone[scored].mean()), zero_codes, unscored, backward)


def _backward_transfer(stage: Stage, learner: Learner, pool: Ints, when_learned: dict[int, Floats]) -> float:
    """The mean change in test score from when a task was last learned to the end, with its code kept."""
    now = [learner.terms[task].code @ learner.components for task in when_learned]
    then, end = stage.score(np.array([list(when_learned.values()), now]), pool[list(when_learned)])
    return float((end - then).mean())
