"""Many orders of the same tasks, with each prefix that they have in common trained once."""

import math
from collections.abc import Collection, Iterable, Iterator
from typing import Generic

from taskorder.core.errors import TaskOrderError
from taskorder.learners.base.trainer import State, Trainer

Order = tuple[int, ...]
_MOST = 20  # more tasks have more orders than any budget reaches


class PrefixTree(Generic[State]):
    """It counts the trainings, and makes no more than its budget. A state is dropped once no order needs it."""

    def __init__(self, trainer: Trainer[State], budget: float = math.inf) -> None:
        self.trainer, self.budget, self.trainings = trainer, budget, 0
        self._kept: dict[Order, State] = {(): trainer.start}
        self._latest: dict[Order, State] = {}
        """Along the order that was trained last."""

    @property
    def left(self) -> float:
        return self.budget - self.trainings

    def cost(self, orders: Collection[Order]) -> int:
        """The trainings that `train` would make."""
        return len({order[:length] for order in orders for length in range(len(order) + 1)} - self._kept.keys())

    def within(self, orders: Iterable[Order], most: float = math.inf) -> list[Order]:
        """These orders, each once, up to the first that would take the cost above `most` or above what is left."""
        taken, prefixes = dict[Order, None](), set[Order]()
        for order in orders:
            prefixes.update(prefix for length in range(len(order)) if (prefix := order[: length + 1]) not in self._kept)
            if len(prefixes) > min(most, self.left):
                break
            taken[order] = None
        return list(taken)

    def train(self, orders: Collection[Order]) -> Iterator[tuple[Order, State]]:
        """Each prefix that is not kept, with its state. A stack of orders advances together, a task at a time."""
        if (cost := self.cost(orders)) > self.left:
            raise TaskOrderError(f"These orders take {cost:,} trainings, and the budget has {self.left:,.0f} left.")
        ordered, size, self._latest = sorted(orders), self.trainer.stack_size, {}
        for stack in (ordered[start : start + size] for start in range(0, len(ordered), size)):
            held, self._latest = self._kept | self._latest, {}
            level: dict[Order, State] = {(): self.trainer.start}
            for length in range(1, len(stack[0]) + 1):
                prefixes = dict.fromkeys(order[:length] for order in stack)
                new = [prefix for prefix in prefixes if prefix not in held]
                states = self.trainer.train([level[prefix[:-1]] for prefix in new], [prefix[-1] for prefix in new])
                trained = dict(zip(new, states, strict=True))
                level = {prefix: held[prefix] for prefix in prefixes if prefix in held} | trained
                self._latest[stack[-1][:length]] = level[stack[-1][:length]]
                self.trainings += len(new)
                yield from trained.items()

    def keep(self, order: Order) -> None:
        """Of the states at hand, those along this order stay, and cost nothing from now on."""
        held = self._kept | self._latest
        self._kept = {prefix: state for prefix, state in held.items() if prefix == order[: len(prefix)]}


def trainings_for_all(tasks: int) -> int:
    """One for each prefix of an order.

    >>> trainings_for_all(5)
    325
    """
    return sum(math.perm(min(tasks, _MOST), length) for length in range(1, min(tasks, _MOST) + 1))


def orders_within(tasks: int, budget: int) -> tuple[int, bool]:
    """How many orders a budget allows, though at least two, and whether those are all.

    >>> orders_within(5, 325), orders_within(5, 324), orders_within(10, 1000)
    ((120, True), (64, False), (100, False))
    """
    every = math.factorial(min(tasks, _MOST))
    count = every if trainings_for_all(tasks) <= budget else max(2, budget // tasks)
    return count, count == every
