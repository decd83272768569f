"""Runs of the benchmark. A run's numbers depend on its identity alone, never on what runs beside it."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from typing import Any, NamedTuple

import numpy as np

from taskorder.arrays import Floats, Ints
from taskorder.cells import Cell, cell_text
from taskorder.data.splits import split_tasks
from taskorder.errors import TaskOrderError
from taskorder.experiment.loop import learn_in_order
from taskorder.experiment.scenario import Scenario
from taskorder.experiment.stage import Stage
from taskorder.learners.contract import Learner
from taskorder.limits import check_size
from taskorder.orderers.contract import Orderer
from taskorder.seeds import Key, stream
from taskorder.tasks import TaskSet


class Run(NamedTuple):
    """What one pass over a pool gave."""

    order: Ints
    """The tasks learned, as positions in the data set."""
    curve: Floats
    """The mean test score after each step, or after the last alone."""
    zero_codes: float
    """The share of the scored tasks that have no model at all at the last step."""
    unscored: int
    """How many tasks of the split have no test score."""
    backward_transfer: float | None


def check_suitable(
    tasks: TaskSet, learner: Learner, orderer: Orderer, scenario: Scenario, cells: Sequence[Cell]
) -> None:
    """Refuse, before any work, what cannot be simulated."""
    check_size(len(tasks), len(tasks.features))
    for cell in cells:
        learner.check(cell, len(tasks), len(tasks.features))
    if (pool := scenario.pool_size(len(tasks))) < 2:
        raise TaskOrderError(
            f"Too few tasks: of {len(tasks)}, the pool gets {pool}, and an order needs 2. "
            "Bring more tasks, or lower 'held_out'."
        )
    orderer.check(tasks.names)


def simulate(
    tasks: TaskSet,
    learner: Learner,
    orderer: Orderer,
    scenario: Scenario,
    cells: Sequence[Cell],
    seed: int,
    purpose: str,
    splits: Iterable[int],
    repeats: Sequence[int],
    last_only: bool = False,
) -> Iterator[tuple[Cell, int, int, Run]]:
    """Every run of a block, with its cell, split and repeat.

    The purpose "tuning" has splits of its own. "spread" takes the splits of "final", but keeps the
    pool and the learner's draws of the first repeat, so that only the order varies.
    """
    for number in splits:
        key = (seed, "tuning" if purpose == "tuning" else "final", number)
        stage = Stage(split_tasks(tasks, key, scenario.scale), scenario)
        for cell in cells:
            for repeat in repeats:
                rng = stream(*key, "order", repeat, orderer.name)
                draw = (*key, "repeat", 0 if purpose == "spread" else repeat)
                try:
                    result = run(stage, learner, orderer, cell, draw, rng, last_only)
                except TaskOrderError as error:
                    where = f"{learner.name}, {purpose} split {number}; {cell_text(cell)}"
                    raise TaskOrderError(f"{error} ({where})") from error
                yield cell, number, repeat, result


def run(
    stage: Stage,
    learner: Learner,
    orderer: Orderer,
    cell: Cell,
    draw: Key,
    rng: np.random.Generator,
    last_only: bool = False,
) -> Run:
    """One run. `draw` names the streams of the pool and of the learner, which all orderers share."""
    scenario, (pool, scored) = stage.scenario, stage.draw(stream(*draw, "pool"))
    engine = learner.engine(cell, stage.loss, stage.features, (*draw, "basis"))
    batch, target = stage.batch(engine, scored), len(pool) if scenario.targeted else None
    if target is not None:
        engine.receive(np.array([target]), batch)
    order: list[int] = []
    when_learned: dict[int, float] = {}

    def performance(snapshots: Iterable[Any]) -> Floats:
        return engine.scores(snapshots, batch, stage.metric).mean(axis=1)

    def learned_scores(tasks: list[int]) -> Floats:
        return engine.learned_scores(np.array(tasks), pool[tasks], stage.metric)

    def snapshots(orderer: Orderer) -> Iterator[Any]:
        for task, _ in learn_in_order(engine, stage.arrivals(engine, pool), orderer.start(), rng, target):
            order.append(task)
            if scenario.backward_transfer and stage.scorable[pool[task]]:
                when_learned[task] = learned_scores([task]).item()
            if not last_only:
                yield engine.snapshot()
        if last_only:
            yield engine.snapshot()

    if orderer.traits.role == "peeks":
        peek = {"peek": lambda candidates: performance(engine.trials(candidates))}
        orderer = replace(orderer, parameters={**orderer.parameters, **peek})
    curve = performance(snapshots(orderer))
    if not np.isfinite(curve).all():
        raise TaskOrderError("A test score is non-finite. Scale the data, or raise the penalties.")
    if not last_only:  # a task with fewer rows than rounds skips the last rounds: the curve then ends level
        curve = np.append(curve, np.full(scenario.rounds * len(pool) - len(curve), curve[-1]))

    when_learned.pop(order[-1], None)
    backward = None
    if when_learned:  # the mean change in test score, from when a task was last learned to the end
        backward = float(np.mean(learned_scores(list(when_learned)) - list(when_learned.values())))
    return Run(pool[order], curve, engine.zero_codes(batch), int((~stage.scorable).sum()), backward)
