"""Which orders a budget buys, round by round. Finding the order comes first, and what is left buys evidence."""

import math
from collections.abc import Callable, Iterator, Mapping
from itertools import chain, takewhile
from typing import Any, Generic, NamedTuple

import numpy as np

from taskorder.core.errors import TaskOrderError
from taskorder.experiment.budget.proposals import Proposal
from taskorder.learners.base.prefix_tree import Order, PrefixTree
from taskorder.learners.base.trainer import Rows, State, Trainer
from taskorder.orderers import RANDOM
from taskorder.orderers.search.searches import Scores, Search
from taskorder.orderers.search.space import Space


class Round(NamedTuple, Generic[State]):
    """Orders that can be trained side by side."""

    seed: int
    tree: PrefixTree[State]
    orders: list[Order]
    keep: Callable[[Order], bool] = lambda prefix: False
    """Whether a later round may go on from a state."""
    after_winner: bool = False
    """Whether its orders depend on which one won."""

    def train(self) -> Iterator[tuple[Order, State]]:
        return self.tree.train(self.orders, self.keep)


class Study(Generic[State]):
    """It trains nothing itself. The caller trains each round, and records every state, before the next.

    `trainer` gives the trainer of a seed. There are at most `seeds`, counted from `seed`.
    """

    is_tested = True
    """A stand-in's study has no use for test scores."""

    def __init__(
        self,
        space: Space,
        proposals: Mapping[str, Proposal],
        trainer: Callable[[int], Trainer[State]],
        budget: int,
        seed: int,
        seeds: int,
    ) -> None:
        self.names = space.names
        if (size := len(space.tasks)) < 2:
            raise TaskOrderError(f"Too few tasks: there is only '{self.names[0]}', and an order needs 2.")
        self.space, self.size, self.proposals, self.trainer, self.budget = space, size, proposals, trainer, budget
        self.seed, self.seeds, self.first = seed, seeds, PrefixTree(trainer(seed), budget)
        self.trees = [self.first]
        self.chosen = {name: each.order for name, each in proposals.items() if each.order}
        self.searches = self._searches()
        self.sign = max(each.sign for each in proposals.values())
        self.contenders = [order for name, order in self.chosen.items() if proposals[name].sign == self.sign]
        """The orders that may win: those that the orderers try, but a search for the worst only if it is alone."""
        self.validation: dict[Order, Scores] = {}
        """Under the first seed, by prefix."""
        self.test: dict[tuple[int, Order], Scores] = {}
        """By seed and prefix."""
        self.orders: dict[int, list[Order]] = {}
        """By seed."""
        self.random: dict[int, list[Order]] = {}
        """Those of them that were run because they were drawn. One that was run for winning is no fair sample."""

    def _searches(self) -> dict[str, Search]:
        """They share evenly what the settled orders leave, unless one of them trains every order for all."""
        wanted = {name: each for name, each in self.proposals.items() if each.search}
        covered = any(self.space.trainings_for_all <= min(self.budget, each.trainings) for each in wanted.values())
        left, searches = self.budget - self.first.cost(self.chosen.values()), {}
        if not covered and (lacking := self.size * len(wanted) - left) > 0:
            what = f"one order of {self.size} tasks" if len(self.proposals) == 1 else "one order from each orderer"
            raise TaskOrderError(
                f"A budget of {self.budget} is too small for {what}. Give at least {self.budget + lacking}."
            )
        for place, (name, each) in enumerate(sorted(wanted.items(), key=lambda pair: pair[1].trainings)):
            share = int(min(max(each.trainings, self.size), self.budget if covered else left // (len(wanted) - place)))
            searches[name], left = each.search(share), left - share  # type: ignore[misc]
        return {name: searches[name] for name in wanted}

    @property
    def trainings(self) -> int:
        return sum(tree.trainings for tree in self.trees)

    @property
    def most_trainings(self) -> int:
        return int(min(self.budget, self.seeds * self.space.trainings_for_all))

    @property
    def winner(self) -> Order:
        """So far."""
        return self._best([order for order in self.contenders if order in self.validation], self.sign)

    def _best(self, orders: list[Order], sign: int) -> Order:
        """A tie goes to the earlier. Scores are summed exactly, so that a job finds the same ties."""
        return max(orders, key=lambda order: sign * math.fsum(self.validation[order].values()) / self.size, default=())

    def rounds(self) -> Iterator[Round[State]]:
        """Further seeds repeat the chosen orders and the random ones. The others that a search tried are much alike."""
        yield from self._search()
        drawn = self.random[self.seed] = list(takewhile(self.validation.__contains__, self.space.drawn()))
        orders = list(dict.fromkeys([*self.chosen.values(), *drawn]))
        for seed in range(self.seed + 1, self.seed + self.seeds):
            tree = PrefixTree(self.trainer(seed), self.budget - self.trainings)
            if partial := tree.cost(orders) > tree.left:
                count = int(tree.left) // self.size
                orders = list(dict.fromkeys([self.winner, *drawn[: count - 1], *self.chosen.values(), *drawn]))[:count]
                drawn = drawn[: count - 1]
            if orders:
                self.trees.append(tree)
                self.orders[seed], self.random[seed] = orders, drawn
                yield Round(seed, tree, orders, after_winner=partial)
            if partial:
                return

    def _search(self) -> Iterator[Round[State]]:
        """Random orders join the first round, since the checkpoints that they share with it may be gone later."""
        tree, searches, orders = self.first, self.searches, list(self.chosen.values())
        while any((asked := {name: search.ask() for name, search in searches.items()}).values()) or orders:
            orders = tree.within(order for order in chain(orders, *asked.values()) if order not in self.validation)
            if not self.orders:
                spare = self.budget - sum(search.left for search in searches.values())
                share = max(tree.cost(orders) + 2 * self.size, spare // 2) if self.seeds > 1 else spare
                orders = tree.within(chain(orders, self.space.drawn()), max(min(share, spare), tree.cost(orders)))
            trained = {*orders, *self.validation}
            asked = {name: [order for order in own if order in trained] for name, own in asked.items()}
            self.contenders += chain(*(own for name, own in asked.items() if self.proposals[name].sign == self.sign))
            self.orders.setdefault(self.seed, []).extend(orders)
            yield Round(self.seed, tree, orders, lambda prefix: any(each.keeps(prefix) for each in searches.values()))
            for name, search in searches.items():
                sign = self.proposals[name].sign
                for prefix in dict.fromkeys(order[: end + 1] for order in asked[name] for end in range(self.size)):
                    if prefix not in search.scores:
                        search.tell(prefix, {task: sign * score for task, score in self.validation[prefix].items()})
                self.chosen[name] = self._best([order for order in search.means if order in self.validation], sign)
            orders = []

    def record(self, round_: Round[State], prefix: Order, state: State) -> None:
        """Every step is validated, whatever the orderer, so that a later search can reuse it."""
        trainer, every = round_.tree.trainer, prefix if self.space.groups else range(self.size)

        def scores(state: State, rows: Rows, tasks: Order | range) -> Scores:
            found = dict(zip(tasks, trainer.score(state, rows, tasks).tolist() if tasks else (), strict=True))
            if state is not trainer.start and not all(math.isfinite(found[task]) for task in prefix):
                raise TaskOrderError(f"A {rows} score is non-finite. Scale the data, or raise the penalties.")
            return found

        if self.is_tested:
            if (round_.seed, ()) not in self.test:
                self.test[round_.seed, ()] = scores(trainer.start, "test", () if self.space.groups else every)
            self.test[round_.seed, prefix] = scores(state, "test", every)
        if round_.seed == self.seed:
            self.validation[prefix] = scores(state, "validation", prefix)

    def runs(self) -> Iterator[dict[str, Any]]:
        """Each order under each seed, with the orderers that it stands for."""
        for seed, orders in self.orders.items():
            drawn = set(self.random[seed])
            for order in orders:
                steps = [self.test[seed, order[:length]] for length in range(len(order) + 1)]
                whose = [name for name in self.proposals if self.chosen[name] == order and name != RANDOM]
                yield {
                    "repeat": seed,
                    "order": tuple(self.names[task] for task in order),
                    "matrix": np.array([[scores.get(task, np.nan) for task in order] for scores in steps]),
                    "orderers": [RANDOM] * (order in drawn) + whose,
                }

    def about(self) -> dict[str, Any]:
        """For the provenance."""
        winner, agreements = self.winner, {name: search.agreement for name, search in self.searches.items()}
        name = next(name for name in self.proposals if self.chosen[name] == winner)
        return {
            "budget": self.budget,
            "trainings": self.trainings,
            "seeds": len(self.orders),
            "drawn": len(self.random[self.seed]),
            "searches": {name: search.budget for name, search in self.searches.items() if search.budget},
            "agreement": {
                name: None if math.isnan(own) else own for name, own in agreements.items() if own is not None
            },
            "winner": {
                "orderer": name,
                "order": [self.names[task] for task in winner],
                "scores": [self.test[self.seed, winner][task] for task in winner],
                "among": len(set(self.contenders)),
            },
        }
