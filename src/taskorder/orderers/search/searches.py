"""Searches over whole orders. They know nothing of how or where training runs."""

import math
from abc import ABC, abstractmethod
from collections.abc import Iterable, Iterator, Sequence
from itertools import chain, permutations
from typing import Any

import numpy as np

from taskorder.core.arrays import Floats
from taskorder.core.seeds import stream
from taskorder.learners.base.prefix_tree import Order, PrefixTree


class Search(ABC):
    """It asks the tree only what an order would cost, and what is left of the budget."""

    def __init__(self, start: Order, tree: PrefixTree[Any]) -> None:
        self.best, self.tree = start, tree
        self.scores: dict[Order, float] = {}

    @abstractmethod
    def ask(self) -> list[Order]:
        """The next round of orders that it has not tried, within the budget. Empty when it is done."""

    def tell(self, order: Order, scores: Floats) -> None:
        """`scores` has each task's, once all are learned in that order."""
        self.scores[order] = float(np.nanmean(scores))
        if self.best not in self.scores or self.scores[order] > self.scores[self.best]:
            self.best = order


class Exhaustive(Search):
    """Every order, if the budget allows that."""

    def ask(self) -> list[Order]:
        orders = [] if self.scores else list(permutations(self.best))
        return orders if self.tree.cost(orders) <= self.tree.left else []


class RandomSearch(Search):
    """The start, and then random orders while the budget lasts. It takes no more than `most` trainings."""

    def __init__(
        self, start: Order, tree: PrefixTree[Any], others: Iterable[Order] | None = None, most: float = math.inf
    ) -> None:
        super().__init__(start, tree)
        self.others, self.most = others or random_orders(start, stream("search")), most

    def ask(self) -> list[Order]:
        return [] if self.scores else self.tree.within(chain([self.best], self.others), self.most)


def random_orders(tasks: Sequence[int], rng: np.random.Generator) -> Iterator[Order]:
    """Every order once. The tasks take turns to be first, so the first few orders share no training."""
    firsts, seen = rng.permutation(tasks).tolist(), set[Order]()
    while len(seen) < math.factorial(len(tasks)):
        first = firsts[len(seen) % len(tasks)]
        if (order := (first, *rng.permutation([task for task in tasks if task != first]).tolist())) not in seen:
            seen.add(order)
            yield order


class LocalSearch(Search):
    """It takes each move of one task that helps, until none does or the budget is spent."""

    def ask(self) -> list[Order]:
        if not self.scores:  # the cheapest move takes two trainings, and without one there is nothing to compare
            return [self.best] if len(self.best) + 2 <= self.tree.left else []
        untried = (order for order in _moves(self.best) if order not in self.scores)
        return next(([order] for order in untried if self.tree.cost([order]) <= self.tree.left), [])


def _moves(order: Order) -> Iterator[Order]:
    """The late places come first: they count most, and cost least."""
    for place in reversed(range(len(order))):
        for source in reversed(range(len(order))):
            rest = order[:source] + order[source + 1 :]
            yield (*rest[:place], order[source], *rest[place:])


def run(search: Search, sign: int = 1) -> Order:
    """The best order that it finds on validation rows. With `sign` -1, the worst."""
    tree = search.tree
    while orders := search.ask():
        ends = ((prefix, state) for prefix, state in tree.train(orders) if len(prefix) == len(search.best))
        scores = {order: tree.trainer.score(state, "validation") for order, state in ends}
        for order in orders:
            search.tell(order, sign * scores[order])
        tree.keep(search.best)
    return search.best
