"""A stand-in for the learner, on which whole orders are tried. It sees training rows alone."""

from collections.abc import Iterable

import numpy as np

from taskorder.arrays import Ints
from taskorder.learners.contract import Learner
from taskorder.learners.engine import Engine
from taskorder.learners.prefixes import Order, learn_orders
from taskorder.learners.view import LearnerView
from taskorder.metrics import training_metric
from taskorder.tasks import Task


class Understudy:
    """The same learner under a seed of its own, or `stand_in`. Of each task that waits, it gets a `share` of the rows.

    A learner that cannot be started again, or that has learned something already, is copied as it stands.
    """

    def __init__(
        self, learner: LearnerView, tasks: Ints, rng: np.random.Generator, share: float, stand_in: Learner | None
    ) -> None:
        engine, key = learner._engine, (int(rng.integers(2**62)), "rehearsal")
        rows = [engine.tasks[task] for task in tasks.tolist()]
        if share < 1:
            classes = engine.loss == "logistic"
            rows = [
                own if task in engine.learned else _part(own, share, classes)
                for task, own in zip(tasks, rows, strict=True)
            ]
        if stand_in:
            stand_in.require(engine.problem)
            root = stand_in.engine(stand_in.default, engine.problem, key)
        else:
            root = engine.anew(key) if engine.anew and not engine.learned else engine.copy()
        root.receive(tasks, root.batch(rows))
        self._tasks, self._metric, self._tally = tasks, training_metric(engine.problem, rows), engine.tally
        self.spent = 0
        """How many task trainings it has made."""
        for task in [task for task in engine.learned if task not in root.learned]:
            root.learn(task)
            self._spend()
        self._known: dict[Order, Engine] = {(): root}
        self._latest = self._known

    def retained(self, orders: Iterable[Order]) -> dict[Order, float]:
        """After each order, the mean score on all tasks' training rows."""
        found = dict.fromkeys(orders, np.nan)
        for prefix, engine in learn_orders(self._known, found):
            self._spend()
            if prefix in found:
                found[prefix] = self._score(engine)
        return found

    def cost(self, order: Order) -> int:
        """The task trainings that `attempt` would make."""
        return sum(order[:length] not in self._known for length in range(len(order) + 1))

    def attempt(self, order: Order) -> float:
        """What one order retains. After `keep`, its prefixes cost nothing."""
        self._latest = {prefix: engine for prefix, engine in self._known.items() if prefix == order[: len(prefix)]}
        for prefix, engine in learn_orders(self._known, [order]):
            self._spend()
            self._latest[prefix] = engine
        return self._score(self._latest[order])

    def keep(self) -> None:
        self._known = self._latest

    def _score(self, engine: Engine) -> float:
        return float(np.nanmean(engine.present_scores(self._tasks, np.arange(len(self._tasks)), self._metric)))

    def _spend(self) -> None:
        self.spent += 1
        self._tally.trainings += 1


def _part(rows: Task, share: float, classes: bool) -> Task:
    """The first rows of each class, and at least two. Rows come shuffled."""
    groups = [np.flatnonzero(rows.y == label) for label in np.unique(rows.y)] if classes else [np.arange(len(rows))]
    return rows[np.sort(np.concatenate([group[: max(2, round(share * len(group)))] for group in groups]))]
