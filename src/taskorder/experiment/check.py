"""The one check that every orderer must pass."""

import pickle
from collections.abc import Callable
from dataclasses import dataclass, field, replace
from itertools import product
from typing import Any

import numpy as np

from taskorder.data.splits import split_tasks
from taskorder.ella.cell import Cell
from taskorder.errors import TaskOrderError
from taskorder.experiment.scenario import Scenario
from taskorder.experiment.simulate import run
from taskorder.experiment.stage import Stage
from taskorder.orderers.contract import Orderer, Picker, View
from taskorder.orderers.registry import resolve
from taskorder.seeds import stream
from taskorder.tasks import Loss, Task, TaskSet

_LOSSES: tuple[Loss, ...] = ("squared", "logistic")
_SCENARIOS = (Scenario(targeted=True), Scenario(rounds=2, batch=4, targeted=True), Scenario())


def check_orderer(orderer: str | Callable[..., Any], *, needs_target: bool = False) -> None:
    """Raise TaskOrderError unless the orderer gives valid scores, is seeded, and changes nothing.

    It runs on small generated tasks: both losses, with and without a target, in rounds and batches.

    >>> check_orderer(lambda view: -view.learner.what_if(view.candidates).objective)
    """
    found, cell = resolve(orderer), Cell(k=2, ridge=0.5, mu=0.01, lam=0.01)
    for loss, scenario in product(_LOSSES, _SCENARIOS):
        if needs_target and not scenario.targeted:
            continue
        stage = Stage(split_tasks(_tasks(loss), ("check",), scale=False), cell.ridge, scenario)
        first, second = (_Watched(found.name, found.definition, found.parameters) for _ in range(2))
        for watched in (first, second):
            run(stage, watched, cell, ("check",), stream("check"))
        for step, (one, other) in enumerate(zip(first.record, second.record, strict=True), 1):
            if not np.array_equal(one, other):
                raise TaskOrderError(
                    f"Orderer '{found.name}', at step {step}, gave other scores from the same seed. "
                    "Draw from view.rng alone, and keep no state between runs."
                )


@dataclass(frozen=True)
class _Watched(Orderer):
    """Keeps each step's scores, and compares the learner before and after."""

    record: list[Any] = field(default_factory=list)

    def start(self) -> Picker:
        picker = super().start()

        def scores(view: View) -> Any:
            before = _state(view)
            values = picker.scores(view)
            if _state(view) != before:
                raise TaskOrderError("it changed the learner or the view. Work on copies.")
            self.record.append(np.array(values))
            return values

        return replace(picker, scores=scores)


def _state(view: View) -> bytes:
    return pickle.dumps((view.learner._learner, view.candidates, view.batch, view.received, view.target))


def _tasks(loss: Loss) -> TaskSet:
    rng, tasks = stream("check"), []
    for number in range(12):
        X = rng.standard_normal((30 + 2 * number, 4))
        y = X @ (1 + rng.standard_normal(4)) + rng.standard_normal(len(X))
        tasks.append(Task(str(number + 1), X, y > 0 if loss == "logistic" else y))
    return TaskSet(tasks, loss)
