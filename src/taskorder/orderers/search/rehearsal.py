"""The whole order that retains most when it is rehearsed on training rows, under a seed of its own.

It tries every order if its `budget` of task trainings allows. Otherwise it starts from the path with the most
dissimilar neighbours, and moves one task at a time. `rows`, a share, and `stand_in`, a cheaper learner, cut the
cost of a training. With `reverse` it finds the worst order.
"""

import numpy as np

from taskorder.core.arrays import Floats, Ints
from taskorder.core.errors import TaskOrderError
from taskorder.core.tasks import Task
from taskorder.learners.base.prefix_tree import PrefixTree, trainings_for_all
from taskorder.learners.base.roles import ViewEngine
from taskorder.learners.base.trainer import EngineTrainer
from taskorder.learners.registry import load
from taskorder.numerics.metrics import training_metric
from taskorder.orderers.base import View, declare
from taskorder.orderers.dissimilarity import dissimilarity, longest_path
from taskorder.orderers.search.searches import Exhaustive, LocalSearch, Search, run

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


@declare(needs="fits", work="little", whole_order=True, trainings=trainings, check=check, learner_in="stand_in")
def scores(view: View, budget: int = BUDGET, rows: float = 1.0, stand_in: str = "", reverse: bool = False) -> Floats:
    return -view.once(places, budget, rows, stand_in, -1 if reverse else 1)


def places(view: View, budget: int, rows: float, stand_in: str, sign: int) -> Ints:
    """Of the batch's tasks in the order."""
    engine, tasks = view.learner._engine, view.batch.tolist()
    trainer, caught_up = _evaluator(view, rows, stand_in)
    tree = PrefixTree(trainer, budget - caught_up)
    if trainings_for_all(len(tasks)) <= tree.left:
        search: Search = Exhaustive(tuple(tasks), tree)
    else:
        search = LocalSearch(tuple(view.batch[longest_path(sign * dissimilarity(view, view.batch))].tolist()), tree)
    best = run(search, sign)
    engine.for_orderer.trainings += caught_up + tree.trainings
    return np.array([best.index(task) for task in tasks])


def _evaluator(view: View, share: float, stand_in: str) -> tuple[EngineTrainer, int]:
    """The learner on which orders are tried, and the trainings that it took to learn what the real one has.

    A learner that cannot be started again, or that has learned something already, is copied as it stands.
    """
    engine: ViewEngine = view.learner._engine
    key = int(view.rng.integers(2**62)), "rehearsal"
    rows = {task: view.tasks[task] for task in view.received.tolist()}
    if share < 1:
        for task in rows.keys() - engine.learned.keys():
            rows[task] = _part(rows[task], share, view.classification)
    if stand_in:
        (learner := load(stand_in)).require(engine.problem)
        root: ViewEngine = learner.engine(learner.default, engine.problem, key)
    else:
        root = engine.restart(key) if engine.restart and not engine.learned else engine.copy()
    root.receive(view.received, root.batch(own := list(rows.values())))
    for task in (behind := [task for task in engine.learned if task not in root.learned]):
        root.learn(task)
    return EngineTrainer(root, view.received, validation=training_metric(engine.problem, own)), len(behind)


def _part(rows: Task, share: float, classes: bool) -> Task:
    """The first rows of each class, and at least two. Rows come shuffled."""
    groups = [np.flatnonzero(rows.y == label) for label in np.unique(rows.y)] if classes else [np.arange(len(rows))]
    return rows[np.sort(np.concatenate([group[: max(2, round(share * len(group)))] for group in groups]))]
