"""What each orderer brings to a study within a budget: an order that costs nothing, or a search."""

import functools
import math
from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace
from typing import Any, NamedTuple

import numpy as np

from taskorder.core.arrays import Floats, Ints
from taskorder.core.errors import TaskOrderError
from taskorder.core.objective import Objective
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
from taskorder.orderers.search.space import SCREEN_BUDGET, Space


class SettledOrder(NamedTuple):
    """The proposal of an orderer that needs no training to choose."""

    objective: Objective
    order: Order


class PlannedSearch(NamedTuple):
    """The proposal of an orderer that searches."""

    objective: Objective
    start: Callable[[int], Search]
    """Returns the search, given its share of the budget."""
    own_budget: float
    """The budget in the orderer's name. It is infinite if there is none."""


Proposal = SettledOrder | PlannedSearch


def space_of(tasks: Sequence[Task], problem: Problem, seed: int, groups: Regrouping | None = None) -> Space:
    """Return a study's space. `tasks` hold training rows, and may have no features, or no rows either.

    Its random orders are the same for every orderer and budget, and however the tasks are listed, so that trainings
    are reused.
    """
    by_name = tuple(sorted(range(len(tasks)), key=lambda task: tasks[task].name))
    return Space(tasks, by_name, problem, (seed,), groups)


def why_not_plannable(orderer: Orderer) -> str:
    """Return why an orderer cannot run within a budget, or "" if it can."""
    if orderer.traits.trainings and "rows" in orderer.parameters:
        return f"Within a budget every training takes all rows. Leave 'rows' out of {orderer.name}."
    if orderer.unfit(("nothing", "fits")) or orderer.traits.role == "peeks" or orderer.traits.needs_target:
        return (
            f"Orderer '{orderer.name}' asks the learner at every step, so its cost cannot be planned. "
            "Within a budget, choose rehearsal, given, or one that looks only at the data, such as max_path."
        )
    return ""


def proposal(orderer: Orderer, space: Space, screen: Callable[[], Screen | None] | None = None) -> Proposal:
    """Return an orderer's proposal, or refuse the orderer. `screen` gives the results of a trainer that stands in."""
    orderer.check([task.name for task in space.tasks])
    if reason := why_not_plannable(orderer):
        raise TaskOrderError(reason)
    objective = replace(space.objective, reverse=Objective.of(orderer.parameters).reverse)
    if not orderer.traits.trainings:
        return SettledOrder(objective, space.precedence.obeyed(_settled_order(orderer, space)))
    searched = replace(space, objective=objective, groups=space.groups if orderer.moves_classes else None)
    screen = screen or functools.cache(_screening(searched, **orderer.parameters))
    start = functools.partial(searched.search, screen=screen, hears_steps=True)
    return PlannedSearch(objective, start, orderer.parameters.get("budget", math.inf))


def proposal_for_commands(orderer: Orderer, space: Space, screen: Callable[[], Screen | None] | None) -> Proposal:
    """Return the proposal for a user's commands, which under one head over all classes get no linear stand-ins.

    On fine-tuned models with such a head, those rank the orders backwards, and yet often pass the test of trust.
    """
    is_by_default = not screen and not orderer.parameters.get("stand_in")
    if is_by_default and space.problem.heads == "class" and not orderer.moves_classes:
        return proposal(orderer, space, screen=lambda: None)
    return proposal(orderer, space, screen)


def _screening(
    space: Space, stand_in: str = "", screen: int = SCREEN_BUDGET, **_: object
) -> Callable[[], Screen | None]:
    """Return what screens the orders once the search starts. A stand-in that does not fit is refused at once."""
    if stand_in in ("", NO_STAND_IN):
        return functools.partial(space.screen, stand_in)
    trainer = space.trainer(space.stand_in_engine(stand_in))

    def screened() -> Screen:
        search = space.stand_in_search(screen)
        space.run(search, trainer)
        return search.as_screen()

    return screened


def _settled_order(orderer: Orderer, space: Space) -> Order:
    """Return the order that an orderer picks from the data alone."""
    is_at_hand = {"names": True, "rows": len(space.tasks[0]) > 0, "features": space.problem.features > 0}
    if not is_at_hand[orderer.traits.looks_at]:
        raise TaskOrderError(
            f"Orderer '{orderer.name}' looks at the data. Give a FILE with features, or use rehearsal."
        )
    if orderer.traits.role == "baseline":
        return next(space.drawn())
    rng = stream(*space.key, "order", orderer.name)
    if orderer.moves_classes and space.groups:
        return orderer.class_order(space.groups, None, rng)
    engine = _Untrained(space.problem)
    shuffled = stream(*space.key, "ties").permutation(len(space.tasks))
    arrival = Arrival(shuffled, engine.batch([space.tasks[task] for task in shuffled]))
    return tuple(task for task, _ in learn_in_order(engine, [arrival], orderer.start(), rng, None))


class _Untrained(LoopEngine):
    """An engine that learns nothing, and shows an orderer only the rows and each task's own fit."""

    def _learn(self, task: int) -> None:
        pass

    def view(self, numbering: Mapping[int, int] | None = None) -> Any:
        return LearnerView(self)  # type: ignore[arg-type]

    def theta(self, tasks: Ints) -> Floats:
        return np.array([fitted_alone(self.tasks[task], self.problem) for task in tasks.tolist()])
