"""The strategies of one study: what each of them trains, and what that costs."""

import functools
from collections.abc import Collection, Iterable
from dataclasses import dataclass
from typing import TYPE_CHECKING

from taskorder.core.strategies import FINISHING, MERGING, ORDERED, Strategy
from taskorder.experiment.budget.recipes import Recipe, Steps
from taskorder.learners.base.prefix_tree import Order, prefixes_of

if TYPE_CHECKING:  # a job that trains parses the Snakefile too, and needs no search
    from taskorder.orderers.search.space import Space

ORDERS_AT_ONCE = 3
"""Beside other strategies, the search tries so many orders in a round, or it would take most of a run's time on
several GPUs. The number does not follow the GPUs, so that the trainings and the answer are the same on any machine.
"""


@dataclass(frozen=True)
class Strategies:
    """`chosen` has at least one of the ORDERED strategies, since the others are measured against an order."""

    space: "Space"
    chosen: Collection[Strategy] = (Strategy.SEQUENCE,)

    def __contains__(self, strategy: Strategy) -> bool:
        return strategy in self.chosen

    @property
    def are_several(self) -> bool:
        return len(self.chosen) > 1

    @property
    def mixes_rows(self) -> bool:
        """Whether some job learns from the rows of several tasks."""
        return any(strategy in self for strategy in (Strategy.MIXED, Strategy.REPLAY, Strategy.REVIEWED))

    @functools.cached_property
    def branches(self) -> list[Order]:
        """What `merged` trains: each task from the start, after only those that must come before it."""
        return [self.space.precedence.up_to(task) for task in self.space.numbers]

    @functools.cached_property
    def costs(self) -> dict[Strategy, int]:
        """The trainings that each strategy adds to those of the orders. Shared first steps may make them fewer."""
        costs = {strategy: self.cost(Recipe(strategy)) for strategy in self.chosen if strategy not in ORDERED}
        if Strategy.SEQUENCE in self and Strategy.REPLAY in self:
            costs[Strategy.REPLAY] = len(self.space.numbers)
        return {strategy: costs[strategy] for strategy in Strategy if strategy in costs}

    @property
    def reserved(self) -> int:
        """The trainings of a budget that no order gets."""
        return sum(self.costs.values())

    def shares_of(self, budget: int) -> dict[Strategy, int]:
        """Return each strategy's part of a budget. The first has all that the others leave, for its orders."""
        searched = next(strategy for strategy in ORDERED if strategy in self)
        return {searched: budget - self.reserved} | self.costs

    def price(self, steps: Steps) -> int:
        """Return the trainings that the last of these steps counts as."""
        strategy = Recipe.of(steps).strategy
        if strategy in MERGING:
            return 0
        return len(self.space.numbers) if strategy == Strategy.MIXED else 1

    def cost(self, recipe: Recipe) -> int:
        """Return the trainings that a recipe takes on its own."""
        return sum(map(self.price, self.all_steps(recipe)))

    def all_steps(self, recipe: Recipe) -> list[Steps]:
        """Return the path of every checkpoint that a recipe makes, each after its sources."""
        return list(dict.fromkeys(prefix for steps in self.paths([recipe]) for prefix in prefixes_of(steps)))

    def sources(self, steps: Steps) -> list[Steps]:
        """Return the paths of the checkpoints that the last of these steps reads."""
        strategy = Recipe.of(steps).strategy
        if strategy == Strategy.MERGED:
            return self.branches
        if strategy == Strategy.AVERAGED:
            return prefixes_of(steps[:-1])
        return [steps[:-1]] if len(steps) > 1 else []

    def learned(self, steps: Steps) -> Order:
        """Return the tasks that a model has learned after these steps."""
        recipe = Recipe.of(steps)
        return recipe.order if recipe.order or not steps else self.space.numbers

    def opening(self, order: Order) -> list[Recipe]:
        """Return the recipes that are run before any search. Those that need an order all get this one."""
        in_order = [Recipe.in_order(order, strategy == Strategy.REPLAY) for strategy in ORDERED if strategy in self]
        at_once = [Recipe(strategy) for strategy in (Strategy.MIXED, Strategy.MERGED) if strategy in self]
        return in_order + at_once

    def finishing(self, best: Recipe, plain: Recipe | None) -> list[Recipe]:
        """Return the recipes that finish the best order.

        If that has replay, the `plain` order without it is averaged too. That costs no training, and needs no old row.
        """
        recipes = [best._replace(strategy=strategy) for strategy in FINISHING if strategy in self]
        if plain and Strategy.AVERAGED in self:
            recipes.append(plain._replace(strategy=Strategy.AVERAGED))
        return recipes

    def paths(self, recipes: Iterable[Recipe]) -> list[Steps]:
        """Return the paths that a tree must train for these recipes."""
        paths = []
        for recipe in recipes:
            if recipe.strategy == Strategy.MERGED:
                paths += self.branches
            paths.append(recipe.steps)
        return paths
