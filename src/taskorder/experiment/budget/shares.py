"""How a budget of trainings is shared out: settled orders first, then searches, and then the evidence.

One order costs as many trainings as there are tasks, so most amounts here are counted in orders.
"""

import math
from collections.abc import Mapping

from taskorder.core.errors import TaskOrderError
from taskorder.experiment.budget.proposals import PlannedSearch, Proposal, SettledOrder
from taskorder.learners.base.prefix_tree import SEARCH_ORDERS, trainings_for
from taskorder.orderers.search.space import Space

RANDOM_ORDERS = 2
"""The baseline that a winner is confirmed against."""
SECOND_SEED_ORDERS = 1 + RANDOM_ORDERS
"""The winner and that baseline."""
CONFIRMING_ORDERS = RANDOM_ORDERS + SECOND_SEED_ORDERS
"""The baseline is trained under the first seed too."""
FEWEST_CONFIRMING_ORDERS = 2
"""The winner and one random order."""


class Shares:
    """The shares of one study's budget. Unless it `confirms`, the searches may take all that is not `reserved`."""

    def __init__(
        self, space: Space, proposals: Mapping[str, Proposal], budget: int, confirms: bool, reserved: int = 0
    ) -> None:
        self.space = space
        self.size = len(space.tasks)
        self.proposals = proposals
        self.reserved = reserved
        """The trainings of the other strategies."""
        self.budget = budget - reserved
        """The trainings that are for orders."""
        self._wanted = {name: each.own_budget for name, each in proposals.items() if isinstance(each, PlannedSearch)}
        self._settled = trainings_for(each.order for each in proposals.values() if isinstance(each, SettledOrder))
        self.confirming = self._confirming() if confirms else 0
        """The trainings that no search gets, so that the winner can be confirmed under further seeds."""
        self.searching = self._searching()
        """Each search's trainings, by its orderer."""

    def _confirming(self) -> int:
        """Return what to hold back from searches that have no budget of their own. They keep at least their default."""
        wanted = self._wanted.values()
        if math.inf not in wanted or self.space.trainings_for_all <= self.budget:
            return 0
        searching = sum(SEARCH_ORDERS * self.size if each == math.inf else max(each, self.size) for each in wanted)
        spare = self.budget - self._settled - int(searching)
        if spare < FEWEST_CONFIRMING_ORDERS * self.size:
            return 0
        return min(spare, max(CONFIRMING_ORDERS * self.size, self.budget // 2))

    def _searching(self) -> dict[str, int]:
        """Share what is left evenly. If one search tries every order, the others reuse its trainings."""
        largest = max(self._wanted.values(), default=0)
        tries_every_order = self.space.trainings_for_all <= min(self.budget, largest)
        left = self.budget - self._settled - self.confirming
        lacking = self.size * len(self._wanted) - left
        if lacking > 0 and not tries_every_order:
            what = f"one order of {self.size} tasks" if len(self.proposals) == 1 else "one order from each orderer"
            if self.reserved:
                what += f", beside the {self.reserved} trainings of the other strategies"
            given = self.budget + self.reserved
            raise TaskOrderError(f"A budget of {given} is too small for {what}. Give at least {given + lacking}.")
        shares: dict[str, int] = {}
        for name in sorted(self._wanted, key=self._wanted.__getitem__):  # the modest ones leave more to the others
            fair = self.budget if tries_every_order else left // (len(self._wanted) - len(shares))
            shares[name] = int(min(max(self._wanted[name], self.size), fair))
            left -= shares[name]
        return {name: shares[name] for name in self._wanted}

    def first_round(self, asked: int, promised: int, has_further_seeds: bool) -> int:
        """Return the trainings of the first round, which random orders fill up.

        The orderers have `asked` for so many, and the searches are `promised` so many more in later rounds.
        """
        spare = self.budget - promised
        wanted = max(asked + RANDOM_ORDERS * self.size, spare // 2) if has_further_seeds else spare
        second_seed = min(self.confirming // self.size, SECOND_SEED_ORDERS) * self.size
        return max(asked, min(wanted, spare - second_seed))


def budget_to_confirm(space: Space, spent: int) -> int:
    """Return a budget that buys a second seed, for a study that has `spent` so many trainings without one."""
    size = len(space.tasks)
    budget = max(2 * spent, spent + CONFIRMING_ORDERS * size)
    if space.trainings_for_all <= budget:
        return int(space.trainings_for_all) + SECOND_SEED_ORDERS * size
    return budget
