"""Which tasks must come before which others, and the orders that obey that."""

import functools
import math
from collections import Counter
from collections.abc import Collection, Iterator, Mapping, Sequence
from dataclasses import dataclass

import numpy as np

from taskorder.learners.base.prefix_tree import Order

MAX_PREFIXES = 20_000
"""With more prefixes than this, the orders are not listed, and no budget is taken to cover them all."""


@dataclass(frozen=True)
class Precedence:
    """`after` has, for some of the `tasks`, those that must be learned before. It holds no circle.

    >>> rule = Precedence((0, 1, 2), after={0: [2]})
    >>> rule.obeyed((0, 1, 2)), rule.every_order, rule.trainings_for_all
    ((1, 2, 0), [(1, 2, 0), (2, 0, 1), (2, 1, 0)], 8)
    """

    tasks: Order
    after: Mapping[int, Collection[int]]

    def allows(self, prefix: Collection[int], task: int) -> bool:
        """Return whether a task may be the next after this prefix."""
        return task not in prefix and all(earlier in prefix for earlier in self.after.get(task, ()))

    def obeyed(self, order: Sequence[int]) -> Order:
        """Return the order with each task put off for as long as it must be."""
        if not self.after:
            return tuple(order)
        waiting = list(order)
        placed: dict[int, None] = {}
        while waiting:
            first = next(task for task in waiting if self.allows(placed, task))
            waiting.remove(first)
            placed[first] = None
        return tuple(placed)

    def up_to(self, task: int) -> Order:
        """Return the shortest prefix that ends in this task."""
        needed = {task}
        waiting = [task]
        while waiting:
            earlier = set(self.after.get(waiting.pop(), ())) - needed
            needed |= earlier
            waiting += earlier
        return self.obeyed([each for each in self.tasks if each in needed])

    @functools.cached_property
    def trainings_for_all(self) -> float:
        """The number of prefixes, or infinity if there are too many to list."""
        total = 0
        prefixes = Counter({frozenset[int](): 1})  # how many there are for each set of tasks
        for _ in self.tasks:
            longer = Counter[frozenset[int]]()
            for learned, count in prefixes.items():
                for task in self._next_tasks(learned):
                    longer[learned | {task}] += count
                    total += count
                if total > MAX_PREFIXES:
                    return math.inf
            prefixes = longer
        return total

    @functools.cached_property
    def every_order(self) -> list[Order]:
        orders: list[Order] = [()]
        for _ in self.tasks:
            orders = [(*prefix, task) for prefix in orders for task in self._next_tasks(prefix)]
        return orders

    def random_orders(self, rng: np.random.Generator) -> Iterator[Order]:
        """Yield each order once. If they are too many to list, they are random orders that are made to obey."""
        if self.trainings_for_all < math.inf:
            yield from (self.every_order[place] for place in rng.permutation(len(self.every_order)))
            return
        seen = set[Order]()
        while True:
            order = self.obeyed(rng.permutation(self.tasks).tolist())
            if order not in seen:
                seen.add(order)
                yield order

    def _next_tasks(self, prefix: Collection[int]) -> list[int]:
        return [task for task in self.tasks if self.allows(prefix, task)]
