"""The search for a budget that cannot cover all orders. See docs/reference/search.md.

It tries the orders that the stand-ins like, for as long as those prove right. Otherwise it tries the orders that a
model of the scores so far finds promising.
"""

import functools
import math
from collections.abc import Callable, Iterable, Iterator
from itertools import chain, islice
from typing import NamedTuple

import numpy as np
from scipy.sparse import eye_array, hstack

from taskorder.core.arrays import Floats
from taskorder.core.objective import Objective
from taskorder.learners.base.prefix_tree import Order, beyond
from taskorder.orderers.search.precedence import Precedence
from taskorder.orderers.search.score_model import ScoreModel
from taskorder.orderers.search.searches import MIN_AGREEMENT, Scores, Screen, Search

ORDERS_FROM_STAND_INS = 3
"""The first so many orders come from trusted stand-ins. From then on, every second comes from the score model."""
ENDING_LENGTH = 3
"""Orders that end in the same so many tasks are much alike, so only the best of them is tried."""
MAX_HEAD_LENGTH = 3
"""A prefix of at most so many tasks is kept for later rounds."""
MAX_TAIL_LENGTH = 6
"""So is a prefix of a leading order that lacks at most so many tasks."""
MAX_ROUND_SIZE = 8
"""A round has half as many orders as all rounds before it, and at most so many."""
FEWEST_TO_BRANCH = 2
"""A new order differs from a tried one in at least so many tasks."""


class _Check(NamedTuple):
    """A task's real utility beside the stand-ins', `age` steps after it was learned."""

    age: int
    task: int
    real: float
    predicted: float


class Guided(Search):
    """An adaptive search. It trains no prefix twice, and so goes on only from the prefixes that it keeps.

    `drawn` yields random orders, all of which start with the same `pinned` number of tasks, and obey `precedence`.
    `screen` is called once the search starts. Without a `model`, as for class orders, random orders take its place.
    Every round but the first has at least `min_round_size` orders, if the budget allows them.
    """

    is_adaptive = True

    def __init__(
        self,
        drawn: Iterator[Order],
        objective: Objective,
        budget: int,
        screen: Callable[[], Screen | None],
        model: ScoreModel | None,
        precedence: Precedence,
        pinned: int = 0,
        min_round_size: int = 1,
    ) -> None:
        self.first_drawn = next(drawn)
        super().__init__(len(self.first_drawn), objective)
        self.drawn = chain([self.first_drawn], drawn)
        self.budget = budget
        self.left = budget
        self.pinned = pinned
        self.min_round_size = min_round_size
        self.precedence = precedence
        self.model = model
        self._make_screen = screen
        self._trained: dict[Order, None] = {(): None}
        """Every prefix that it has asked for, in that sequence."""
        self._leading: list[Order] = []
        """The best order, and those of the present round."""
        self._checks: list[_Check] = []

    @functools.cached_property
    def screen(self) -> Screen | None:
        return self._make_screen()

    @functools.cached_property
    def _liked(self) -> list[Order]:
        """The stand-ins' best order for each ending, from the best."""
        by_ending: dict[Order, Order] = {}
        for order in map(self.precedence.obeyed, self.screen.orders if self.screen else ()):
            by_ending.setdefault(order[-ENDING_LENGTH:], order)
        return list(by_ending.values())

    @property
    def first(self) -> Order:
        return self._liked[0] if self._liked else self.first_drawn

    @property
    def may_ask_again(self) -> bool:
        return self.left >= FEWEST_TO_BRANCH

    def _next_round(self) -> list[Order]:
        if not self.may_ask_again:
            return []
        tried = len(self.values)
        is_trusted = not tried or (self.agreement or 0) >= MIN_AGREEMENT
        self._leading = [self.best] if tried else []
        others = self._promising(self.model) if self.model and tried else list(islice(self.drawn, 2 * MAX_ROUND_SIZE))
        round_size = min(MAX_ROUND_SIZE, max(self.min_round_size, tried // 2)) if tried else 1
        orders: list[Order] = []
        for number in range(tried, tried + round_size):
            is_stand_ins_turn = number < ORDERS_FROM_STAND_INS or number % 2 == 0 or not self.model
            liked = self._liked if is_trusted and is_stand_ins_turn else []
            self._add_first_affordable(chain(liked, others), orders)
        self._leading += orders
        return orders

    def _add_first_affordable(self, candidates: Iterable[Order], round_: list[Order]) -> None:
        """Add to the round the first candidate that is new, and that can go on from a prefix at hand."""
        for order in candidates:
            untrained = beyond(self._trained, order)
            if untrained and self._may_go_on(untrained[0][:-1], round_):
                self._trained.update(dict.fromkeys(untrained))
                self.left -= len(untrained)
                round_.append(order)
                return

    def _may_go_on(self, prefix: Order, round_: list[Order]) -> bool:
        """Return whether this prefix is at hand, and the budget allows an order that starts with it."""
        if self.size - len(prefix) > self.left:
            return False
        is_in_this_round = prefix not in self.utilities and _starts_any(prefix, round_)
        return not prefix or is_in_this_round or self.keeps(prefix)

    def keeps(self, prefix: Order) -> bool:
        head_length = len(prefix) - self.pinned
        tail_length = self.size - len(prefix)
        if head_length < 0 or not FEWEST_TO_BRANCH <= tail_length <= self.left:
            return False
        is_leading = tail_length <= MAX_TAIL_LENGTH and _starts_any(prefix, self._leading)
        if head_length > MAX_HEAD_LENGTH and not is_leading:
            return False
        has_diverged = -math.inf in self.utilities.get(prefix, {}).values()
        if has_diverged:
            return False
        if not self.model:  # where classes move, some next task is always untried
            return True
        return any(self._is_untried(prefix, task) for task in self.first_drawn)

    def _is_untried(self, prefix: Order, task: int) -> bool:
        return (*prefix, task) not in self._trained and self.precedence.allows(prefix, task)

    def _promising(self, model: ScoreModel) -> list[Order]:
        """Return new branches from the prefixes at hand, ranked by their expected gain for each training."""
        model.fit()
        ranked = model.best_last(self.first_drawn)
        costs: dict[Order, int] = {}
        for prefix in self._trained:
            if len(prefix) < self.pinned or not self._may_go_on(prefix, []):
                continue
            rest = [task for task in ranked if task not in prefix]
            untried = [task for task in rest if self._is_untried(prefix, task)]
            for task in untried[:MAX_TAIL_LENGTH]:
                ending = [other for other in rest if other != task]
                costs[self.precedence.obeyed((*prefix, task, *ending))] = len(rest)
        if not costs:
            return []
        orders = list(costs)
        worth = model.improvements(np.array(orders), self.best) / list(costs.values())
        ranking = np.argsort(-worth.astype(np.float32), kind="stable")  # rounded, so that ties are alike on any machine
        return [orders[place] for place in ranking]

    def tell(self, prefix: Order, utilities: Scores) -> None:
        super().tell(prefix, utilities)
        if self.model:
            self.model.add(prefix, utilities)
        predicted = self.screen.utilities(prefix) if self.screen else None
        if not predicted:
            return
        for age, task in enumerate(reversed(prefix[:-1])):
            check = _Check(age, task, utilities.get(task, math.nan), predicted.get(task, math.nan))
            if math.isfinite(check.real + check.predicted):
                self._checks.append(check)

    @property
    def agreement(self) -> float | None:
        """The correlation of real and predicted utilities, beyond what would not help to choose an order.

        Any stand-in knows that older tasks fade. To know which tasks are hard helps only with class orders.
        """
        if not self.screen:
            return None
        ages, tasks, real, predicted = np.array(self._checks).reshape(-1, len(_Check._fields)).T
        correlations = [_correlation(real, predicted, [ages])]
        if self.model:
            correlations.append(_correlation(real, predicted, [ages, tasks]))
        return min((each for each in correlations if each is not None), default=math.nan)


def _starts_any(prefix: Order, orders: Iterable[Order]) -> bool:
    return any(order[: len(prefix)] == prefix for order in orders)


def _correlation(real: Floats, predicted: Floats, factors: list[Floats]) -> float | None:
    """Return the correlation once each level of each factor has its effect removed.

    It is None if nothing is then left of the real values, and 0 if nothing is left of the predicted ones.
    """
    dummies = [eye_array(int(levels.max(initial=0)) + 1, format="csr")[levels.astype(int)] for levels in factors]
    X = hstack(dummies)
    both = np.array([real, predicted])
    effects = np.linalg.lstsq((X.T @ X).toarray(), X.T @ both.T, rcond=1e-10)[0]
    residuals = both - (X @ effects).T
    sizes = np.linalg.norm(residuals, axis=1)
    real_varies, predicted_varies = sizes > 1e-9 * np.linalg.norm(both, axis=1)
    if not real_varies:
        return None
    if not predicted_varies:
        return 0.0
    return round(float(residuals[0] @ residuals[1] / sizes.prod()), 6)


class Held(NamedTuple):
    """Bounds on what searches hold at once."""

    prefixes: int
    """That are kept between rounds."""
    orders: int
    """That are trained in one round."""


def most_held_by(searches: Iterable[Search], size: int, pinned: int, budget: int) -> Held:
    """Return the bounds for a study's searches. What they leave of its `budget` may go to other orders."""
    adaptive = [search for search in searches if isinstance(search, Guided)]
    spare = budget - sum(search.budget for search in adaptive)
    bounds = [most_held(size - pinned, search.budget, search.min_round_size) for search in adaptive]
    prefixes = sum(bound.prefixes for bound in bounds)
    if adaptive:  # a search may keep the starts of those other orders too
        prefixes += most_held(size - pinned, spare + FEWEST_TO_BRANCH).prefixes
    if pinned:
        prefixes += 1
    return Held(prefixes, spare + sum(bound.orders for bound in bounds))


def most_held(size: int, budget: int, min_round_size: int = 1) -> Held:
    """Return the bounds for one search over `size` tasks, which follow from the rules of `Guided.keeps`."""
    orders = min(MAX_ROUND_SIZE, max(min_round_size, budget // 6))
    head_length = min(MAX_HEAD_LENGTH, size - FEWEST_TO_BRANCH)
    possible_heads = sum(math.perm(size, length + 1) for length in range(head_length))
    affordable_heads = head_length * budget // (size - head_length + 1)
    on_each_leader = max(0, min(MAX_TAIL_LENGTH, size - 1 - head_length) - 1)
    kept = min(possible_heads, affordable_heads) + (1 + orders) * on_each_leader
    affordable = (budget - FEWEST_TO_BRANCH) * (size - FEWEST_TO_BRANCH) // size
    return Held(min(kept, affordable), orders)
