"""The search for a budget that cannot cover all orders: it checks what stand-ins like, while they are right."""

import functools
import math
from collections.abc import Callable, Iterator
from itertools import chain, islice

import numpy as np
from scipy.sparse import eye_array, hstack

from taskorder.core.arrays import Floats
from taskorder.learners.base.prefix_tree import Order, beyond
from taskorder.orderers.search.score_model import ScoreModel
from taskorder.orderers.search.searches import TRUST, Scores, Screen, Search

FIRST = 3  # so many orders come from trusted stand-ins. From then on, every second comes from the model of the scores
ENDING = 3  # orders that end in the same so many tasks are much alike, so only the best of them is checked
HEAD, TAIL = 3, 6  # a state is kept if it has at most HEAD tasks, or is on the best order and lacks at most TAIL
ROUND = 8  # a round has half as many orders as all before it, and at most so many


class Guided(Search):
    """It trains no prefix twice, and so goes on only from the states that it keeps.

    `drawn` gives random orders. `screen` is called once it starts. Without `same_tasks`, as for class orders, no
    model of the scores is fitted, and random orders take its place. Every order starts with the same `pinned` tasks.
    """

    def __init__(
        self,
        drawn: Iterator[Order],
        budget: int,
        screen: Callable[[], Screen | None],
        same_tasks: bool = True,
        pinned: int = 0,
    ) -> None:
        super().__init__(len(first := next(drawn)))
        self.first, self.drawn, self._screen = first, chain([first], drawn), screen
        self.budget, self.left, self.pinned = budget, budget, pinned
        self._trained: dict[Order, None] = {(): None}
        self._leading: list[Order] = []
        """The best order, and those of the round that is out."""
        self._pairs: list[tuple[int, int, float, float]] = []
        """The age of an earlier task, the task, its score, and the stand-ins' for it."""
        self.model = ScoreModel(max(first) + 1) if same_tasks else None

    @functools.cached_property
    def screen(self) -> Screen | None:
        return self._screen()

    @functools.cached_property
    def _liked(self) -> list[Order]:
        endings: dict[Order, Order] = {}
        for order in self.screen.orders if self.screen else ():
            endings.setdefault(order[-ENDING:], order)
        return list(endings.values())

    @property
    def best(self) -> Order:
        return super().best if self.means else next(iter(self._liked), self.first)

    def ask(self) -> list[Order]:
        if self.left < 2:
            return []
        orders, trusted = list[Order](), not self.means or (self.agreement or 0) >= TRUST
        self._leading = [self.best] * bool(self.means)
        others = self._promising(self.model) if self.model and self.means else list(islice(self.drawn, 2 * ROUND))
        for number in range(len(self.means), len(self.means) + min(ROUND, max(1, len(self.means) // 2))):
            liked = self._liked if trusted and (number < FIRST or number % 2 == 0 or not self.model) else []
            for order in chain(liked, others):
                if (new := beyond(self._trained, order)) and self._may_go_on(new[0][:-1], orders):
                    self._trained |= dict.fromkeys(new)
                    self.left -= len(new)
                    orders.append(order)
                    break
        self._leading += orders
        return self._asking(orders)

    def _may_go_on(self, prefix: Order, round_: list[Order]) -> bool:
        in_this_round = prefix not in self.scores and any(prefix == order[: len(prefix)] for order in round_)
        return self.size - len(prefix) <= self.left and (not prefix or in_this_round or self.keeps(prefix))

    def keeps(self, prefix: Order) -> bool:
        rest = self.size - len(prefix)
        leads = rest <= TAIL and any(prefix == order[: len(prefix)] for order in self._leading)
        if not (2 <= rest <= self.left and (free := len(prefix) - self.pinned) >= 0 and (free <= HEAD or leads)):
            return False
        if -math.inf in self.scores.get(prefix, {}).values():  # it has diverged
            return False
        return not self.model or any((*prefix, task) not in self._trained for task in {*self.first} - {*prefix})

    def _promising(self, model: ScoreModel) -> list[Order]:
        """New branches from the states at hand, each ended as the model likes, by expected gain for a training."""
        model.fit()
        ranked, costs = model.best_last(self.first), {}
        for prefix in (
            prefix for prefix in self._trained if len(prefix) >= self.pinned and self._may_go_on(prefix, [])
        ):
            rest = [task for task in ranked if task not in prefix]
            for task in islice((task for task in rest if (*prefix, task) not in self._trained), TAIL):
                costs[*prefix, task, *(other for other in rest if other != task)] = len(rest)
        if not (orders := list(costs)):
            return []
        worth = model.improvements(np.array(orders), self.best) / list(costs.values())
        return [orders[place] for place in np.argsort(-worth.astype(np.float32), kind="stable")]

    def tell(self, prefix: Order, scores: Scores) -> None:
        super().tell(prefix, scores)
        if self.model:
            self.model.add(prefix, scores)
        theirs = (self.screen and self.screen.scores(prefix)) or {}
        for age, task in enumerate(prefix[-2::-1]):
            if math.isfinite(scores.get(task, math.nan) + theirs.get(task, math.nan)):
                self._pairs.append((age, task, scores[task], theirs[task]))

    @property
    def agreement(self) -> float | None:
        """Any stand-in knows that older tasks fade. To know which tasks are hard helps only with class orders."""
        if not self.screen:
            return None
        ages, tasks, scores = np.split(np.array(self._pairs).reshape(-1, 4).T, [1, 2])
        found = [correlation(scores, *ages), correlation(scores, *ages, *tasks) if self.model else None]
        return min((each for each in found if each is not None), default=math.nan)


def correlation(scores: Floats, *factors: Floats) -> float | None:
    """Of two rows of scores, less an effect for each level of each factor. None if nothing is left of the first."""
    X = hstack([eye_array(int(own.max(initial=0)) + 1, format="csr")[own.astype(int)] for own in factors])
    rest = scores - (X @ np.linalg.lstsq((X.T @ X).toarray(), X.T @ scores.T, rcond=1e-10)[0]).T
    sizes = np.linalg.norm(rest, axis=1)
    varies = sizes > 1e-9 * np.linalg.norm(scores, axis=1)
    return round(float(rest[0] @ rest[1] / sizes.prod()), 6) if varies.all() else 0.0 if varies[0] else None


def most_held(size: int, budget: int) -> tuple[int, int]:
    """A bound on the states that a search keeps between rounds, and one on the orders of a round."""
    orders, heads = min(ROUND, max(1, budget // 6)), min(HEAD, size - 2)
    early = min(sum(math.perm(size, length + 1) for length in range(heads)), heads * budget // (size - heads + 1))
    late = (1 + orders) * max(0, min(TAIL, size - 1 - heads) - 1)
    return min(early + late, (budget - 2) * (size - 2) // size), orders
