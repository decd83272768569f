"""What each orderer brings to a study within a budget: an order that costs nothing, or a search."""

import functools
import math
from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace
from typing import Any, NamedTuple

import numpy as np

from taskorder.core.arrays import Floats, Ints
from taskorder.core.errors import TaskOrderError
from taskorder.core.problem import Problem
from taskorder.core.seeds import stream
from taskorder.core.tasks import Task
from taskorder.data.regrouping import Regrouping
from taskorder.experiment.loop import Arrival, learn_in_order
from taskorder.learners.base.engine import fitted_alone
from taskorder.learners.base.prefix_tree import Order
from taskorder.learners.base.roles import LoopEngine
from taskorder.learners.base.view import LearnerView
from taskorder.orderers.base import NO_STAND_IN, Orderer
from taskorder.orderers.search.searches import Screen, Search
from taskorder.orderers.search.space import SCREEN, Space


class Proposal(NamedTuple):
    sign: int
    """-1 for an orderer that looks for the worst order."""
    order: Order = ()
    """If it is settled."""
    search: Callable[[int], Search] | None = None
    """Otherwise its search, from the trainings that it gets."""
    trainings: float = math.inf
    """The most that the search wants."""


def space_of(tasks: Sequence[Task], problem: Problem, seed: int, groups: Regrouping | None = None) -> Space:
    """Its random orders are the same for every orderer and budget, and however the tasks are listed, so that
    trainings are reused. `tasks` hold training rows. They may have no features, or no rows either.
    """
    by_name = tuple(sorted(range(len(tasks)), key=lambda task: tasks[task].name))
    return Space(tasks, by_name, problem, 1, (seed,), groups)


def unplanned(orderer: Orderer) -> str:
    """Why it cannot run within a budget. Empty if it can."""
    if orderer.traits.trainings and "rows" in orderer.parameters:
        return f"Within a budget every training takes all rows. Leave 'rows' out of {orderer.name}."
    if orderer.unfit(("nothing", "fits")) or orderer.traits.role == "peeks" or orderer.traits.needs_target:
        return (
            f"Orderer '{orderer.name}' asks the learner at every step, so its cost cannot be planned. "
            "Within a budget, choose rehearsal, given, or one that looks only at the data, such as max_path."
        )
    return ""


def proposal(orderer: Orderer, space: Space, screen: Callable[[], Screen | None] | None = None) -> Proposal:
    """`screen` is that of a trainer which stands in."""
    options, tasks, problem, sign = orderer.parameters, space.tasks, space.problem, -1 if orderer.is_reversed else 1
    orderer.check([task.name for task in tasks])
    if reason := unplanned(orderer):
        raise TaskOrderError(reason)
    if orderer.traits.trainings:
        own = replace(space, sign=sign, groups=space.groups if orderer.moves_classes else None)
        search = functools.partial(own.search, screen=screen or functools.cache(_screen(own, **options)))
        return Proposal(sign, (), search, options.get("budget", math.inf))
    if not {"names": True, "rows": len(tasks[0]), "features": problem.features}[orderer.traits.looks_at]:
        raise TaskOrderError(
            f"Orderer '{orderer.name}' looks at the data. Give a FILE with features, or use rehearsal."
        )
    if orderer.traits.role == "baseline":
        return Proposal(sign, next(space.drawn()))
    rng = stream(*space.key, "order", orderer.name)
    if orderer.moves_classes and space.groups:
        return Proposal(sign, orderer.class_order(space.groups, None, rng))
    engine, shuffled = _Untrained(problem), stream(*space.key, "ties").permutation(len(tasks))
    arrival = Arrival(shuffled, engine.batch([tasks[task] for task in shuffled]))
    return Proposal(sign, tuple(task for task, _ in learn_in_order(engine, [arrival], orderer.start(), rng, None)))


def _screen(space: Space, stand_in: str = "", screen: int = SCREEN, **_: object) -> Callable[[], Screen | None]:
    """A stand-in that does not fit is refused at once. Its work waits until the search starts."""
    if stand_in in ("", NO_STAND_IN):
        return functools.partial(space.screen, stand_in)
    trainer = space.trainer(space.engine(stand_in))

    def screened() -> Screen:
        space.run(search := space.of_stand_in(screen), trainer)
        return search.as_screen()

    return screened


class _Untrained(LoopEngine):
    """It learns nothing, and shows an orderer only the rows and each task's own fit."""

    def _learn(self, task: int) -> None:
        pass

    def view(self, numbering: Mapping[int, int] | None = None) -> Any:
        return LearnerView(self)  # type: ignore[arg-type]

    def theta(self, tasks: Ints) -> Floats:
        return np.array([fitted_alone(self.tasks[task], self.problem) for task in tasks.tolist()])
