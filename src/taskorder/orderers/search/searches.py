"""What a search over whole orders is. It knows nothing of how or where training runs: `driver.py` sees to that."""

import math
from abc import ABC, abstractmethod
from collections.abc import Callable, Iterator, Mapping, Sequence
from typing import NamedTuple

import numpy as np

from taskorder.core.objective import Objective
from taskorder.learners.base.prefix_tree import Order

Scores = Mapping[int, float]
"""By the number of the task."""
MIN_AGREEMENT = 0.4
"""Stand-ins are trusted while their scores have at least this correlation with the real ones."""
RECENT_TASKS = 20
"""Before the end of an order, only so many of the tasks learned last are scored."""


class Screen(NamedTuple):
    """What cheap stand-ins for the learner have found."""

    orders: Sequence[Order]
    """The orders that they tried, from the best."""
    utilities: Callable[[Order], Scores | None]
    """Returns their utilities after a prefix, or None if they do not know it."""


class Search(ABC):
    """Proposes orders by `ask`, and hears by `tell` how they did. It hears utilities, as `Objective` makes them."""

    is_adaptive = False
    """Whether it goes in rounds, each of which depends on the scores so far."""
    budget = 0
    """The trainings that an adaptive search was given."""
    left = 0
    """The trainings that an adaptive search may still ask for."""
    hears_steps = True
    """Whether it needs the scores after each step, and not only at the end of an order."""

    def __init__(self, size: int, objective: Objective) -> None:
        self.size = size
        self.objective = objective
        self.values: dict[Order, float] = {}
        """The objective of each order that it has asked for, in that sequence. It is minus infinity until told."""
        self.utilities: dict[Order, Scores] = {}
        """By prefix."""

    def ask(self) -> list[Order]:
        """Return the next round of orders. It is empty once the search is done."""
        orders = self._next_round()
        self.values.update(dict.fromkeys(orders, -math.inf))
        return orders

    @abstractmethod
    def _next_round(self) -> list[Order]:
        """Return orders that have not been tried, within the budget."""

    @property
    @abstractmethod
    def first(self) -> Order:
        """The order that it tries first."""

    def tell(self, prefix: Order, utilities: Scores) -> None:
        """Take the tasks' utilities after a prefix. A task that cannot yet be predicted has NaN, and does not count."""
        self.utilities[prefix] = utilities
        if len(prefix) == self.size:
            known = {task: utility for task, utility in utilities.items() if not math.isnan(utility)}
            # NumPy's rounding settles near ties, and so which trainings a stored search has made.
            self.values[prefix] = self.objective.combined(known, add=np.sum) if known else math.nan

    def keeps(self, prefix: Order) -> bool:
        """Return whether a later round may go on from this prefix."""
        return False

    @property
    def may_ask_again(self) -> bool:
        return False

    @property
    def best(self) -> Order:
        """The best order so far, or else the first. A tie goes to the earlier."""
        return max(self.values, key=self.values.__getitem__) if self.values else self.first

    @property
    def agreement(self) -> float | None:
        """The correlation of the scores with the stand-ins'. It is None if there are none, and NaN while unknown."""
        return None

    def as_screen(self) -> Screen:
        """Return what it has found, for a search on a dearer learner."""
        ranked = sorted(self.values, key=self.values.__getitem__, reverse=True)
        return Screen(ranked, self.utilities.get)


class Listed(Search):
    """Tries the orders of a list, in one round."""

    def __init__(self, orders: list[Order], objective: Objective, hears_steps: bool = False) -> None:
        super().__init__(len(orders[0]), objective)
        self.orders = orders
        self.hears_steps = hears_steps

    def _next_round(self) -> list[Order]:
        return [] if self.values else self.orders

    @property
    def first(self) -> Order:
        return self.orders[0]


def random_orders(tasks: Sequence[int], rng: np.random.Generator, pinned: Order = ()) -> Iterator[Order]:
    """Yield every order that starts with the `pinned` tasks, once.

    The other tasks take turns to come next, so that the first few orders start differently.
    """
    free = [task for task in tasks if task not in pinned]
    turns = rng.permutation(free).tolist()
    seen = set[Order]()
    while len(seen) < math.factorial(len(free)):
        leader = turns[len(seen) % len(free)]
        rest = rng.permutation([task for task in free if task != leader]).tolist()
        order = (*pinned, leader, *rest)
        if order not in seen:
            seen.add(order)
            yield order
