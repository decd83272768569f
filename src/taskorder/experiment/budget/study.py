"""Which orders a budget buys, round by round. Finding the order comes first, and what is left buys evidence."""

import math
from collections.abc import Callable, Iterator, Mapping, Sequence
from itertools import chain, takewhile
from typing import Any, Generic, NamedTuple

import numpy as np

from taskorder.core.arrays import Floats
from taskorder.core.errors import TaskOrderError
from taskorder.experiment.budget.proposals import Proposal, drawn_orders
from taskorder.learners.base.prefix_tree import Order, PrefixTree
from taskorder.learners.base.trainer import State, Trainer
from taskorder.orderers import RANDOM
from taskorder.orderers.search.searches import RandomSearch

PER_TASK = 3  # trainings: a command's default budget, and the least that the first seed gets of any budget


class Round(NamedTuple, Generic[State]):
    """Orders that can be trained side by side."""

    seed: int
    tree: PrefixTree[State]
    orders: list[Order]
    after_winner: bool = False
    """Whether its orders depend on which one won."""


class Study(Generic[State]):
    """It trains nothing itself. The caller trains each round in its tree, and records every state, before the next.

    `trainer` gives the trainer of a seed. There are at most `seeds`, counted from `seed`.
    """

    def __init__(
        self,
        names: Sequence[str],
        proposals: Mapping[str, Proposal],
        trainer: Callable[[int], Trainer[State]],
        budget: int,
        seed: int,
        seeds: int,
    ) -> None:
        if len(names) < 2:
            raise TaskOrderError(f"Too few tasks: there is only '{names[0]}', and an order needs 2.")
        self.names, self.proposals, self.trainer, self.budget = names, proposals, trainer, budget
        self.seed, self.seeds, self.first = seed, seeds, PrefixTree(trainer(seed), budget)
        self.trees = [self.first]
        self.chosen = {name: each.start for name, each in proposals.items()}
        if (least := self.first.cost(self.chosen.values())) > budget:
            what = f"one order of {least} tasks" if least == len(names) else "one order from each orderer"
            raise TaskOrderError(f"A budget of {budget} is too small for {what}. Give at least {least}.")
        self.sign = max(each.sign for each in proposals.values())
        self.contenders: list[Order] = []
        """The orders that may win: those that the orderers try, but a search for the worst only if it is alone."""
        self.validation: dict[Order, float] = {}
        """The mean under the first seed. It is summed exactly, so that a job finds the same ties."""
        self.test: dict[tuple[int, Order], Floats] = {}
        """By seed and prefix."""
        self.orders: dict[int, list[Order]] = {}
        """By seed."""
        self.random: dict[int, list[Order]] = {}
        """Those of them that were run because they were drawn. One that was run for winning is no fair sample."""

    @property
    def trainings(self) -> int:
        return sum(tree.trainings for tree in self.trees)

    @property
    def winner(self) -> Order:
        """So far. A tie goes to the earlier."""
        scored = [order for order in self.contenders if order in self.validation]
        return max(scored, key=lambda order: self.sign * self.validation[order], default=())

    def rounds(self) -> Iterator[Round[State]]:
        yield from self._search()
        orders = self.orders[self.seed]
        drawn = self.random[self.seed] = list(takewhile(set(orders).__contains__, drawn_orders(self.names, self.seed)))
        for seed in range(self.seed + 1, self.seed + self.seeds):
            tree = PrefixTree(self.trainer(seed), self.budget - self.trainings)
            if partial := tree.cost(orders) > tree.left:
                count = int(tree.left) // len(self.names)
                orders = list(dict.fromkeys([self.winner, *drawn[: count - 1], *self.chosen.values(), *drawn]))[:count]
                drawn = drawn[: count - 1]
            if orders:
                self.trees.append(tree)
                self.orders[seed], self.random[seed] = orders, drawn
                yield Round(seed, tree, orders, partial)
            if partial:
                return

    def _search(self) -> Iterator[Round[State]]:
        """Random orders join the first round, since the checkpoints that they share with it will be gone later."""
        tree, proposals, settled = self.first, self.proposals, list(self.chosen.values())
        searches = {
            name: RandomSearch(each.start, tree, drawn_orders(self.names, self.seed), each.trainings)
            for name, each in proposals.items()
            if each.trainings
        }
        share = max(PER_TASK * len(self.names), self.budget // 2) if self.seeds > 1 else self.budget
        self.contenders = [each.start for each in proposals.values() if each.sign == self.sign]
        while True:
            asked = {name: search.ask() for name, search in searches.items()}
            if not (orders := tree.within(chain(settled, *asked.values()))):
                return
            if settled:
                orders = tree.within(chain(orders, drawn_orders(self.names, self.seed)), max(share, tree.cost(orders)))
            tried = {name: list(filter(set(orders).__contains__, own)) for name, own in asked.items()}
            self.contenders += [order for name in tried if proposals[name].sign == self.sign for order in tried[name]]
            self.orders.setdefault(self.seed, []).extend(orders)
            yield Round(self.seed, tree, orders)
            for name, search in searches.items():
                for order in tried[name]:
                    search.tell(order, proposals[name].sign * np.array([self.validation[order]]))
                self.chosen[name] = search.best
            settled = []

    def record(self, round_: Round[State], prefix: Order, state: State) -> None:
        trainer = round_.tree.trainer
        if (round_.seed, ()) not in self.test:
            self.test[round_.seed, ()] = trainer.score(trainer.start, "test")
        self.test[round_.seed, prefix] = scores = trainer.score(state, "test")
        if not np.isfinite(scores[list(prefix)]).all():
            raise TaskOrderError("A test score is non-finite. Scale the data, or raise the penalties.")
        if round_.seed == self.seed and len(prefix) == len(self.names):
            self.validation[prefix] = math.fsum(trainer.score(state, "validation")) / len(prefix)

    def most_trainings(self) -> int:
        """Beforehand. It is less only if the orders of a last seed, which depend on the winner, share their start."""
        trial = Study(self.names, self.proposals, lambda _: _Idle(len(self.names)), self.budget, self.seed, self.seeds)
        for round_ in trial.rounds():
            if round_.after_winner:
                return trial.trainings + len(round_.orders) * len(self.names)
            for prefix, state in round_.tree.train(round_.orders):
                trial.record(round_, prefix, state)
        return trial.trainings

    def runs(self) -> Iterator[dict[str, Any]]:
        """Each order under each seed, with the orderers that it stands for."""
        for seed, orders in self.orders.items():
            drawn = set(self.random[seed])
            for order in orders:
                matrix = np.array([self.test[seed, order[:length]] for length in range(len(order) + 1)])[:, order]
                whose = [name for name, own in self.chosen.items() if own == order and name != RANDOM]
                named = tuple(self.names[task] for task in order)
                yield {
                    "repeat": seed,
                    "order": named,
                    "matrix": matrix,
                    "orderers": [RANDOM] * (order in drawn) + whose,
                }

    def about(self) -> dict[str, Any]:
        """For the provenance."""
        winner = self.winner
        return {
            "budget": self.budget,
            "trainings": self.trainings,
            "seeds": len(self.orders),
            "searched": any(each.trainings for each in self.proposals.values()),
            "winner": {
                "orderer": next(name for name, order in self.chosen.items() if order == winner),
                "order": [self.names[task] for task in winner],
                "scores": self.test[self.seed, winner][list(winner)].tolist(),
                "among": len(set(self.contenders)),
            },
        }


class _Idle:
    """A trainer that does nothing, for counting."""

    start, stack_size = None, 10**9

    def __init__(self, tasks: int) -> None:
        self.scores = np.zeros(tasks)

    def train(self, states: Sequence[None], tasks: Sequence[int]) -> list[None]:
        return list(states)

    def score(self, state: None, rows: str) -> Floats:
        return self.scores
