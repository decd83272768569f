"""The whole order that retains most when it is rehearsed on training rows, under a seed of its own.

It tries every order if its `budget` of trainings allows. Otherwise it screens orders on stand-ins, and checks the best
on the learner. `stand_in` names a cheaper learner or trainer for that, which gets `screen` trainings. `rows`, a share,
cuts the cost of a training. With `classes` it moves classes between tasks too, and with `reverse` it finds the worst.
"""

from collections.abc import Sequence
from pathlib import Path
from typing import Any

import numpy as np

from taskorder.core.arrays import Floats, Ints
from taskorder.core.errors import TaskOrderError
from taskorder.core.objective import Objective
from taskorder.core.seeds import Key
from taskorder.core.tasks import Task
from taskorder.data.regrouping import Group, Regrouping
from taskorder.learners.base.prefix_tree import Order, trainings_for_all
from taskorder.learners.base.roles import ViewEngine
from taskorder.learners.registry import load
from taskorder.orderers.base import NO_STAND_IN, View, declare, names_a_learner, names_a_trainer
from taskorder.orderers.search.guided import FEWEST_TO_BRANCH
from taskorder.orderers.search.searches import Screen, Search
from taskorder.orderers.search.space import SCREEN_BUDGET, Space

DEFAULT_BUDGET = 1_000
FEWEST_ROWS = 2
"""Of each class, whatever share `rows` is."""


def check(tasks: object, budget: int = 1, rows: float = 1.0, stand_in: str = "", screen: int = 1, **_: object) -> None:
    """Refuse bad parameters."""
    if budget < 1:
        raise TaskOrderError("budget must be at least 1.")
    if screen < 1:
        raise TaskOrderError("screen must be at least 1.")
    if not 0 < rows <= 1:
        raise TaskOrderError(f"rows must be a share above 0 and at most 1, such as 0.1, not {rows:g}.")
    if names_a_learner(stand_in):
        load(stand_in)
    if names_a_trainer(stand_in) and not Path(stand_in).is_file():
        raise TaskOrderError(f"The proxy model {stand_in} does not exist. Check the path.")


def trainings(tasks: int, budget: int = DEFAULT_BUDGET, classes: bool = False, **_: object) -> int:
    """Return the most trainings that the search makes."""
    return budget if classes else min(budget, trainings_for_all(tasks))


def class_order(
    groups: Regrouping, engine: ViewEngine, rng: np.random.Generator, rows: float = 1.0, **parameters: Any
) -> list[Group]:
    """Return each task's classes in the best order found, when classes may move."""
    tasks = [_first_rows(task, rows, by_class=True) for task in groups.parts["train"]]
    rehearsed = Regrouping(groups.classes, groups.problem, train=tasks, validation=tasks)
    numbers = tuple(range(len(tasks)))
    space = Space(tasks, numbers, rehearsed.problem, _own_key(rng), rehearsed, Objective.of(parameters))
    return [rehearsed.groups[task] for task in _best_order(space, engine, (), **parameters)]


@declare(
    needs="fits",
    work="little",
    whole_order=True,
    trainings=trainings,
    check=check,
    learner_in="stand_in",
    class_order=class_order,
)
def scores(
    view: View,
    budget: int = 0,
    rows: float = 1.0,
    stand_in: str = "",
    screen: int = SCREEN_BUDGET,
    classes: bool = False,
    reverse: bool = False,
) -> Floats:
    objective = Objective.of({"reverse": reverse})
    return -view.once(lambda view: _places(view, objective, rows, budget=budget, stand_in=stand_in, screen=screen))


def _places(view: View, objective: Objective, rows: float, **parameters: Any) -> Ints:
    """Return the place of each of the batch's tasks in the best order found."""
    engine = view.learner._engine
    received = view.received.tolist()
    tasks = [
        view.tasks[task] if task in engine.learned else _first_rows(view.tasks[task], rows, view.classification)
        for task in received
    ]
    batch = tuple(received.index(task) for task in view.batch.tolist())
    learned = tuple(received.index(task) for task in engine.learned)
    pinned = engine.problem.pinned([task.name for task in tasks])
    # Pinned tasks are rehearsed too, under the search's seed, if the learner can start anew.
    rehearses_pinned = engine.restart and learned == pinned and set(learned).isdisjoint(batch)
    ordered = pinned + batch if rehearses_pinned else batch
    space = Space(tasks, ordered, engine.problem, _own_key(view.rng), objective=objective)
    best = _best_order(space, engine, received, **parameters)
    return np.array([best.index(task) for task in batch])


def _own_key(rng: np.random.Generator) -> Key:
    return int(rng.integers(2**62)), "rehearsal"


def _best_order(
    space: Space,
    engine: ViewEngine,
    numbers: Sequence[int],
    budget: int = 0,
    stand_in: str = "",
    screen: int = SCREEN_BUDGET,
    **_: object,
) -> Order:
    """Search the space, and count the trainings in `engine`. `numbers` are the tasks' numbers in it.

    With a stand-in of the user's and no budget, the learner itself is not tried.
    """
    has_users_stand_in = stand_in not in ("", NO_STAND_IN)

    def rehearse(start: ViewEngine, search: Search) -> int:
        trainer = space.trainer(start, numbers)
        missed = [] if space.pinned else [task for task in engine.learned if task not in start.learned]
        for task in missed:
            start.learn(task)
        return len(missed) + space.run(search, trainer)

    def screened() -> Screen | None:
        if not has_users_stand_in:
            return space.screen(stand_in)
        screening = space.stand_in_search(screen)
        spent = rehearse(space.stand_in_engine(stand_in), screening)
        if not budget:
            engine.for_orderer.trainings += spent
        return screening.as_screen()

    allowed = budget if budget or has_users_stand_in else DEFAULT_BUDGET
    search = space.search(allowed, screened)
    size = len(space.numbers)
    to_compare_two = min(size + FEWEST_TO_BRANCH, trainings_for_all(size, len(space.pinned)))
    if allowed >= to_compare_two:
        engine.for_orderer.trainings += rehearse(_starting_point(engine, space), search)
        engine.for_orderer.agreement = search.agreement
    return search.best


def _starting_point(engine: ViewEngine, space: Space) -> ViewEngine:
    """Return the learner anew. One that cannot restart, or has learned more than pinned tasks, is copied instead."""
    starts_anew = space.pinned or not engine.learned
    start = engine.restart(space.key) if engine.restart and starts_anew else engine.copy()
    start.problem = space.problem  # so that it learns the classes of each new task
    return start


def _first_rows(task: Task, share: float, by_class: bool) -> Task:
    """Return a share of a task's rows, or of each of its classes. Rows come shuffled."""
    if share == 1:
        return task
    groups = [np.flatnonzero(task.y == label) for label in np.unique(task.y)] if by_class else [np.arange(len(task))]
    kept = [group[: max(FEWEST_ROWS, round(share * len(group)))] for group in groups]
    return task[np.sort(np.concatenate(kept))]
