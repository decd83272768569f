"""Many orders of the same tasks, with each prefix that they have in common trained once."""

import math
from collections.abc import Callable, Collection, Container, Iterable, Iterator, Mapping
from itertools import groupby, permutations, takewhile
from typing import Generic

from taskorder.core.errors import TaskOrderError
from taskorder.learners.base.trainer import State, Trainer

Order = tuple[int, ...]
SEARCH_ORDERS = 3
"""By default, a search on a user's command or class gets the trainings of so many orders."""
_MOST = 20  # more tasks have more orders than any budget reaches


class PrefixTree(Generic[State]):
    """It counts the trainings, and makes no more than its budget. A state is dropped once no order needs it.

    `price` returns the trainings that the last step of a prefix counts as, if that is not always 1.
    """

    def __init__(
        self, trainer: Trainer[State], budget: float = math.inf, price: Callable[[Order], int] | None = None
    ) -> None:
        self.trainer = trainer
        self.budget = budget
        self.trainings = 0
        self._price = price
        self._kept: dict[Order, State] = {(): trainer.start}

    @property
    def left(self) -> float:
        return self.budget - self.trainings

    def cost(self, orders: Collection[Order]) -> int:
        """Return the trainings that `train` would make."""
        return self._cost_of({prefix for order in orders for prefix in beyond(self._kept, order)})

    def _cost_of(self, prefixes: Collection[Order]) -> int:
        return sum(map(self._price, prefixes)) if self._price else len(prefixes)

    def within(self, orders: Iterable[Order]) -> list[Order]:
        """Return these orders of tasks, each once, up to the first that would cost more than is left."""
        return affordable(orders, self.left, self._kept)

    def train(
        self, orders: Collection[Order], keep: Callable[[Order], bool] = lambda prefix: False
    ) -> Iterator[tuple[Order, State]]:
        """Each prefix that it trains, with its state. A stack of orders advances together, a task at a time.

        Afterwards it holds the states for which `keep` is true, and those cost nothing from then on.
        """
        if (cost := self.cost(orders)) > self.left:
            raise TaskOrderError(f"These orders take {cost:,} trainings, and the budget has {self.left:,.0f} left.")
        ordered, size, latest = sorted(orders), self.trainer.stack_size, dict[Order, State]()
        for stack in (ordered[start : start + size] for start in range(0, len(ordered), size)):
            held, last, level = self._kept | latest, stack[-1], dict[Order, State]()
            latest = {prefix: state for prefix, state in latest.items() if prefix == last[: len(prefix)]}
            missing = sorted({prefix: None for order in stack for prefix in beyond(held, order)}, key=len)
            for new in (list(same) for _, same in groupby(missing, key=len)):
                parents = [(level if prefix[:-1] in level else held)[prefix[:-1]] for prefix in new]
                level = dict(zip(new, self.trainer.train(parents, [prefix[-1] for prefix in new]), strict=True))
                latest |= {prefix: state for prefix, state in level.items() if prefix == last[: len(prefix)]}
                self._kept |= {prefix: state for prefix, state in level.items() if keep(prefix)}
                self.trainings += self._cost_of(new)
                yield from level.items()
        self._kept = {prefix: state for prefix, state in self._kept.items() if not prefix or keep(prefix)}

    @property
    def kept(self) -> Mapping[Order, State]:
        return self._kept


def prefixes_of(order: Order) -> list[Order]:
    """Return an order's prefixes, from its first task alone to all of it."""
    return [order[: end + 1] for end in range(len(order))]


def trainings_for(orders: Iterable[Order]) -> int:
    """Return the trainings that these orders take, when each shared prefix is trained once."""
    return len({prefix for order in orders for prefix in prefixes_of(order)})


def affordable(orders: Iterable[Order], budget: float, held: Container[Order] = ((),)) -> list[Order]:
    """Return these orders, each once, up to the first that would exceed the budget. `held` prefixes cost nothing.

    >>> affordable([(0, 1, 2), (0, 2, 1), (1, 0, 2)], 7)
    [(0, 1, 2), (0, 2, 1)]
    """
    taken: dict[Order, None] = {}
    prefixes = set[Order]()
    for order in orders:
        prefixes.update(beyond(held, order))
        if len(prefixes) > budget:
            break
        taken[order] = None
    return list(taken)


def beyond(held: Container[Order], order: Order) -> list[Order]:
    """The order's prefixes after the longest that is held. The empty one always is.

    >>> beyond({(), (2, 0)}, (2, 0, 3, 1))
    [(2, 0, 3), (2, 0, 3, 1)]
    """
    prefixes = (order[:length] for length in range(len(order), 0, -1))
    return list(takewhile(lambda prefix: prefix not in held, prefixes))[::-1]


def every_order(tasks: Iterable[int], first: Order = ()) -> list[Order]:
    return [first + rest for rest in permutations(task for task in tasks if task not in first)]


def trainings_for_all(tasks: int, pinned: int = 0) -> int:
    """One for each prefix of an order. Of the tasks, `pinned` always come first.

    >>> trainings_for_all(5), trainings_for_all(5, pinned=2)
    (325, 17)
    """
    free = min(tasks - pinned, _MOST)
    return pinned + sum(math.perm(free, length + 1) for length in range(free))


def orders_within(tasks: int, budget: int, pinned: int = 0) -> tuple[int, bool]:
    """How many orders a budget allows, though at least two, and whether those are all.

    >>> orders_within(5, 325), orders_within(5, 324), orders_within(10, 1000)
    ((120, True), (64, False), (100, False))
    """
    every = math.factorial(min(tasks - pinned, _MOST))
    count = every if trainings_for_all(tasks, pinned) <= budget else max(2, budget // tasks)
    return count, count == every
