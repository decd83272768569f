"""The choice of a strategy, replayed on one deal. It chooses under the first seed, and is tested under the second."""

from dataclasses import dataclass

import numpy as np

from taskorder.core.seeds import stream
from taskorder.learners.base.prefix_tree import SEARCH_ORDERS
from taskorder.orderers.search.space import Space
from tests import worlds

RECORDED = ("sequence", "replay", "merged", "mixed")
"""No tree has the checkpoints to finish any order, so `averaged` and `reviewed` cannot be replayed."""


@dataclass(frozen=True)
class ReplayedOrders(Space):
    """Only the orders that are recorded with replay. A search takes random ones of those."""

    orders: tuple = ()

    def drawn(self):
        return (self.orders[place] for place in stream(*self.key).permutation(len(self.orders)))


def studied(deal, strategies, draws):
    """Return the study of these strategies at its default budget."""
    space = worlds.space_for(deal.tasks, draws)
    if "replay" in strategies:
        orders = tuple(tuple(map(deal.tasks.index, order)) for order in deal.replayed)
        space = ReplayedOrders(**vars(space) | {"adapts": False, "orders": orders})
    budget = len(deal.tasks) * (SEARCH_ORDERS + len(strategies) - 1)
    return worlds.studied(deal, space, budget, seeds=[0], strategies=strategies)


def _tested_again(deal, study):
    """Return the test accuracy of a study's winner under the second seed."""
    winner = study.ranking[0]
    return deal.retained(1, study.space.names_of(winner.order), winner.name)


def worth(deal, draws):
    """Return what each strategy gets under the second seed. One with an order gets a search of its own."""
    scores = {name: deal.retained(1, strategy=name) for name in ("merged", "mixed")}
    for name in ("sequence", "replay"):
        scores[name] = named(deal, [name], draws)
    return scores


def named(deal, strategies, draws):
    """Return what the strategy that is named gets under the second seed."""
    return np.mean([_tested_again(deal, studied(deal, strategies, each)) for each in range(draws)])


def share_called_clear(deal, strategies, draws):
    return np.mean(
        [worlds.judged(studied(deal, strategies, each)).strategy_is_better == "yes" for each in range(draws)]
    )
