"""The one loop: rows arrive, an orderer picks, the learner learns."""

from collections.abc import Iterable, Iterator, Sequence
from typing import NamedTuple

import numpy as np

from taskorder.arrays import Ints
from taskorder.ella.fits import Fits
from taskorder.ella.learner import Learner
from taskorder.orderers.contract import Picker, View
from taskorder.tasks import Task


class Arrival(NamedTuple):
    """Tasks that get rows at the same time: their numbers, all their rows so far, and the fits of those."""

    numbers: Ints
    tasks: Sequence[Task]
    fits: Fits


def learn_in_order(
    learner: Learner, arrivals: Iterable[Arrival], pick: Picker, rng: np.random.Generator, target: int | None
) -> Iterator[tuple[int, float]]:
    """Yield each task, once it is learned, with the score that it was picked on."""
    for arrival in arrivals:
        learner.receive(*arrival)
        view, waiting = View(learner, arrival.numbers, target, rng), arrival.numbers.copy()
        while len(waiting):
            waiting.setflags(write=False)
            view.candidates = waiting
            position, score = pick(view)
            task = waiting.item(position)
            learner.learn(task)
            waiting = waiting[waiting != task]
            yield task, score
