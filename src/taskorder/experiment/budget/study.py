"""A study: which orders and strategies a budget of trainings buys, round by round.

Under the first seed, the orderers' orders are trained, and the validation scores pick the winner among them. Some
random orders are trained too, as the baseline. A winner is partly lucky, so what is left of the budget trains each
orderer's best order and the baseline again, under further seeds.

With several strategies, an opening round runs each once. The orders are then searched with or without replay,
whichever did better, and a finishing round goes on from the winner. The best of the other strategies is the
challenger, and is trained again beside the winner.

`shares.py` divides the budget, and `account.py` turns a finished study into results.
"""

from collections.abc import Callable, Collection, Iterable, Iterator, Mapping, Sequence
from itertools import chain, islice, takewhile
from typing import Generic, NamedTuple

from taskorder.core.errors import TaskOrderError
from taskorder.core.objective import Objective, leading
from taskorder.core.strategies import FINISHING, ORDERED, Strategy
from taskorder.experiment.budget.proposals import PlannedSearch, Proposal, SettledOrder
from taskorder.experiment.budget.recipes import Recipe, Steps
from taskorder.experiment.budget.score_book import ScoreBook
from taskorder.experiment.budget.shares import RANDOM_ORDERS, Shares
from taskorder.experiment.budget.strategies import Strategies
from taskorder.learners.base.prefix_tree import Order, PrefixTree, affordable, trainings_for
from taskorder.learners.base.trainer import SplitName, State, Trainer
from taskorder.orderers.search.driver import Driver
from taskorder.orderers.search.guided import Held, most_held_by
from taskorder.orderers.search.searches import Scores
from taskorder.orderers.search.space import Space


class Round(NamedTuple, Generic[State]):
    """Paths that can be trained side by side, under one seed."""

    seed: int
    tree: PrefixTree[State]
    paths: list[Steps]
    keeps: Callable[[Steps], bool] = lambda prefix: False
    """Returns whether a later round may go on from a prefix."""
    depends_on_winner: bool = False
    """Whether its paths cannot be known before the first seed's scores are."""

    def train(self) -> Iterator[tuple[Steps, State]]:
        """Yield each new prefix, with the state of the learner after it."""
        return self.tree.train(self.paths, self.keeps)


class Study(Generic[State]):
    """Plans the rounds and keeps their scores. The caller trains, since that may take jobs on a cluster:

        for round_ in study.rounds():
            for prefix, state in round_.train():
                study.record(round_, prefix, state)

    Args:
        space: The tasks and their possible orders.
        proposals: By orderer, either its one order or its search.
        trainer_of: Returns the trainer of a seed.
        budget: The most trainings.
        seeds: The first is always used, and the others as far as the budget goes.
        confirms: If false, nothing is held back for further seeds, so the searches may take the whole budget.
        is_tested: If false, no test scores are recorded. That suits a cheap trainer that only screens orders.
        strategies: Any but `sequence` needs a trainer that knows the steps of `recipes.py`.
    """

    def __init__(
        self,
        space: Space,
        proposals: Mapping[str, Proposal],
        trainer_of: Callable[[int], Trainer[State]],
        budget: int,
        seeds: Sequence[int],
        confirms: bool = True,
        is_tested: bool = True,
        strategies: Collection[Strategy] = (Strategy.SEQUENCE,),
    ) -> None:
        self.size = len(space.tasks)
        if self.size < 2:
            raise TaskOrderError(f"Too few tasks: there is only '{space.names[0]}', and an order needs 2.")
        self.space = space
        self.proposals = proposals
        self.trainer_of = trainer_of
        self.budget = budget
        self.seeds = seeds
        self.first_seed = seeds[0]
        self.is_tested = is_tested
        self.objective = leading(each.objective for each in proposals.values())
        """What picks the winner. It seeks the best order, unless every orderer seeks the worst."""
        self.strategies = Strategies(space, strategies)
        self.replays = Strategy.SEQUENCE not in strategies
        """Whether the orders are learned with replay. The opening round may change it."""
        self.shares = Shares(space, proposals, budget, confirms and len(seeds) > 1, self.strategies.reserved)
        self.searches = {
            name: each.start(self.shares.searching[name])
            for name, each in proposals.items()
            if isinstance(each, PlannedSearch)
        }
        self.trees = {self.first_seed: self._tree(self.first_seed, budget)}
        """By seed. A tree trains each shared start of its orders once, and counts the trainings."""
        self.scores = ScoreBook(self.first_seed, self._counted_after)
        self.chosen = {name: each.order for name, each in proposals.items() if isinstance(each, SettledOrder)}
        """Each orderer's order. That of a search is its best so far."""
        self.contenders = [order for name, order in self.chosen.items() if self._may_win(name)]
        """The orders that may win: all that the orderers propose. The baseline is not among them."""
        self.trained: dict[int, list[Order]] = {self.first_seed: []}
        """All orders, by seed."""
        self.baseline: dict[int, list[Order]] = {}
        """By seed, the orders that were trained because they were drawn at random."""
        self.alternatives: dict[int, list[Recipe]] = {self.first_seed: []}
        """By seed, what was trained under the other strategies than that of the orders."""

    def rounds(self) -> Iterator[Round[State]]:
        """Yield the rounds. Every state of one must be recorded before the next is asked for."""
        yield from self._opening_round()
        yield from self._searching_rounds()
        self._require_finite_winner()
        self.baseline[self.first_seed] = self._trained_draws()
        yield from self._finishing_round()
        yield from self._confirming_rounds()

    def record(self, round_: Round[State], prefix: Steps, state: State) -> None:
        """Score a state. Every step is validated, whatever the orderer, so that a later search can reuse the scores."""
        trainer = round_.tree.trainer
        if self.is_tested:
            if (round_.seed, ()) not in self.scores.test:
                self.scores.test[round_.seed, ()] = _scores(trainer, trainer.start, "test", self.tested_after(()))
            self.scores.test[round_.seed, prefix] = _scores(trainer, state, "test", self.tested_after(prefix))
        if round_.seed == self.first_seed:
            self.scores.validation[prefix] = _scores(trainer, state, "validation", self._counted_after(prefix))

    def run(self) -> None:
        """Train and record all rounds."""
        for round_ in self.rounds():
            for prefix, state in round_.train():
                self.record(round_, prefix, state)

    def recipe(self, order: Order) -> Recipe:
        """Return an order under the strategy that the search has."""
        return Recipe.in_order(order, self.replays)

    def tested_after(self, prefix: Steps) -> Sequence[int]:
        """Return the tasks that get a test score after a prefix.

        Those are all, unless a search regroups the classes. Each order then has tasks of its own.
        """
        return prefix if self.space.groups else range(self.size + len(self.space.only_scored))

    def _counted_after(self, prefix: Steps) -> Sequence[int]:
        return self.strategies.learned(prefix) + self.space.unlearned

    @property
    def winner(self) -> Order:
        """The best contender so far on the validation scores, or () if none has been scored."""
        return self._best(self.contenders, self.objective)

    @property
    def ranking(self) -> list[Recipe]:
        """The winner and the alternatives, from the best on the validation scores."""
        return self.scores.ranked([self.recipe(self.winner), *self.alternatives[self.first_seed]], self.objective)

    @property
    def trainings(self) -> int:
        """The trainings so far, with any that were reused from disk."""
        return sum(tree.trainings for tree in self.trees.values())

    @property
    def most_trainings(self) -> int:
        """The most trainings that the whole study can take."""
        return int(min(self.budget, len(self.seeds) * (self.space.trainings_for_all + self.strategies.reserved)))

    @property
    def may_search_on(self) -> bool:
        """For a forecast of the cost: whether further rounds may depend on the scores of this one of the first seed."""
        if self.strategies.are_several:
            return True
        affords_an_order = self.trees[self.first_seed].left >= self.size
        return any(each.may_ask_again or affords_an_order for each in self.searches.values() if each.is_adaptive)

    @property
    def most_held(self) -> Held:
        """For a forecast of the disk space: bounds on the states kept between rounds, and on the orders of a round."""
        for_orders = self.most_trainings - self.strategies.reserved
        return most_held_by(self.searches.values(), self.size, len(self.space.pinned), for_orders)

    def _tree(self, seed: int, budget: int) -> PrefixTree[State]:
        return PrefixTree(self.trainer_of(seed), budget, self.strategies.price)

    def _opening_round(self) -> Iterator[Round[State]]:
        """Run each strategy once, in the order that the orderers would train first, and choose that of the search."""
        if not self.strategies.are_several:
            return
        first = next(chain(self.chosen.values(), (search.first for search in self.searches.values())))
        recipes = self.strategies.opening(first)
        yield Round(self.first_seed, self.trees[self.first_seed], self.strategies.paths(recipes), keeps=lambda _: True)

        searched, *_ = self.scores.ranked((each for each in recipes if each.strategy in ORDERED), self.objective)
        self.replays = searched.replays
        self.alternatives[self.first_seed] = [recipe for recipe in recipes if recipe != searched]

    def _searching_rounds(self) -> Iterator[Round[State]]:
        """Yield the rounds in which the orderers' orders are trained."""
        tree = self.trees[self.first_seed]
        driver = Driver(self.searches.values(), self._within_budget)
        is_finished = any(strategy in self.strategies for strategy in FINISHING)

        def keeps(prefix: Steps) -> bool:
            order = Recipe.of(prefix).order
            if prefix != self.recipe(order).steps:
                return Strategy.AVERAGED in self.strategies and Recipe.of(prefix) == self._plain
            return driver.keeps(order) or (is_finished and order in self.contenders)

        for orders in driver.rounds(settled=list(self.chosen.values()), fill=self._with_random_orders):
            self.trained[self.first_seed] += orders
            for name, search in self.searches.items():
                if self._may_win(name):
                    self.contenders += driver.asked[search]

            yield Round(self.first_seed, tree, self._paths(orders), keeps)

            for prefix in driver.awaited:
                steps = self.recipe(prefix).steps
                driver.tell(prefix, self.scores.validation[steps], self.scores.has_diverged(self.first_seed, steps))
            for name, search in self.searches.items():
                self.chosen[name] = self._best(search.values, search.objective)

    def _paths(self, orders: Iterable[Order]) -> list[Steps]:
        return [self.recipe(order).steps for order in orders]

    def _within_budget(self, orders: Iterable[Order]) -> list[Order]:
        paths = self.trees[self.first_seed].within(self._paths(orders))
        return [Recipe.of(steps).order for steps in paths]

    def _with_random_orders(self, orders: list[Order]) -> list[Order]:
        """Add the baseline to the first round, while the states that it shares with those orders still exist."""
        for_later_rounds = sum(search.left for search in self.searches.values())
        has_further_seeds = len(self.seeds) > 1
        allowed = self.shares.first_round(trainings_for(orders), for_later_rounds, has_further_seeds)
        return affordable(chain(orders, self.space.drawn()), allowed)

    def _trained_draws(self) -> list[Order]:
        """Return the random orders of the first seed. `drawn` always yields the same orders, and the first were run."""
        return list(takewhile(set(self.trained[self.first_seed]).__contains__, self.space.drawn()))

    @property
    def _plain(self) -> Recipe | None:
        """The opening round's order without replay, if the search has replay."""
        return next((each for each in self.alternatives[self.first_seed] if each.strategy == Strategy.SEQUENCE), None)

    def _finishing_round(self) -> Iterator[Round[State]]:
        recipes = self.strategies.finishing(self.recipe(self.winner), self._plain)
        if recipes:
            self.alternatives[self.first_seed] += recipes
            yield Round(self.first_seed, self.trees[self.first_seed], self.strategies.paths(recipes))

    def _confirming_rounds(self) -> Iterator[Round[State]]:
        """Yield a round for each further seed, with each orderer's best order, the baseline and the challenger.

        The other orders that a search tried are left out, since they are much alike.
        """
        baseline = self.baseline[self.first_seed]
        if self.shares.confirming and not baseline:  # the first seed could spare nothing for it, but a gain needs one
            baseline = list(islice(self.space.drawn(), RANDOM_ORDERS))
        orders = _distinct(self.chosen.values(), baseline)
        as_planned = self.strategies.reserved + trainings_for(self.trained[self.first_seed])
        left = self.budget - max(self.trainings, as_planned)  # what strategies save by sharing steps is not spent
        for seed in self.seeds[1:]:
            tree = self._tree(seed, left)
            challengers, their_cost = self._challengers(tree)
            is_cut_short = trainings_for(orders) + their_cost > left
            if is_cut_short:
                count = (left - their_cost) // self.size  # as if they shared nothing, so the cost is known beforehand
                if not count:
                    return
                orders = self._by_priority(baseline, count)
                baseline = baseline[: count - 1]
            self.trees[seed] = tree
            self.trained[seed] = orders
            self.baseline[seed] = baseline
            self.alternatives[seed] = challengers
            paths = self._paths(orders) + self.strategies.paths(challengers)
            yield Round(seed, tree, paths, depends_on_winner=is_cut_short)
            if is_cut_short:
                return
            left -= tree.trainings

    def _challengers(self, tree: PrefixTree[State]) -> tuple[list[Recipe], int]:
        """Return the best alternative, if a new tree can afford it beside the winner, and what it adds to the cost."""
        best = self.scores.ranked(self.alternatives[self.first_seed], self.objective)[:1]
        cost = tree.cost(self.strategies.paths([self.recipe(self.winner), *best]))
        return (best, cost - self.size) if cost <= tree.left else ([], 0)

    def _by_priority(self, baseline: list[Order], count: int) -> list[Order]:
        """Return so many orders: the winner, and the baseline for the rest. Others only fill the places that stay."""
        wanted = [self.winner, *baseline[: count - 1]]
        fillers = [*self.chosen.values(), *baseline]
        return _distinct(wanted, fillers)[:count]

    def _may_win(self, orderer: str) -> bool:
        """Return whether an orderer's orders contend. They do if it seeks the same as the study: best or worst."""
        return self.proposals[orderer].objective.reverse == self.objective.reverse

    def _best(self, orders: Iterable[Order], objective: Objective) -> Order:
        """Return the best of these orders that have been scored. One that has diverged wins only if all have."""
        ranked = self.scores.ranked(map(self.recipe, orders), objective)
        return ranked[0].order if ranked else ()

    def _require_finite_winner(self) -> None:
        steps = self.recipe(self.winner).steps
        if self.scores.has_diverged(self.first_seed, steps):
            prefix = self.winner[: len(self.scores.until_divergence(self.first_seed, steps))]
            start = " > ".join(self.space.names_of(prefix))
            raise TaskOrderError(
                f"No order that could win has finite scores. For one, a score is non-finite after {start}. "
                "Check the scoring, scale the data or lower the learning rate. A larger budget tries more orders."
            )


def _scores(trainer: Trainer[State], state: State, split: SplitName, tasks: Sequence[int]) -> Scores:
    if not tasks:
        return {}
    return dict(zip(tasks, trainer.score(state, split, tasks).tolist(), strict=True))


def _distinct(*groups: Iterable[Order]) -> list[Order]:
    """Return the orders of all groups, each at the place where it first comes."""
    return list(dict.fromkeys(chain(*groups)))
