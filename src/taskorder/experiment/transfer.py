"""The transfer protocol: a pool is learned, and tasks that are held out are served after each step."""

from collections.abc import Iterator
from typing import Any

import numpy as np

from taskorder.core.arrays import Floats, Ints, early_mean
from taskorder.core.errors import TaskOrderError
from taskorder.core.params import Params
from taskorder.core.seeds import Key, stream
from taskorder.experiment.loop import learn_in_order
from taskorder.experiment.prepared_split import PreparedSplit
from taskorder.experiment.runs import Run
from taskorder.learners.base.learner import Learner
from taskorder.learners.base.roles import TransferEngine
from taskorder.orderers.base import Orderer, View


def run(
    split: PreparedSplit,
    learner: Learner,
    orderer: Orderer,
    params: Params,
    draw: Key,
    rng: np.random.Generator,
    last_only: bool = False,
    swap: bool = False,
) -> Run:
    """One run. `draw` names the streams of the pool and of the learner, which all orderers share.

    The curve starts after the pinned tasks, whose steps are the same in all orders and would hide any lead.

    With `swap`, the pool is learned from its test rows. Tests are then on training rows, if they would
    otherwise be on the rows or on the period that was learned.
    """
    scenario, (pool, scored) = split.scenario, split.draw(stream(*draw, "pool"))
    split = source = split.for_pool(pool)
    if swap:
        source = split.swapped
        if scored[0] in pool or (split.train[0]._times is not None and not scenario.targeted):
            split, scored = source, scored[source.scorable[scored]]
        if not len(scored):
            raise TaskOrderError("No task can be scored on its training rows.")
    engine: TransferEngine = learner.start(params, split.problem, (*draw, "basis"))
    batch, target = split.batch(engine, scored), len(pool) if scenario.targeted else None
    if target is not None:
        engine.receive(np.array([target]), batch)
    order: list[int] = []
    when_learned: dict[int, float] = {}

    def peek(candidates: Ints) -> Floats:
        return engine.scores(engine.trials(candidates), batch, split.evaluator).mean(axis=1)

    def learned_scores(tasks: list[int]) -> Floats:
        return engine.learned_scores(np.array(tasks), pool[tasks], split.evaluator)

    def snapshots(orderer: Orderer) -> Iterator[Any]:
        for task, _ in learn_in_order(engine, source.arrivals(engine, pool), orderer.start(), rng, target):
            order.append(task)
            if scenario.backward_transfer and not swap and split.scorable[pool[task]]:
                when_learned[task] = learned_scores([task]).item()
            if not last_only and len(order) > len(split.first):
                yield engine.snapshot()
        if last_only:
            yield engine.snapshot()

    scores = engine.scores(snapshots(orderer.peeking(peek)), batch, split.evaluator)
    curve = scores.mean(axis=1)
    if not np.isfinite(curve).all():
        raise TaskOrderError("A test score is non-finite. Standardise the data, or raise the learner's penalties.")
    if not last_only:  # a task with fewer rows than rounds skips the last rounds: the curve then ends level
        curve = np.append(curve, np.full(scenario.rounds * len(pool) - len(split.first) - len(curve), curve[-1]))

    when_learned.pop(order[-1], None)
    backward = None
    if when_learned:  # the mean change in test score, from when a task was last learned to the end
        backward = float(np.mean(learned_scores(list(when_learned)) - list(when_learned.values())))
    return Run(
        order=pool[order],
        curve=curve,
        zero_codes=engine.zero_codes(batch),
        unscored=int((~split.scorable).sum()),
        backward_transfer=backward,
        labels=engine.labels_used(),
        trainings=engine.for_orderer.trainings,
        served=split.by_position(scored, scores[-1]),
    )


def on_other_rows(
    split: PreparedSplit, learner: Learner, orderer: Orderer, params: Params, draw: Key, order: Ints
) -> float:
    """The early mean of the curve, when the order is learned again from rows that the orderer did not see."""
    waiting = [split.train[task].name for task in order.tolist()]

    def follow(view: View) -> Floats:
        names = dict.fromkeys(view.tasks[task].name for task in view.candidates.tolist())
        if (picked := next((name for name in waiting if name in names), None)) is not None:
            waiting.remove(picked)
        return np.array([name == picked for name in names], dtype=float)

    again = run(split, learner, Orderer(orderer.name, follow), params, draw, stream(), swap=True)
    return float(early_mean(again.curve))
