"""What a search over whole orders is. It knows nothing of how or where training runs."""

import math
from abc import ABC, abstractmethod
from collections.abc import Callable, Iterator, Mapping, Sequence
from typing import Any, NamedTuple

import numpy as np

from taskorder.learners.base.prefix_tree import Order, PrefixTree, every_order
from taskorder.learners.base.trainer import Trainer

Scores = Mapping[int, float]
"""By task. A search looks for high ones, so for the worst order it is given their negatives."""
TRUST = 0.4  # the least correlation of the real scores with the stand-ins'
RECENT = 20  # on the way to the end of an order, so many of the tasks learned last are scored


class Screen(NamedTuple):
    """What stand-ins make of the orders that they have tried."""

    orders: Sequence[Order]
    """The best first."""
    scores: Callable[[Order], Scores | None]
    """After a prefix, if they know it."""


class Search(ABC):
    budget = left = 0
    """For a search in rounds: its trainings, and those that it may still ask for."""
    hears_steps = True
    """Whether it needs the scores after each step, and not only at the end of an order."""

    def __init__(self, size: int) -> None:
        self.size = size
        self.means: dict[Order, float] = {}
        """Of each order that it has asked for, in that sequence."""
        self.scores: dict[Order, Scores] = {}

    @abstractmethod
    def ask(self) -> list[Order]:
        """The next round of orders that it has not tried, within its budget. Empty when it is done."""

    def keeps(self, prefix: Order) -> bool:
        """Whether a later round may go on from this state."""
        return False

    def tell(self, prefix: Order, scores: Scores) -> None:
        self.scores[prefix] = scores
        if len(prefix) == self.size:
            self.means[prefix] = float(np.nanmean(list(scores.values())))

    def _asking(self, orders: list[Order]) -> list[Order]:
        self.means |= dict.fromkeys(orders, -math.inf)
        return orders

    @property
    def best(self) -> Order:
        """A tie goes to the earlier."""
        return max(self.means, key=self.means.__getitem__)

    @property
    def agreement(self) -> float | None:
        """How the scores correlate with those of its stand-ins, if it has any. NaN while that cannot be told."""
        return None

    def as_screen(self) -> Screen:
        """For a search on a dearer learner."""
        return Screen(sorted(self.means, key=self.means.__getitem__, reverse=True), self.scores.get)


class Exhaustive(Search):
    """Every order, in one round."""

    def __init__(self, tasks: Order, hears_steps: bool = False, first: Order = ()) -> None:
        super().__init__(len(tasks))
        self.tasks, self.hears_steps, self.first = tasks, hears_steps, first

    def ask(self) -> list[Order]:
        return [] if self.means else self._asking(every_order(self.tasks, self.first))


def random_orders(tasks: Sequence[int], rng: np.random.Generator, first: Order = ()) -> Iterator[Order]:
    """Every order that starts with `first`, once. The others take turns to be next, so early orders share no more."""
    tasks = [task for task in tasks if task not in first]
    turns, seen = rng.permutation(tasks).tolist(), set[Order]()
    while len(seen) < math.factorial(len(tasks)):
        lead = turns[len(seen) % len(tasks)]
        if (order := (*first, lead, *rng.permutation([task for task in tasks if task != lead]).tolist())) not in seen:
            seen.add(order)
            yield order


def run(search: Search, trainer: Trainer[Any], sign: int = 1, counted: Sequence[int] = ()) -> int:
    """Carry a search out on validation rows, and give its trainings. With `sign` -1, it looks for the worst order.

    `counted` are the tasks that are scored at the end of an order, if those are not just its own.
    """
    tree = PrefixTree(trainer)
    while orders := search.ask():
        for prefix, state in tree.train(orders, search.keeps):
            if (ends := len(prefix) == search.size) or search.hears_steps:
                tasks = (counted or prefix) if ends else prefix[-RECENT:]
                scores = sign * trainer.score(state, "validation", tasks)
                search.tell(prefix, dict(zip(tasks, scores.tolist(), strict=True)))
    return tree.trainings
