"""The one loop: rows arrive, an orderer picks, the learner learns."""

import math
from collections.abc import Iterable, Iterator
from typing import NamedTuple

import numpy as np

from taskorder.core.arrays import Ints
from taskorder.learners.base.roles import Batch, LoopEngine
from taskorder.orderers.base import Picker, View


class Arrival(NamedTuple):
    """Tasks that get rows at the same time: their numbers, and all their rows so far."""

    numbers: Ints
    batch: Batch


def learn_in_order(
    engine: LoopEngine, arrivals: Iterable[Arrival], pick: Picker, rng: np.random.Generator, target: int | None
) -> Iterator[tuple[int, float]]:
    """Yield each task, once it is learned, with the score that it was picked on. One that is pinned has NaN."""
    for arrival in arrivals:
        engine.receive(*arrival)
        waiting = arrival.numbers.copy()
        if engine.problem.first:
            pinned = list(engine.problem.pinned([engine.tasks[task].name for task in waiting.tolist()]))
            for task in waiting[pinned].tolist():
                engine.learn(task)
                yield task, math.nan
            waiting = np.delete(waiting, pinned)
        view = View(engine, waiting.copy(), target, rng)
        while len(waiting):
            waiting.setflags(write=False)
            view.candidates = waiting
            position, score = pick(view)
            task = waiting.item(position)
            engine.learn(task)
            waiting = waiting[waiting != task]
            yield task, score
