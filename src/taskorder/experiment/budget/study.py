"""Which orders a budget buys, round by round. Finding the order comes first, and what is left buys evidence."""

import math
from collections.abc import Callable, Iterator, Mapping
from itertools import chain, islice, takewhile
from typing import Any, Generic, NamedTuple

import numpy as np

from taskorder.core.errors import TaskOrderError
from taskorder.experiment.budget.proposals import Proposal
from taskorder.learners.base.prefix_tree import PER_TASK, Order, PrefixTree
from taskorder.learners.base.trainer import Rows, State, Trainer
from taskorder.orderers import RANDOM
from taskorder.orderers.search.searches import Scores, Search
from taskorder.orderers.search.space import Space

CONFIRMING_PER_TASK = 5  # trainings: two random orders under the first seed, and three orders under the second
SECOND_SEED_ORDERS = 3  # the winner and two random ones
FEWEST_TO_CONFIRM = 2  # orders: the winner and a random one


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

    `trainer` gives the trainer of a seed. There are at most `seeds`, counted from `seed`. `scales` has what a task's
    scores are divided by in their mean, if not by 1. Unless it `confirms`, a search may take the whole budget.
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
        scales: Mapping[str, float] | None = None,
        confirms: bool = True,
    ) -> None:
        self.names = space.names
        self.size = len(space.tasks)
        if self.size < 2:
            raise TaskOrderError(f"Too few tasks: there is only '{self.names[0]}', and an order needs 2.")
        self.space = space
        self.proposals = proposals
        self.trainer = trainer
        self.budget = budget
        self.seed = seed
        self.seeds = seeds
        self.scales = scales or {}
        self.first = PrefixTree(trainer(seed), budget)
        self.trees = [self.first]
        self.chosen = {name: each.order for name, each in proposals.items() if each.order}
        self.confirming = self._confirming() if confirms else 0
        """The trainings that no search gets, so that the winner can be confirmed under further seeds."""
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

    def _confirming(self) -> int:
        """Return what to hold back from searches that have no budget of their own. They keep at least their default."""
        wanted = [each.trainings for each in self.proposals.values() if each.search]
        if self.seeds == 1 or math.inf not in wanted or self.space.trainings_for_all <= self.budget:
            return 0
        searching = sum(PER_TASK * self.size if each == math.inf else max(each, self.size) for each in wanted)
        spare = self.budget - self.first.cost(self.chosen.values()) - int(searching)
        if spare < FEWEST_TO_CONFIRM * self.size:
            return 0
        return min(spare, max(CONFIRMING_PER_TASK * self.size, self.budget // 2))

    def _searches(self) -> dict[str, Search]:
        """They share evenly what the settled orders leave, unless one of them trains every order for all."""
        wanted = {name: each for name, each in self.proposals.items() if each.search}
        covered = any(self.space.trainings_for_all <= min(self.budget, each.trainings) for each in wanted.values())
        left = self.budget - self.first.cost(self.chosen.values()) - self.confirming
        searches = {}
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
        return max(orders, key=lambda order: math.fsum(self._told(order, sign).values()) / self.size, default=())

    def _told(self, prefix: Order, sign: int) -> Scores:
        """Return the validation scores as a search is to maximise them. A model that has diverged is the worst."""
        scores = self.validation[prefix]
        if self._has_diverged(self.seed, prefix):
            return dict.fromkeys(scores, -math.inf)
        return {task: sign * score / self.scales.get(self.names[task], 1) for task, score in scores.items()}

    def rounds(self) -> Iterator[Round[State]]:
        """Further seeds repeat the chosen orders and the random ones. The others that a search tried are much alike."""
        yield from self._search()
        if self._has_diverged(self.seed, self.winner):
            start = " > ".join(self.names[task] for task in self._until_divergence(self.seed, self.winner))
            raise TaskOrderError(
                f"No order that could win has finite scores. For one, a score is non-finite after {start}. "
                "Check the scoring, scale the data or lower the learning rate. A larger budget tries more orders."
            )
        drawn = list(takewhile(self.validation.__contains__, self.space.drawn()))
        self.random[self.seed] = drawn
        if self.confirming and not drawn:  # the first seed could spare nothing for them, but a gain needs them
            drawn = list(islice(self.space.drawn(), SECOND_SEED_ORDERS - 1))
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

    def replay(self) -> None:
        """Go through all rounds, for a trainer whose scores are known already."""
        for round_ in self.rounds():
            for prefix, state in round_.train():
                self.record(round_, prefix, state)

    def _search(self) -> Iterator[Round[State]]:
        """Random orders join the first round, since the checkpoints that they share with it may be gone later."""
        tree, searches, orders = self.first, self.searches, list(self.chosen.values())
        while any((asked := {name: search.ask() for name, search in searches.items()}).values()) or orders:
            orders = tree.within(order for order in chain(orders, *asked.values()) if order not in self.validation)
            if not self.orders:
                spare = self.budget - sum(search.left for search in searches.values())
                share = max(tree.cost(orders) + 2 * self.size, spare // 2) if self.seeds > 1 else spare
                second_seed = min(self.confirming // self.size, SECOND_SEED_ORDERS) * self.size
                most = max(min(share, spare - second_seed), tree.cost(orders))
                orders = tree.within(chain(orders, self.space.drawn()), most)
            trained = {*orders, *self.validation}
            asked = {name: [order for order in own if order in trained] for name, own in asked.items()}
            self.contenders += chain(*(own for name, own in asked.items() if self.proposals[name].sign == self.sign))
            self.orders.setdefault(self.seed, []).extend(orders)
            yield Round(self.seed, tree, orders, lambda prefix: any(each.keeps(prefix) for each in searches.values()))
            for name, search in searches.items():
                sign = self.proposals[name].sign
                for prefix in dict.fromkeys(order[: end + 1] for order in asked[name] for end in range(self.size)):
                    if prefix not in search.scores:
                        search.tell(prefix, self._told(prefix, sign))
                self.chosen[name] = self._best([order for order in search.means if order in self.validation], sign)
            orders = []

    def record(self, round_: Round[State], prefix: Order, state: State) -> None:
        """Every step is validated, whatever the orderer, so that a later search can reuse it."""
        trainer, every = round_.tree.trainer, prefix if self.space.groups else range(self.size)

        def scores(state: State, rows: Rows, tasks: Order | range) -> Scores:
            return dict(zip(tasks, trainer.score(state, rows, tasks).tolist() if tasks else (), strict=True))

        if self.is_tested:
            if (round_.seed, ()) not in self.test:
                self.test[round_.seed, ()] = scores(trainer.start, "test", () if self.space.groups else every)
            self.test[round_.seed, prefix] = scores(state, "test", every)
        if round_.seed == self.seed:
            self.validation[prefix] = scores(state, "validation", prefix)

    def _has_diverged(self, seed: int, prefix: Order) -> bool:
        """Return whether a task that has been learned has a score that is not finite."""
        splits = [self.test.get((seed, prefix)), self.validation[prefix] if seed == self.seed else None]
        return not all(math.isfinite(scores[task]) for scores in splits if scores for task in prefix)

    def _until_divergence(self, seed: int, order: Order) -> Order:
        prefixes = (order[: end + 1] for end in range(len(order)))
        return next(prefix for prefix in prefixes if self._has_diverged(seed, prefix))

    def _orderers_of(self, seed: int, order: Order) -> list[str]:
        names = [name for name in self.proposals if self.chosen[name] == order and name != RANDOM]
        return [RANDOM, *names] if order in self.random[seed] else names

    def runs(self) -> Iterator[dict[str, Any]]:
        """Yield each order under each seed, with the orderers that it stands for. Those that diverged are left out."""
        for seed, orders in self.orders.items():
            for order in orders:
                if self._has_diverged(seed, order):
                    continue
                steps = [self.test[seed, order[:length]] for length in range(len(order) + 1)]
                matrix = np.array([[scores.get(task, np.nan) for task in order] for scores in steps])
                run = {
                    "repeat": seed,
                    "order": tuple(self.names[task] for task in order),
                    "matrix": np.where(np.isfinite(matrix), matrix, np.nan),
                    "orderers": self._orderers_of(seed, order),
                }
                if seed == self.seed:
                    run["validation"] = np.array([self.validation[order][task] for task in order])
                yield run

    def about(self) -> dict[str, Any]:
        """Return the study's account of itself, for the provenance."""
        winner = self.winner
        agreements = {name: search.agreement for name, search in self.searches.items()}
        diverged = [
            {
                "seed": seed,
                "order": [self.names[task] for task in order],
                "after": [self.names[task] for task in self._until_divergence(seed, order)],
                "orderers": self._orderers_of(seed, order),
            }
            for seed, orders in self.orders.items()
            for order in orders
            if self._has_diverged(seed, order)
        ]
        return {
            "budget": self.budget,
            "trainings": self.trainings,
            "seeds": len(self.orders),
            "most_seeds": self.seeds,
            "drawn": len(self.random.get(self.seed + 1, self.random[self.seed])),
            "possible_orders": self._possible_orders,
            "budget_to_confirm": self._budget_to_confirm,
            "diverged": diverged,
            "searches": {name: search.budget for name, search in self.searches.items() if search.budget},
            "agreement": {
                name: None if math.isnan(own) else own for name, own in agreements.items() if own is not None
            },
            "winner": {
                "orderer": next(name for name in self.proposals if self.chosen[name] == winner),
                "order": [self.names[task] for task in winner],
                "scores": [self.test[self.seed, winner][task] for task in winner],
                "among": len(set(self.contenders)),
            },
        }

    @property
    def _possible_orders(self) -> int | None:
        """Their number, unless there are more than the budget could try."""
        if self.space.trainings_for_all > self.budget:
            return None
        return math.factorial(self.size - len(self.space.first))

    @property
    def _budget_to_confirm(self) -> int:
        """A budget that buys a second seed for the winner and two random orders."""
        budget = max(2 * self.trainings, self.trainings + CONFIRMING_PER_TASK * self.size)
        if self.space.trainings_for_all <= budget:
            return int(self.space.trainings_for_all) + SECOND_SEED_ORDERS * self.size
        return budget
