"""What each orderer brings to a study within a budget: an order that costs nothing, or the start of a search."""

import math
from collections.abc import Iterator, Mapping, Sequence
from typing import Any, NamedTuple

import numpy as np

from taskorder.core.arrays import Floats, Ints
from taskorder.core.errors import TaskOrderError
from taskorder.core.problem import Problem
from taskorder.core.seeds import stream
from taskorder.core.tasks import Task
from taskorder.experiment.loop import Arrival, learn_in_order
from taskorder.learners.base.engine import fitted_alone
from taskorder.learners.base.prefix_tree import Order
from taskorder.learners.base.roles import LoopEngine
from taskorder.learners.base.view import LearnerView
from taskorder.orderers.base import Orderer
from taskorder.orderers.registry import load
from taskorder.orderers.search.searches import random_orders


class Proposal(NamedTuple):
    start: Order
    trainings: float
    """The most that a search from there may take. With 0, the order is settled."""
    sign: int
    """-1 for an orderer that looks for the worst order."""


def drawn_orders(names: Sequence[str], seed: int) -> Iterator[Order]:
    """The same for every orderer and budget, and however the tasks are listed, so that trainings are reused."""
    return random_orders(sorted(range(len(names)), key=names.__getitem__), stream(seed, "random orders"))


def proposal(orderer: Orderer, tasks: Sequence[Task], problem: Problem, seed: int) -> Proposal:
    """`tasks` hold training rows. They may have no features, or no rows either."""
    names, options, sign = [task.name for task in tasks], orderer.parameters, -1 if orderer.is_reversed else 1
    orderer.check(names)
    if orderer.traits.trainings and not options.get("stand_in"):
        if "rows" in options:
            raise TaskOrderError(f"Within a budget every training takes all rows. Leave 'rows' out of {orderer.name}.")
        start = next(drawn_orders(names, seed))
        if problem.features and sign > 0:
            start = _order(load("max_path"), tasks, problem, seed)
        return Proposal(start, options.get("budget", math.inf), sign)
    if orderer.unfit(("nothing", "fits")) or orderer.traits.role == "peeks" or orderer.traits.needs_target:
        raise TaskOrderError(
            f"Orderer '{orderer.name}' asks the learner at every step, so its cost cannot be planned. "
            "Within a budget, choose rehearsal, given, or one that looks only at the data, such as max_path."
        )
    if not {"names": True, "rows": len(tasks[0]), "features": problem.features}[orderer.traits.looks_at]:
        raise TaskOrderError(
            f"Orderer '{orderer.name}' looks at the data. Give a FILE with features, or use rehearsal."
        )
    if orderer.traits.role == "baseline":
        return Proposal(next(drawn_orders(names, seed)), 0, sign)
    return Proposal(_order(orderer, tasks, problem, seed), 0, sign)


def _order(orderer: Orderer, tasks: Sequence[Task], problem: Problem, seed: int) -> Order:
    engine, shuffled = _Untrained(problem), stream(seed, "ties").permutation(len(tasks))
    arrival = Arrival(shuffled, engine.batch([tasks[task] for task in shuffled]))
    picks = learn_in_order(engine, [arrival], orderer.start(), stream(seed, "order", orderer.name), None)
    return tuple(task for task, _ in picks)


class _Untrained(LoopEngine):
    """It learns nothing, and shows an orderer only the rows and each task's own fit."""

    def _learn(self, task: int) -> None:
        pass

    def view(self, numbering: Mapping[int, int] | None = None) -> Any:
        return LearnerView(self)  # type: ignore[arg-type]

    def theta(self, tasks: Ints) -> Floats:
        return np.array([fitted_alone(self.tasks[task], self.problem) for task in tasks.tolist()])
