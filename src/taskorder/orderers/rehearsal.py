"""The whole order that retains most when it is rehearsed on training rows, under a seed of its own.

It tries every order if its `budget` of task trainings allows. Otherwise it starts from the path with the most
dissimilar neighbours, and moves one task at a time. `rows`, a share, and `stand_in`, a cheaper learner, cut the
cost of a training. With `reverse` it finds the worst order.
"""

from collections.abc import Iterator
from itertools import permutations

import numpy as np

from taskorder.arrays import Floats, Ints
from taskorder.counts import trainings_for_all
from taskorder.errors import TaskOrderError
from taskorder.learners.prefixes import Order
from taskorder.learners.registry import load
from taskorder.learners.understudy import Understudy
from taskorder.orderers.contract import View, declare
from taskorder.orderers.dissimilarity import dissimilarity, longest_path

BUDGET = 1_000


def check(tasks: object, budget: int = BUDGET, rows: float = 1.0, stand_in: str = "") -> None:
    if budget < 1:
        raise TaskOrderError("budget must be at least 1.")
    if not 0 < rows <= 1:
        raise TaskOrderError(f"rows must be a share above 0 and at most 1, such as 0.1, not {rows:g}.")
    if stand_in:
        load(stand_in)


def trainings(tasks: int, budget: int = BUDGET, **_: object) -> int:
    return min(budget, trainings_for_all(tasks))


@declare(needs="fits", work="little", trainings=trainings, check=check, learner_in="stand_in")
def scores(view: View, budget: int = BUDGET, rows: float = 1.0, stand_in: str = "", reverse: bool = False) -> Floats:
    return -view.once(places, budget, rows, stand_in, -1 if reverse else 1)


def places(view: View, budget: int, rows: float, stand_in: str, sign: int) -> Ints:
    """Of the batch's tasks in the order."""
    understudy = Understudy(view.learner, view.received, view.rng, rows, load(stand_in) if stand_in else None)
    tasks = view.batch.tolist()
    if understudy.spent + trainings_for_all(len(tasks)) <= budget:
        retained = understudy.retained(permutations(tasks))
        best = max(retained, key=lambda order: sign * retained[order])
    else:
        start = view.batch[longest_path(sign * dissimilarity(view, view.batch))]
        best = improved(tuple(start.tolist()), understudy, budget, sign)
    return np.array([best.index(task) for task in tasks])


def improved(order: Order, understudy: Understudy, budget: int, sign: int) -> Order:
    """Take each move that helps, until none does or the budget is spent."""
    if understudy.spent + len(order) + 2 > budget:  # there would be nothing to compare it with
        return order
    best, tried = sign * understudy.attempt(order), {order}
    understudy.keep()
    while True:
        for other in moves(order):
            if other in tried or understudy.spent + understudy.cost(other) > budget:
                continue
            tried.add(other)
            if (retained := sign * understudy.attempt(other)) > best:
                order, best = other, retained
                understudy.keep()
                break
        else:
            return order


def moves(order: Order) -> Iterator[Order]:
    """One task to another place. The late places come first: they count most, and cost least."""
    for place in reversed(range(len(order))):
        for source in reversed(range(len(order))):
            rest = order[:source] + order[source + 1 :]
            yield (*rest[:place], order[source], *rest[place:])
