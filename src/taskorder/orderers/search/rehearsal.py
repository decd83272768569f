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
from taskorder.core.tasks import Task
from taskorder.data.regrouping import Group, Regrouping
from taskorder.learners.base.prefix_tree import Order, trainings_for_all
from taskorder.learners.base.roles import ViewEngine
from taskorder.learners.registry import load
from taskorder.orderers.base import NO_STAND_IN, View, declare, names_a_learner, names_a_trainer
from taskorder.orderers.search.searches import Screen, Search
from taskorder.orderers.search.space import SCREEN, Space

BUDGET = 1_000


def check(tasks: object, budget: int = 1, rows: float = 1.0, stand_in: str = "", screen: int = 1, **_: object) -> None:
    if min(budget, screen) < 1:
        raise TaskOrderError(f"{'budget' if budget < 1 else 'screen'} must be at least 1.")
    if not 0 < rows <= 1:
        raise TaskOrderError(f"rows must be a share above 0 and at most 1, such as 0.1, not {rows:g}.")
    if names_a_learner(stand_in):
        load(stand_in)
    if names_a_trainer(stand_in) and not Path(stand_in).is_file():
        raise TaskOrderError(f"The stand-in {stand_in} is not there. Check the path.")


def trainings(tasks: int, budget: int = BUDGET, classes: bool = False, **_: object) -> int:
    return budget if classes else min(budget, trainings_for_all(tasks))


def class_order(
    groups: Regrouping, engine: ViewEngine, rng: np.random.Generator, rows: float = 1.0, **options: Any
) -> list[Group]:
    tasks, sign = [_part(task, rows, True) for task in groups.parts["train"]], -1 if options.get("reverse") else 1
    own = Regrouping(groups.classes, groups.problem, train=tasks, validation=tasks)
    space = Space(tasks, tuple(range(len(tasks))), own.problem, sign, (int(rng.integers(2**62)), "rehearsal"), own)
    asked = {key: options[key] for key in ("budget", "stand_in", "screen") if key in options}
    return [own.groups[task] for task in _best(space, engine, (), **asked)]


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
    screen: int = SCREEN,
    classes: bool = False,
    reverse: bool = False,
) -> Floats:
    return -view.once(places, budget, rows, stand_in, screen, -1 if reverse else 1)


def places(view: View, budget: int, rows: float, stand_in: str, screen: int, sign: int) -> Ints:
    """Of the batch's tasks in the order."""
    engine, received = view.learner._engine, view.received.tolist()
    tasks = [_part(view.tasks[task], 1 if task in engine.learned else rows, view.classification) for task in received]
    batch, key = tuple(map(received.index, view.batch.tolist())), (int(view.rng.integers(2**62)), "rehearsal")
    learned = tuple(map(received.index, engine.learned))  # pinned tasks are rehearsed too, under the other seed
    pinned = engine.problem.pinned([task.name for task in tasks])
    again = learned if engine.restart and learned == pinned and not {*learned} & {*batch} else ()
    best = _best(Space(tasks, again + batch, engine.problem, sign, key), engine, received, budget, stand_in, screen)
    return np.array([best.index(task) for task in batch])


def _best(
    space: Space, engine: ViewEngine, numbers: Sequence[int], budget: int = 0, stand_in: str = "", screen: int = SCREEN
) -> Order:
    """With a stand-in of the user's and no budget, the learner itself is not tried."""

    def rehearsed(root: ViewEngine, search: Search) -> int:
        trainer = space.trainer(root, numbers)
        for task in (behind := [task for task in engine.learned if task not in root.learned and not space.first]):
            root.learn(task)
        return len(behind) + space.run(search, trainer)

    def screened() -> Screen | None:
        if stand_in in ("", NO_STAND_IN):
            return space.screen(stand_in)
        spent = rehearsed(space.engine(stand_in), search := space.of_stand_in(screen))
        engine.for_orderer.trainings += 0 if budget else spent
        return search.as_screen()

    search = space.search(left := budget or (BUDGET if stand_in in ("", NO_STAND_IN) else 0), screened)
    if left >= len(space.numbers) + 2 or left >= trainings_for_all(
        len(space.numbers), len(space.first)
    ):  # or no two can be compared
        engine.for_orderer.trainings += rehearsed(_own(engine, space), search)
        engine.for_orderer.agreement = search.agreement
    return search.best


def _own(engine: ViewEngine, space: Space) -> ViewEngine:
    """A learner that cannot be started again, or that has learned more than pinned tasks, is copied as it stands."""
    own = engine.restart(space.key) if engine.restart and (space.first or not engine.learned) else engine.copy()
    own.problem = space.problem  # it learns the classes of each new task
    return own


def _part(rows: Task, share: float, classes: bool) -> Task:
    """The first rows of each class, and at least two. Rows come shuffled."""
    if share == 1:
        return rows
    groups = [np.flatnonzero(rows.y == label) for label in np.unique(rows.y)] if classes else [np.arange(len(rows))]
    return rows[np.sort(np.concatenate([group[: max(2, round(share * len(group)))] for group in groups]))]
