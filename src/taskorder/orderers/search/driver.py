"""The one loop that runs searches: ask them for orders, have those trained, and tell them the scores."""

import math
from collections.abc import Callable, Iterable, Iterator, Sequence
from itertools import chain
from typing import Any

from taskorder.learners.base.prefix_tree import Order, PrefixTree, prefixes_of
from taskorder.learners.base.trainer import Trainer
from taskorder.orderers.search.searches import RECENT_TASKS, Scores, Search


class Driver:
    """Runs searches side by side on one prefix tree, so that they share its trainings and its budget.

    It trains nothing itself, since a training may be a job on a cluster. The caller trains each round on the tree,
    and tells the scores before it takes the next round. `run` does that in memory. `within` returns those of some
    orders that the tree's budget allows.
    """

    def __init__(self, searches: Iterable[Search], within: Callable[[Iterable[Order]], list[Order]]) -> None:
        self.searches = list(searches)
        self.within = within
        self.asked: dict[Search, list[Order]] = {}
        """Each search's orders in the present round, as far as the budget allows them."""
        self._trained = set[Order]()
        self._listeners: dict[Order, list[Search]] = {}

    def rounds(
        self, settled: Sequence[Order] = (), fill: Callable[[list[Order]], list[Order]] = list
    ) -> Iterator[list[Order]]:
        """Yield the new orders of each round. The first starts with the `settled` ones, and `fill` may add more."""
        while True:
            asked = {search: search.ask() for search in self.searches}
            wanted = [*settled, *chain(*asked.values())]
            if not wanted:
                return
            orders = self.within(order for order in wanted if order not in self._trained)
            if not self._trained:
                orders = fill(orders)
            self._trained.update(orders)
            self._await(asked)
            yield orders
            settled = ()

    def _await(self, asked: dict[Search, list[Order]]) -> None:
        """Note which searches have yet to hear of which prefixes."""
        self._listeners = {}
        for search, orders in asked.items():
            self.asked[search] = [order for order in orders if order in self._trained]
            heard = map(prefixes_of, self.asked[search]) if search.hears_steps else [self.asked[search]]
            for prefix in dict.fromkeys(chain(*heard)):
                if prefix not in search.utilities:
                    self._listeners.setdefault(prefix, []).append(search)

    @property
    def awaited(self) -> list[Order]:
        """The prefixes whose scores the searches need from this round."""
        return list(self._listeners)

    def keeps(self, prefix: Order) -> bool:
        """Return whether a later round may go on from this prefix."""
        return any(search.keeps(prefix) for search in self.searches)

    def tell(self, prefix: Order, scores: Scores, has_diverged: bool = False) -> None:
        """Pass on the validation scores of an awaited prefix. A model that has diverged loses under any objective."""
        for search in self._listeners.pop(prefix):
            utilities = dict.fromkeys(scores, -math.inf) if has_diverged else search.objective.utilities(scores)
            search.tell(prefix, utilities)


def run(search: Search, trainer: Trainer[Any], counted: Sequence[int] = ()) -> int:
    """Carry a search out in this process, and return the number of its trainings.

    `counted` are the tasks that are scored at the end of an order, if those are not just its own.
    """
    tree = PrefixTree(trainer)
    driver = Driver([search], tree.within)
    for orders in driver.rounds():
        awaited = set(driver.awaited)
        for prefix, state in tree.train(orders, driver.keeps):
            if prefix in awaited:
                tasks = (counted or prefix) if len(prefix) == search.size else prefix[-RECENT_TASKS:]
                scores = trainer.score(state, "validation", tasks).tolist()
                driver.tell(prefix, dict(zip(tasks, scores, strict=True)))
    return tree.trainings
